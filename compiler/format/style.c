// The style: a walk over the tokens that follows the grammar loosely, and describes each gap.
//
// A bracket closes on the line of its last item, and a function that ends a call starts on the
// call's own line:
//
//     let total = fold(n, 0.0, fn (i, sum) ->
//       let x = v[i] in
//       sum + x * x) in
//
// To that end, a rule returns its "hook": the arrow of a function whose body may hang below the
// line, as this one does. The rules around it then need only the tokens up to the hook to fit.
//
// Space has a meaning in one place. `f v[0]` and `f v [0]` differ, and so do `f g(x)` and
// `f g (x)`, so within a call a bracket touches what it follows exactly if it did in the source.
#include "compiler/format/layout.h"

enum { NO_HOOK = 0 };

// Each rule starts at a token whose gap its caller describes, and describes the gaps inside it.
typedef struct {
    Layout *layout;
    uint32_t at;
} Walk;

typedef uint32_t Rule(Walk *walk);

typedef enum {
    LIST_ARGUMENTS, // fills its lines
    LIST_DATA,      // the same, but rows and named items get a line each
    LIST_PATTERN,   // fills its lines, which are indented twice, to stand out from a body
    LIST_INDICES,   // stays on one line
} ListStyle;

static uint32_t expression(Walk *walk);

// Past the end, every token is TOKEN_END.
static LayoutToken *token_at(const Walk *walk, uint32_t index) {
    uint32_t end = walk->layout->count - 1;
    return &walk->layout->tokens[index < end ? index : end];
}

static bool is_spelt(const Walk *walk, uint32_t index, const char *spelling) {
    return text_equal(lexer_text_at(walk->layout->source, token_at(walk, index)->span),
                      text_of(spelling));
}

static bool at(const Walk *walk, const char *spelling) {
    return is_spelt(walk, walk->at, spelling);
}

static TokenKind kind_ahead(const Walk *walk, uint32_t ahead) {
    return token_at(walk, walk->at + ahead)->kind;
}

static bool at_let(const Walk *walk) {
    return at(walk, "let") || at(walk, "letrec");
}

static bool at_keyword_form(const Walk *walk) {
    return at_let(walk) || at(walk, "if") || at(walk, "fn");
}

static bool at_opener(const Walk *walk) {
    return at(walk, "(") || at(walk, "[");
}

static bool touches_previous(const Walk *walk) {
    return token_at(walk, walk->at)->span.start == token_at(walk, walk->at - 1)->span.end;
}

// Passes the current token, and returns its index.
static uint32_t take(Walk *walk) {
    return kind_ahead(walk, 0) == TOKEN_END ? walk->at : walk->at++;
}

// Describes the gap before the current token, which so far breaks only after a comment.
static Gap *gap(Walk *walk, bool spaced, uint32_t anchor, uint8_t indent) {
    Gap *described = &token_at(walk, walk->at)->gap;
    *described = (Gap){.spaced = spaced, .anchor = anchor, .indent = indent};
    return described;
}

static void space(Walk *walk) {
    gap(walk, true, walk->at - 1, 0);
}

static void touch(Walk *walk) {
    gap(walk, false, walk->at - 1, 0);
}

static void new_line(Walk *walk, uint32_t anchor, uint8_t indent) {
    gap(walk, true, anchor, indent)->rule = BREAK_ALWAYS;
}

// Makes a gap break unless all fits from `first` to the hook, or without one to the last token
// taken.
static void break_if_long(const Walk *walk, Gap *before, uint32_t first, uint32_t hook) {
    before->rule = BREAK_IF_LONG;
    before->first = first;
    before->last = hook != NO_HOOK ? hook : walk->at - 1;
}

static void break_with(Gap *follower, uint32_t leader) {
    follower->rule = BREAK_IF_LEADER;
    follower->leader = leader;
}

static bool at_named_item(const Walk *walk) {
    return kind_ahead(walk, 0) == TOKEN_NAME && kind_ahead(walk, 1) == TOKEN_ASSIGN;
}

// list ::= opener [item {',' item}] closer
static uint32_t list(Walk *walk, Rule *item, ListStyle style) {
    uint32_t opener = take(walk), first = walk->at, previous = first;
    uint32_t hook = NO_HOOK, leader = 0;
    bool breaks = style != LIST_INDICES;
    bool line_each = at_named_item(walk) || (style == LIST_DATA && at(walk, "["));
    Gap *opening = gap(walk, false, opener, style == LIST_PATTERN ? 2 * LAYOUT_STEP : LAYOUT_STEP);
    if (at(walk, ")") || at(walk, "]")) {
        take(walk);
        return NO_HOOK;
    }
    for (hook = item(walk); at(walk, ",");) {
        touch(walk);
        take(walk);
        uint32_t start = walk->at;
        Gap *before = gap(walk, true, first, 0);
        hook = item(walk);
        if (breaks && line_each) {
            leader = leader ? leader : start;
            break_with(before, leader);
        } else if (breaks) {
            break_if_long(walk, before, previous, hook);
        }
        previous = start;
    }
    touch(walk);
    take(walk);
    hook = line_each ? NO_HOOK : hook;
    if (leader)
        break_if_long(walk, &token_at(walk, leader)->gap, first, hook);
    if (breaks)
        break_if_long(walk, opening, opener, hook);
    return hook;
}

static uint32_t pattern_or_type(Walk *walk);

// term ::= word ['<' type '>'] [shape] | '(' pattern_or_type {',' pattern_or_type} ')'
static void term(Walk *walk) {
    if (at(walk, "(")) {
        list(walk, pattern_or_type, LIST_PATTERN);
        return;
    }
    if (is_spelt(walk, take(walk), "tensor")) {
        touch(walk);
        take(walk);
        touch(walk);
        pattern_or_type(walk);
        touch(walk);
        take(walk);
    }
    if (at(walk, "[")) {
        touch(walk);
        list(walk, expression, LIST_INDICES);
    }
}

// parameter ::= term {':' term}
static void parameter(Walk *walk) {
    for (term(walk); at(walk, ":"); term(walk)) {
        touch(walk);
        take(walk);
        space(walk);
    }
}

// pattern_or_type ::= parameter {'->' parameter}
static uint32_t pattern_or_type(Walk *walk) {
    for (parameter(walk); at(walk, "->"); parameter(walk)) {
        space(walk);
        take(walk);
        space(walk);
    }
    return NO_HOOK;
}

// Returns true if the tokens from `first` to here are one list in brackets, alone or after a name.
static bool is_one_list(const Walk *walk, uint32_t first) {
    first += token_at(walk, first)->kind == TOKEN_NAME && !token_at(walk, first + 1)->gap.spaced;
    const Gap *opening = &token_at(walk, first + 1)->gap;
    return (is_spelt(walk, first, "(") || is_spelt(walk, first, "[")) &&
           opening->rule == BREAK_IF_LONG && opening->last == walk->at - 1;
}

// definition ::= '=' expression
// A long value moves to the next line, unless it is a function, a list or a call, which break
// inside.
static uint32_t definition(Walk *walk, uint32_t anchor) {
    space(walk);
    uint32_t equals = take(walk);
    bool is_function = at(walk, "fn");
    Gap *before = gap(walk, true, anchor, LAYOUT_STEP);
    uint32_t hook = expression(walk);
    if (!is_function && !is_one_list(walk, equals + 1))
        break_if_long(walk, before, equals, hook);
    return hook;
}

// item ::= [NAME '='] expression
static uint32_t item(Walk *walk) {
    return at_named_item(walk) ? definition(walk, take(walk)) : expression(walk);
}

// axis ::= expression | [expression] ':' [expression]
static uint32_t axis(Walk *walk) {
    if (!at(walk, ":"))
        expression(walk);
    if (at(walk, ":")) {
        if (kind_ahead(walk, -1U) != TOKEN_COMMA && kind_ahead(walk, -1U) != TOKEN_OPEN_BRACKET)
            touch(walk);
        take(walk);
        touch(walk);
        if (!at(walk, ",") && !at(walk, "]"))
            expression(walk);
    }
    return NO_HOOK;
}

// piece ::= atom | '(' item {',' item} ')' | '[' [axis {',' axis}] ']' [':' shape]
static uint32_t piece(Walk *walk, bool touches) {
    if (at(walk, "("))
        return list(walk, item, touches ? LIST_ARGUMENTS : LIST_DATA);
    if (!at(walk, "[")) {
        take(walk);
        return NO_HOOK;
    }
    bool is_data =
        !touches || kind_ahead(walk, 1) == TOKEN_FLOAT || kind_ahead(walk, 1) == TOKEN_OPEN_BRACKET;
    list(walk, axis, is_data ? LIST_DATA : LIST_INDICES);
    if (at(walk, ":") && kind_ahead(walk, 1) == TOKEN_OPEN_BRACKET) {
        space(walk);
        take(walk);
        space(walk);
        list(walk, expression, LIST_INDICES);
    }
    return NO_HOOK;
}

static uint32_t first_hook(uint32_t earlier, uint32_t later) {
    return earlier != NO_HOOK ? earlier : later;
}

// cluster ::= piece {touching_piece | '.' NAME}
static uint32_t cluster(Walk *walk) {
    uint32_t hook = piece(walk, false);
    for (;;) {
        if (at_opener(walk) && touches_previous(walk)) {
            touch(walk);
            hook = first_hook(hook, piece(walk, true));
        } else if (at(walk, ".")) {
            touch(walk);
            take(walk);
            touch(walk);
            take(walk);
        } else {
            return hook;
        }
    }
}

static bool at_piece(const Walk *walk) {
    TokenKind kind = kind_ahead(walk, 0);
    if (kind == TOKEN_NAME)
        return !at_keyword_form(walk) && !at(walk, "in") && !at(walk, "then") && !at(walk, "else");
    return kind == TOKEN_INT || kind == TOKEN_FLOAT || kind == TOKEN_STRING || at_opener(walk);
}

// operand ::= {'-' | '!'} (let | if | fn | cluster {cluster})
static uint32_t operand(Walk *walk) {
    while (at(walk, "-") || at(walk, "!")) {
        take(walk);
        touch(walk);
    }
    if (at_keyword_form(walk))
        return expression(walk);
    uint32_t first = walk->at, hook = cluster(walk);
    while (at_piece(walk)) {
        uint32_t previous = walk->at - 1;
        Gap *before = gap(walk, true, first, LAYOUT_STEP);
        uint32_t own_hook = cluster(walk);
        break_if_long(walk, before, previous, own_hook);
        hook = first_hook(hook, own_hook);
    }
    return hook;
}

// Returns how tightly the current token binds, or 0 if it is not a binary operator.
static int precedence(const Walk *walk) {
    static const char *const levels[][4] = {
        {"||"}, {"&&"}, {"==", "!="}, {"<", ">", "<=", ">="}, {"+", "-"}, {"*", "/", "%"},
    };
    if (kind_ahead(walk, 0) != TOKEN_OPERATOR)
        return 0;
    for (size_t level = 0; level < COUNT_OF(levels); level++)
        for (size_t i = 0; i < COUNT_OF(*levels) && levels[level][i]; i++)
            if (at(walk, levels[level][i]))
                return (int)level + 1;
    return 0;
}

// binary ::= operand {OPERATOR operand}, with the operators that bind tighter than `above`
static uint32_t binary(Walk *walk, int above) {
    uint32_t first = walk->at, hook = operand(walk);
    for (int level; (level = precedence(walk)) > above;) {
        Gap *before = gap(walk, true, first, LAYOUT_STEP);
        uint32_t previous = take(walk) - 1;
        space(walk);
        uint32_t own_hook = binary(walk, level);
        break_if_long(walk, before, previous, own_hook);
        hook = first_hook(hook, own_hook);
    }
    return hook;
}

// An expression after `->`, `then` or `else`. If it is long, it moves to the next line.
static void body(Walk *walk, uint32_t anchor) {
    uint32_t keyword = walk->at - 1;
    Gap *before = gap(walk, true, anchor, LAYOUT_STEP);
    expression(walk);
    break_if_long(walk, before, keyword, NO_HOOK);
}

// parameters ::= 'fn' parameter '->' {'fn' parameter '->'}
static void parameters(Walk *walk) {
    uint32_t first = walk->at;
    do {
        uint32_t start = walk->at;
        Gap *before = start == first ? NULL : gap(walk, true, first, 2 * LAYOUT_STEP);
        take(walk);
        space(walk);
        parameter(walk);
        space(walk);
        take(walk);
        if (before)
            break_if_long(walk, before, start - 1, NO_HOOK);
    } while (at(walk, "fn"));
}

// binding ::= ('let' | 'letrec') pattern definition ['in']
// Only a library may leave out `in`. Returns true if an expression or another binding follows.
static bool binding(Walk *walk) {
    uint32_t keyword = take(walk);
    space(walk);
    pattern_or_type(walk);
    definition(walk, keyword);
    if (at(walk, "in")) {
        gap(walk, true, keyword, 0);
        take(walk);
    }
    new_line(walk, keyword, 0);
    return kind_ahead(walk, 0) != TOKEN_END && !at(walk, ";");
}

// conditions ::= 'if' expression 'then' expression 'else' {the same again}
// Either every `else` starts a line or none does. Returns the gap that decides it.
static Gap *conditions(Walk *walk) {
    uint32_t first = walk->at, leader = 0;
    do {
        uint32_t keyword = take(walk);
        gap(walk, true, keyword, 2 * LAYOUT_STEP);
        expression(walk);
        gap(walk, true, keyword, 0);
        take(walk);
        body(walk, keyword);
        leader = leader ? leader : walk->at;
        break_with(gap(walk, true, first, 0), leader);
        take(walk);
        space(walk);
    } while (at(walk, "if"));
    return &token_at(walk, leader)->gap;
}

// expression ::= {binding | conditions} (parameters expression | binary)
// These chains are as long as the source likes, so this is a loop. In the outermost one, bindings
// that follow the program's own parameters are not indented.
static uint32_t chain(Walk *walk, bool is_outermost) {
    for (uint32_t start = walk->at;;) {
        uint32_t first = walk->at;
        if (at_let(walk)) {
            if (!binding(walk))
                return NO_HOOK;
        } else if (at(walk, "if")) {
            Gap *first_else = conditions(walk);
            uint32_t last_else = walk->at - 1;
            if (!at_let(walk)) {
                body(walk, last_else);
                break_if_long(walk, first_else, first, NO_HOOK);
                return NO_HOOK;
            }
            first_else->rule = BREAK_ALWAYS;
            new_line(walk, last_else, LAYOUT_STEP);
            is_outermost = false;
        } else if (at(walk, "fn")) {
            parameters(walk);
            uint32_t arrow = walk->at - 1;
            if (!is_outermost || !at_let(walk)) {
                body(walk, first);
                return first == start ? arrow : NO_HOOK;
            }
            new_line(walk, first, 0);
        } else {
            uint32_t hook = binary(walk, 0);
            return first == start ? hook : NO_HOOK;
        }
    }
}

static uint32_t expression(Walk *walk) {
    return chain(walk, false);
}

// file ::= {'import' STRING [';']} {expression [';']}
void layout_style(Layout *layout) {
    Walk walk = {.layout = layout};
    for (bool in_imports = true; kind_ahead(&walk, 0) != TOKEN_END;) {
        new_line(&walk, 0, 0);
        in_imports = in_imports && at(&walk, "import") && kind_ahead(&walk, 1) == TOKEN_STRING;
        if (in_imports) {
            take(&walk);
            space(&walk);
            take(&walk);
        } else {
            chain(&walk, true);
        }
        if (at(&walk, ";")) {
            touch(&walk);
            take(&walk);
        }
    }
    new_line(&walk, 0, 0);
}
