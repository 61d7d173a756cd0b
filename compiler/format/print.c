// Writes the tokens, settles each gap that style.c described, and puts the comments back.
//
// To ask whether some tokens fit on a line takes constant time. A first pass lays the whole source
// out on one imaginary line, where a break that must happen counts as wider than any real line.
// The width of a run of tokens is then the difference between two places on that line.
//
// A comment that follows something on its line stays there, and one that starts a line still
// starts one, indented like the token after it.
#include "compiler/format/layout.h"

enum { TOO_WIDE = LAYOUT_WIDTH + 1 };

typedef struct {
    uint64_t start; // on the imaginary line
    // On the imaginary line, the end of this token and of those that no break can part from it.
    uint64_t reach;
    // Where it was written: its column, up to TOO_WIDE, and the column at which its line starts.
    uint8_t column, margin;
    bool starts_line; // nothing but opening brackets comes before it
} Place;

typedef struct {
    const Layout *layout;
    Place *places; // one for each token
    Buffer *out;
    size_t column;
    uint8_t margin;
} Printer;

typedef struct {
    Text text;          // empty if there are no more comments
    uint32_t line_ends; // between it, or the next token, and what comes before
} Comment;

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

// Returns the bytes of the line end at `offset`: 2 for CRLF, 1 for LF or CR, and otherwise 0.
static size_t line_end_size(Text text, size_t offset) {
    if (!is_line_end(text.data[offset]))
        return 0;
    return text.data[offset] == '\r' && offset + 1 < text.size && text.data[offset + 1] == '\n' ? 2
                                                                                                : 1;
}

// Takes the next comment from `rest`, which holds only space and comments.
static Comment next_comment(Text *rest) {
    Comment comment = {0};
    size_t start = 0;
    while (start < rest->size && rest->data[start] != '/') {
        size_t size = line_end_size(*rest, start);
        comment.line_ends += size > 0;
        start += size ? size : 1;
    }
    size_t end = start;
    if (start < rest->size && rest->data[start + 1] == '*') {
        const char *close = memmem(rest->data + start + 2, rest->size - start - 2, "*/", 2);
        end = (size_t)(close - rest->data) + 2;
    } else {
        while (end < rest->size && !is_line_end(rest->data[end]))
            end++;
        while (end > start && (rest->data[end - 1] == ' ' || rest->data[end - 1] == '\t'))
            end--;
    }
    comment.text = (Text){rest->data + start, end - start};
    *rest = (Text){rest->data + end, rest->size - end};
    return comment;
}

static bool is_line_comment(Comment comment) {
    return text_starts_with(comment.text, "//");
}

static Text text_before(const Layout *layout, uint32_t index) {
    uint32_t start = index ? layout->tokens[index - 1].span.end : 0;
    return lexer_text_at(layout->source, (Span){start, layout->tokens[index].span.start});
}

// Counts characters. Text of several lines is too wide.
static uint64_t width_of(Text text) {
    uint64_t width = 0;
    for (size_t i = 0; i < text.size; i++)
        width += is_line_end(text.data[i]) ? TOO_WIDE : !text_is_continuation(text.data[i]);
    return width;
}

static bool follows_opener(const Layout *layout, uint32_t index) {
    TokenKind kind = index ? layout->tokens[index - 1].kind : TOKEN_END;
    return kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACKET;
}

// Whether a space parts a token from a comment just before it on its line.
static bool is_spaced_from_comment(TokenKind kind) {
    return kind != TOKEN_CLOSE_PAREN && kind != TOKEN_CLOSE_BRACKET && kind != TOKEN_COMMA &&
           kind != TOKEN_SEMICOLON;
}

// Returns the width of the gap before a token, with its comments, if it does not break.
static uint64_t gap_width(const Layout *layout, uint32_t index) {
    const LayoutToken *token = &layout->tokens[index];
    if (token->gap.rule == BREAK_ALWAYS)
        return TOO_WIDE;
    uint64_t width = 0;
    Text rest = text_before(layout, index);
    for (Comment comment; (comment = next_comment(&rest)).text.size;) {
        if (comment.line_ends || is_line_comment(comment))
            return TOO_WIDE;
        width += (width || !follows_opener(layout, index)) + width_of(comment.text);
    }
    return width + (width ? is_spaced_from_comment(token->kind) : token->gap.spaced);
}

static void measure(const Layout *layout, Place *places) {
    uint64_t end = 0;
    for (uint32_t i = 0; i < layout->count; i++) {
        places[i].start = end + gap_width(layout, i);
        end = places[i].start + width_of(lexer_text_at(layout->source, layout->tokens[i].span));
        places[i].reach = end;
    }
    for (uint32_t i = layout->count - 1; i > 0; i--)
        if (layout->tokens[i].gap.rule == BREAK_NEVER &&
            places[i].start - places[i - 1].reach < TOO_WIDE)
            places[i - 1].reach = places[i].reach;
}

static bool rule_breaks(const Printer *printer, const Gap *gap) {
    switch (gap->rule) {
    case BREAK_NEVER: return false;
    case BREAK_ALWAYS: return true;
    case BREAK_IF_LEADER: return rule_breaks(printer, &printer->layout->tokens[gap->leader].gap);
    case BREAK_IF_LONG: break;
    }
    const Place *first = &printer->places[gap->first], *last = &printer->places[gap->last];
    return first->column + (last->reach - first->start) > LAYOUT_WIDTH;
}

// Writes text, in which every kind of line end becomes LF.
static void write_text(Printer *printer, Text text) {
    for (size_t i = 0; i < text.size;) {
        size_t line_end = line_end_size(text, i);
        buffer_add_char(printer->out, line_end ? (char)'\n' : text.data[i]);
        printer->column = line_end ? 0 : printer->column + !text_is_continuation(text.data[i]);
        i += line_end ? line_end : 1;
    }
}

static uint8_t limited(size_t value, uint8_t most) {
    return value < most ? (uint8_t)value : most;
}

// Starts a line in the gap before a token, after a blank one if `blank`. The file's first line
// needs no start.
static void start_line(Printer *printer, const Gap *gap, bool blank) {
    if (printer->column == 0)
        return;
    size_t margin = (size_t)printer->places[gap->anchor].margin + gap->indent;
    printer->column = printer->margin = limited(margin, LAYOUT_MAX_INDENT);
    buffer_repeat(printer->out, '\n', blank ? 2 : 1);
    buffer_repeat(printer->out, ' ', printer->margin);
}

// Writes the gap before a token. Returns true if the token then starts a line.
static bool write_gap(Printer *printer, uint32_t index) {
    const LayoutToken *token = &printer->layout->tokens[index];
    bool after_opener = follows_opener(printer->layout, index);
    bool has_comment = false, must_break = token->gap.rule == BREAK_ALWAYS;
    bool keeps_blank = must_break;
    Text rest = text_before(printer->layout, index);
    Comment comment;
    for (; (comment = next_comment(&rest)).text.size; has_comment = true) {
        if (comment.line_ends || printer->column == 0) {
            start_line(printer, &token->gap, comment.line_ends > 1);
            must_break = keeps_blank = true;
        } else if (is_line_comment(comment)) {
            write_text(printer, text_of("  "));
            must_break = true;
        } else if (has_comment || !after_opener) {
            write_text(printer, text_of(" "));
        }
        write_text(printer, comment.text);
    }
    // The items of a list that starts a line are aligned just inside its bracket.
    if (after_opener && !has_comment && printer->places[index - 1].starts_line) {
        printer->margin = limited(printer->column, LAYOUT_MAX_INDENT);
        return true;
    }
    if (must_break || rule_breaks(printer, &token->gap)) {
        bool blank = keeps_blank && comment.line_ends > 1 && token->kind != TOKEN_END;
        start_line(printer, &token->gap, blank);
        return true;
    }
    if (has_comment ? is_spaced_from_comment(token->kind) : token->gap.spaced)
        write_text(printer, text_of(" "));
    return false;
}

void layout_print(const Layout *layout, Arena *arena, Buffer *out) {
    Printer printer = {
        .layout = layout, .places = ARENA_ARRAY(arena, Place, layout->count), .out = out};
    if (!printer.places)
        return;
    measure(layout, printer.places);
    for (uint32_t i = 0; i < layout->count && !out->failed; i++) {
        Place *place = &printer.places[i];
        place->starts_line = write_gap(&printer, i);
        place->column = limited(printer.column, TOO_WIDE);
        place->margin = printer.margin;
        write_text(&printer, lexer_text_at(layout->source, layout->tokens[i].span));
    }
}
