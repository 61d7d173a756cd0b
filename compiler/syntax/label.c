// The names of a tuple's items, in a value such as `(w = 1.0)` and in a type such as `(w: float)`.
#include "compiler/syntax/parse.h"

void parse_label(Parser *parser, LabelList *labels, uint32_t index, TokenKind sign) {
    bool is_named = parse_at(parser, TOKEN_NAME) && parse_peek(parser) == sign;
    Span span = parser->at.token.span;
    if (index > 0 && is_named != (labels->count > 0) && !parse_at(parser, TOKEN_CLOSE_PAREN) &&
        !parse_at(parser, TOKEN_END)) {
        Diagnostic *error = parse_fail(parser, "mixed-names", span,
                                       "Either all of a tuple's items have names, or none has");
        if (is_named && sign == TOKEN_ASSIGN)
            parse_hint(
                parser, error,
                "a builtin's operands have no names, as in `sum(t, 0)`, and equality is `==`");
    } else if (is_named) {
        LIST_PUSH(parser->arena, labels, (Label){parse_text(parser, span), span});
        parser->tree->has_labels = true;
        parse_advance(parser);
        parse_advance(parser);
    }
}

Label *parse_end_labels(Parser *parser, const LabelList *labels, uint32_t count) {
    parser->tuples++;
    LIST_EACH (label, *labels) {
        Symbol *symbol = symbols_intern(&parser->symbols, label->name);
        if (symbol->tuple == parser->tuples)
            parse_fail(parser, "duplicate-name", label->span,
                       "This tuple has two items of one name");
        if (parser->at.failed || context_exhausted(parser->context))
            break;
        symbol->tuple = parser->tuples;
    }
    return labels->count == count ? labels->items : NULL;
}
