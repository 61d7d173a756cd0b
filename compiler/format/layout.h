// What the formatter's two passes share. style.c walks the tokens and describes the gap before each
// one: whether it holds a space, when it becomes a line break, and how far the new line is
// indented. print.c then writes the tokens from left to right, and settles each gap as it gets
// there.
//
// For example, in `let y = a + b in`, the gap before `a` says: "hold a space; but break if the
// tokens from `=` to `b` do not fit on the line, and then indent by 2 from the line of `let`".
#pragma once

#include "compiler/syntax/lexer.h"

enum {
    LAYOUT_WIDTH = 100,
    LAYOUT_STEP = 2,
    // Deeper code is indented no further, which keeps the output in proportion to the source.
    LAYOUT_MAX_INDENT = 60,
};

typedef enum {
    BREAK_NEVER, // unless a comment ends the line
    BREAK_IF_LONG,
    BREAK_IF_LEADER, // exactly when the rule of the gap before the token `leader` says to break
    BREAK_ALWAYS,    // and a blank line in the source stays
} BreakRule;

// The fields that name tokens are indices into Layout's `tokens`.
typedef struct {
    BreakRule rule;
    bool spaced;     // on one line, the gap holds a space
    uint8_t indent;  // of a new line, counted from the margin of the line that holds `anchor`
    uint32_t anchor; // an earlier token
    union {
        // BREAK_IF_LONG: the tokens that must fit on one line. `first` comes before the gap.
        struct {
            uint32_t first, last;
        };
        uint32_t leader;
    };
} Gap;

typedef struct {
    Span span;
    TokenKind kind; // every word is a TOKEN_NAME
    Gap gap;        // the one before this token
} LayoutToken;

typedef struct {
    Text source;         // without its byte order mark
    LayoutToken *tokens; // the last is TOKEN_END, and the gap before it holds the final comments
    uint32_t count;
} Layout;

// Fills in every gap. The parser must have accepted the source, for that bounds the recursion.
void layout_style(Layout *layout);

// Writes nothing if the arena runs out.
void layout_print(const Layout *layout, Arena *arena, Buffer *out);
