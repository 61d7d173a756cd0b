#include "uir/program.h"
#include "uir/scalar.h"

enum { MAX_QUOTED = 40 }; // bytes of a word that a message repeats

typedef struct {
    Program *program;
    Arena *arena;
    Text text;
    uint32_t at, end; // the rest of the line, without its comment
    Expression expression;
} Parser;

// Reports an error, and is false.
#define FAIL(parser, ...) (diagnostic_report((parser)->program->diagnostics, __VA_ARGS__), false)

static Text text_at(const Parser *parser, Span span) {
    return (Text){parser->text.data + span.start, span.end - span.start};
}

// Only for text that check_characters has passed, which is ASCII and can be cut anywhere.
static const char *quote(const Parser *parser, Span span) {
    Text word = text_at(parser, span);
    bool cut = word.size > MAX_QUOTED;
    return arena_format(parser->arena, "`%.*s%s`", cut ? MAX_QUOTED : (int)word.size, word.data,
                        cut ? "..." : "");
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool is_name_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

static bool is_word_character(char c) {
    return !is_blank(c);
}

static Span take_while(Parser *parser, bool (*accepts)(char)) {
    uint32_t start = parser->at;
    while (parser->at < parser->end && accepts(parser->text.data[parser->at]))
        parser->at++;
    return (Span){start, parser->at};
}

static bool take(Parser *parser, char c) {
    bool found = parser->at < parser->end && parser->text.data[parser->at] == c;
    parser->at += found;
    return found;
}

static Span take_word(Parser *parser) {
    take_while(parser, is_blank);
    return take_while(parser, is_word_character);
}

static bool has_name(const void *statement, const void *name) {
    return text_equal(((const Statement *)statement)->name, *(const Text *)name);
}

static uint32_t hash_name(Text name) {
    return table_mix(0, text_hash(name));
}

Statement *uir_find_statement(Program *program, Text name) {
    return table_find(&program->names, &program->graph.budget.steps_left, hash_name(name), has_name,
                      &name);
}

static bool parse_reference(Parser *parser, Span word, Node **node) {
    Text name = text_at(parser, (Span){word.start + 1, word.end});
    const Statement *statement = uir_find_statement(parser->program, name);
    if (!statement)
        return FAIL(parser, "undefined-name", word, "%s is not defined above this line",
                    quote(parser, word));
    *node = statement->node;
    if (*node && (*node)->type.dtype == DTYPE_VOID)
        return FAIL(parser, "type-mismatch", word, "%s is an assert, which has no value",
                    quote(parser, word));
    return *node != NULL; // otherwise its own error has been reported
}

static bool parse_literal(Parser *parser, Span word, Node **node) {
    Scalar literal;
    if (!uir_read_literal(parser->arena, text_at(parser, word), &literal))
        return FAIL(parser, "syntax-error", word, "%s is neither a %%name nor a literal",
                    quote(parser, word));
    if (literal.dtype == DTYPE_VOID)
        return FAIL(parser, "syntax-error", word, "The integer %s does not fit in 32 bits",
                    quote(parser, word));
    *node = uir_intern(&parser->program->graph,
                       (NodeKey){.op = UOP_CONST, .type = {literal.dtype, 0}, .arg = literal.bits});
    return true;
}

// operand = "%" name | literal
static bool parse_operand(Parser *parser, Span word) {
    Expression *expression = &parser->expression;
    if (expression->attributes.dtype || expression->attributes.length)
        return FAIL(parser, "syntax-error", word, "The operand %s must come before any attribute",
                    quote(parser, word));
    Operand operand = {.span = word, .is_literal = parser->text.data[word.start] != '%'};
    return (operand.is_literal ? parse_literal : parse_reference)(parser, word, &operand.node) &&
           LIST_PUSH(parser->arena, &expression->operands, operand);
}

static bool parse_dtype(Parser *parser, Span value) {
    for (Dtype dtype = DTYPE_BOOL; dtype < DTYPE_COUNT; dtype++)
        if (text_equal(text_at(parser, value), text_of(uir_dtype_names[dtype]))) {
            parser->expression.attributes.dtype = dtype;
            return true;
        }
    return FAIL(parser, "invalid-attribute", value, "A dtype is bool, i32 or f32, not %s",
                quote(parser, value));
}

static bool parse_shape(Parser *parser, Span value) {
    Text list = text_at(parser, value);
    Scalar length;
    if (list.size < 3 || list.data[0] != '[' || list.data[list.size - 1] != ']' ||
        !uir_read_literal(parser->arena, (Text){list.data + 1, list.size - 2}, &length) ||
        length.dtype != DTYPE_I32 || (int32_t)length.bits < 1)
        return FAIL(parser, "invalid-attribute", value,
                    "A shape is one positive i32 in brackets, such as [3], not %s",
                    quote(parser, value));
    parser->expression.attributes.length = length.bits;
    return true;
}

// attribute = "dtype=" dtype | "shape=[" integer "]"
static bool parse_attribute(Parser *parser, Span key, Span value) {
    Uop op = parser->expression.op;
    ValueType given = parser->expression.attributes;
    bool is_dtype = text_equal(text_at(parser, key), text_of("dtype")) &&
                    (op == UOP_CONST || op == UOP_PARAM || op == UOP_CAST);
    bool is_shape = text_equal(text_at(parser, key), text_of("shape")) && op == UOP_PARAM;
    if (!is_dtype && !is_shape)
        return FAIL(parser, "invalid-attribute", span_join(key, value), "`%s` has no attribute %s",
                    uir_ops[op].name, quote(parser, key));
    if (is_dtype ? given.dtype : given.length)
        return FAIL(parser, "invalid-attribute", key, "The attribute %s is repeated",
                    quote(parser, key));
    return is_dtype ? parse_dtype(parser, value) : parse_shape(parser, value);
}

static bool parse_argument(Parser *parser, Span word) {
    const char *equals = memchr(parser->text.data + word.start, '=', word.end - word.start);
    if (!equals)
        return parse_operand(parser, word);
    uint32_t split = (uint32_t)(equals - parser->text.data);
    return parse_attribute(parser, (Span){word.start, split}, (Span){split + 1, word.end});
}

static bool parse_op(Parser *parser, Span word) {
    for (int op = 0; op < UOP_COUNT; op++)
        if (text_equal(text_at(parser, word), text_of(uir_ops[op].name))) {
            parser->expression.op = op;
            return true;
        }
    if (word.start == word.end)
        return FAIL(parser, "syntax-error", word, "Expected an op after `=`");
    return FAIL(parser, "unknown-op", word, "Unknown op %s", quote(parser, word));
}

// expression = op operand* attribute*
static Node *parse_expression(Parser *parser) {
    Expression *expression = &parser->expression;
    expression->operands.count = 0;
    expression->attributes = (ValueType){0};
    expression->span = take_word(parser);
    if (!parse_op(parser, expression->span))
        return NULL;
    expression->span.end = parser->end;
    while (parser->at < parser->end)
        if (budget_is_spent(&parser->program->graph.budget) ||
            !parse_argument(parser, take_word(parser)))
            return NULL;
    return uir_check_expression(parser->program, expression);
}

static bool check_unique(Parser *parser, Span name) {
    const Statement *first =
        uir_find_statement(parser->program, text_at(parser, (Span){name.start + 1, name.end}));
    Diagnostics *diagnostics = parser->program->diagnostics;
    if (first)
        diagnostic_note(diagnostics,
                        diagnostic_report(diagnostics, "duplicate-name", name,
                                          "%s is defined twice", quote(parser, name)),
                        first->span, "it was first defined here");
    return !first;
}

static bool parse_target(Parser *parser, Span *name) {
    Span line = {parser->at, parser->end};
    bool marked = take(parser, '%');
    *name = take_while(parser, is_name_character);
    take_while(parser, is_blank);
    if (!marked || name->start == name->end || !take(parser, '='))
        return FAIL(parser, "syntax-error", line,
                    "Expected `%%name = op ...`, with only letters, digits and `_` in the name");
    return check_unique(parser, span_join(line, *name));
}

// statement = "%" name "=" expression
static Statement *parse_statement(Parser *parser) {
    Span line = {parser->at, parser->end}, name;
    if (!parse_target(parser, &name))
        return NULL;
    Statement *statement = ARENA_NEW(parser->arena, Statement);
    *statement = (Statement){text_at(parser, name), line, .node = parse_expression(parser)};
    if (statement->node && !statement->node->span.end)
        statement->node->span = line;
    Program *program = parser->program;
    table_add(&program->names, program->graph.budget.arena, hash_name(statement->name), statement);
    return statement;
}

static bool is_before_statement(const Parser *parser, uint32_t at, uint32_t line_end) {
    do
        at++;
    while (at < line_end && is_blank(parser->text.data[at]));
    return at < line_end && parser->text.data[at] == '%';
}

// A comment may hold any UTF-8, and a statement only visible ASCII and blanks. But where a lone CR
// was meant to end a comment, the statements after it must not be skipped in silence.
static bool check_characters(Parser *parser, uint32_t line_end) {
    for (uint32_t at = parser->at, size = 1; at < line_end; at += size) {
        uint32_t code = (unsigned char)parser->text.data[at];
        size = code < 0x80 ? 1 : (uint32_t)text_decode(parser->text, at, &code);
        if (!size)
            return FAIL(parser, "invalid-encoding", ((Span){at, at + 1}),
                        "The source is not UTF-8");
        if (code == '\r' && (at < parser->end || is_before_statement(parser, at, line_end)))
            return FAIL(parser, "syntax-error", ((Span){at, at + 1}),
                        "A carriage return (U+000D) alone does not end a line: use LF or CRLF");
        if (at < parser->end && code != '\t' && (code < ' ' || code > '~'))
            return FAIL(parser, "syntax-error", ((Span){at, at + size}),
                        "Unexpected character U+%04X", code);
    }
    return true;
}

static uint32_t find(Text text, uint32_t from, uint32_t to, char c) {
    const char *found = memchr(text.data + from, c, to - from);
    return found ? (uint32_t)(found - text.data) : to;
}

// Narrows the parser to the statement in a line. False if there is none, or after an error.
static bool enter_line(Parser *parser, uint32_t start, uint32_t end) {
    end -= end > start && parser->text.data[end - 1] == '\r';
    parser->at = start;
    parser->end = find(parser->text, start, end, '#');
    take_while(parser, is_blank);
    while (parser->end > parser->at && is_blank(parser->text.data[parser->end - 1]))
        parser->end--;
    return check_characters(parser, end) && parser->at < parser->end;
}

void uir_parse(Program *program) {
    Text text = program->diagnostics->source->text;
    Parser parser = {.program = program, .arena = program->graph.budget.arena, .text = text};
    Statement **tail = &program->first;
    for (uint32_t start = (uint32_t)text_bom_size(text), end; start < text.size; start = end + 1) {
        if (budget_is_spent(&program->graph.budget) ||
            program->diagnostics->count == DIAGNOSTIC_MAX_COUNT)
            return;
        end = find(text, start, (uint32_t)text.size, '\n');
        if (enter_line(&parser, start, end) && (*tail = parse_statement(&parser)))
            tail = &(*tail)->next;
    }
}

// The graph has forgotten which of two equal statements was named, so this reads the text again.
uint32_t uir_count_statements(Program *program, Statement *root) {
    Parser parser = {.text = program->diagnostics->source->text};
    Budget *budget = &program->graph.budget;
    LIST(Statement *) pending = {0};
    uint32_t count = 0;
    LIST_PUSH(budget->arena, &pending, root);
    while (pending.count && !budget->arena->exhausted) {
        Statement *statement = pending.items[--pending.count];
        if (statement->counted)
            continue;
        statement->counted = true;
        count += uop_is_counted(statement->node->op);
        parser.at = statement->span.start + 1;
        parser.end = statement->span.end;
        while ((parser.at = find(parser.text, parser.at, parser.end, '%') + 1) < parser.end) {
            Text name = text_at(&parser, take_while(&parser, is_name_character));
            LIST_PUSH(budget->arena, &pending, uir_find_statement(program, name));
        }
    }
    return count;
}
