// Formatting. The formatter changes only spacing, so the answer is an edit for each gap that
// differs. That keeps the editor's cursor, marks and line ends where they were.
#include <ctype.h>

#include "lsp/answers.h"

enum { MAX_FORMATTED_SIZE = 8 * DOCUMENT_MAX_SIZE };

// Returns the spacing that starts at `offset`, which may be empty.
static Text gap_at(Text text, size_t offset) {
    size_t end = offset;
    while (end < text.size && isspace((unsigned char)text.data[end]))
        end++;
    return (Text){text.data + offset, end - offset};
}

static json_t *list_edits(const Document *document, Text formatted) {
    Text old = document->lines.text;
    json_t *edits = json_array();
    for (size_t from = text_bom_size(old), to = 0; from <= old.size; from++, to++) {
        Text had = gap_at(old, from), wanted = gap_at(formatted, to);
        // The last edit that there is room for replaces all that is left.
        if (json_array_size(edits) + 1 == ANSWERS_MAX_ITEMS) {
            had.size = old.size - from;
            wanted.size = formatted.size - to;
        }
        Span span = {(uint32_t)from, (uint32_t)(from + had.size)};
        if (!text_equal(had, wanted))
            json_array_append_new(edits, answers_edit(document, span, wanted));
        from += had.size;
        to += wanted.size;
    }
    return edits;
}

// Copies the formatter's text, giving each line the end that the original's first line has.
static void keep_line_ends(Buffer *out, Text formatted, Text original) {
    const char *first = memchr(original.data, '\n', original.size);
    bool uses_crlf = first && first > original.data && first[-1] == '\r';
    for (size_t i = 0; i < formatted.size; i++) {
        if (uses_crlf && formatted.data[i] == '\n')
            buffer_add_char(out, '\r');
        buffer_add_char(out, formatted.data[i]);
    }
}

// A document with a syntax error gets null, and no refusal: its diagnostics already show the error,
// and an editor that formats on saving would otherwise complain at every save.
json_t *answers_formatting(const Query *query) {
    Text original = query->document->lines.text;
    if (original.size > DOCUMENT_MAX_SIZE)
        return json_null();
    Buffer formatted = {.limit = MAX_FORMATTED_SIZE}, text = {0};
    Compilation *compilation = compiler_format(original, 0, &formatted);
    json_t *edits = json_null();
    if (compilation && compilation->diagnostics.count == 0) {
        keep_line_ends(&text, buffer_text(&formatted), original);
        edits = text.failed ? NULL : list_edits(query->document, buffer_text(&text));
    }
    compiler_free(compilation);
    buffer_free(&formatted);
    buffer_free(&text);
    return edits;
}
