// A whole source: a program, a library, or an interactive definition.
#include "compiler/syntax/parser.h"

#include <stdlib.h>

#include "compiler/syntax/parse.h"

// The first `let` of the source that has no `in`, and how the parser stood after its value.
typedef struct {
    Span keyword;
    Cursor cursor;
} MissingIn;

// Makes one expression of a row of `let`s and what follows them.
static void join_row(Parser *parser) {
    ExprList *row = &parser->tree->expressions;
    Expr *body = parse_chain(parser);
    while (row->count) {
        Expr *let = row->items[--row->count];
        let->let.body = body;
        let->span = parse_span_since(parser, let->span.start);
        body = let;
    }
    LIST_PUSH(parser->arena, row, body);
}

static void report_missing_in(Parser *parser, const MissingIn *missing) {
    Cursor later = parser->at;
    parser->at = missing->cursor;
    parse_missing_in(parser, missing->keyword);
    parser->at = later;
    parser->at.has_recovered = true;
}

// A library that is given as a program lacks an `in` on each line, but that is one mistake.
static void explain_library(Parser *parser) {
    Diagnostics *diagnostics = parser->context->diagnostics;
    if (!parse_at(parser, TOKEN_END) || !parser->missing_ins ||
        parser->missing_ins != diagnostics->count || parser->context->options->interactive)
        return;
    diagnostics->count = 1;
    diagnostic_hint(diagnostics, &diagnostics->items[0],
                    "bindings with no result after them are a library, which a program imports");
}

// Reads the `let`s that start the source. Only what comes after them shows whether they are a
// library. Returns true if they are all that there is, and may be.
static bool read_row(Parser *parser) {
    const CompilerOptions *options = parser->context->options;
    bool allows_library = parse_allows_library(parser);
    ExprList *row = &parser->tree->expressions;
    MissingIn missing = {0};
    while (parse_at_let(parser)) {
        Span keyword = parser->at.token.span;
        Expr *let = parse_new_expr(parser, EXPR_LET);
        uint32_t errors = parser->context->diagnostics->count;
        bool may_lack_in = allows_library || (options->interactive && row->count == 0);
        if (!parse_let_head(parser, let, may_lack_in) && !missing.keyword.end &&
            errors == parser->context->diagnostics->count)
            missing = (MissingIn){keyword, parser->at};
        LIST_PUSH(parser->arena, row, let);
    }
    bool is_definition = options->interactive && row->count == (missing.keyword.end != 0);
    if (parse_at(parser, TOKEN_END) && (allows_library || is_definition))
        return true;
    // After another error, what is left over need not be a result, and the row may be a library's.
    if (missing.keyword.end && !(allows_library && parser->context->diagnostics->count))
        report_missing_in(parser, &missing);
    explain_library(parser);
    if (row->count || (parser->tree->import_lines.end && parse_at(parser, TOKEN_END)))
        join_row(parser);
    return false;
}

static void make_globals(Parser *parser, uint32_t mark) {
    uint32_t slot = parser->context->options->global_count + parser->tree->imported.count;
    for (uint32_t i = mark; i < parser->declarations.count; i++) {
        parser->declarations.items[i].binding->is_global = true;
        parser->declarations.items[i].binding->global_slot = slot++;
    }
}

// source ::= {import} ({expr [';']} | {('let' | 'letrec') pattern '=' expr ['in']})
static void read_source(Parser *parser) {
    const CompilerOptions *options = parser->context->options;
    SyntaxTree *tree = parser->tree;
    parse_start(parser, &parser->compilation->source);
    parser->at.is_own = true;
    parser->at.globals = options->global_count;
    parse_imports(parser);
    uint32_t mark = parser->declarations.count;
    tree->is_definition = read_row(parser);
    if (tree->is_definition) {
        parser->compilation->is_library =
            (tree->expressions.count || tree->import_lines.end) && parse_allows_library(parser);
        if (options->interactive)
            make_globals(parser, mark);
    }
    parse_close_scope(parser, mark);
    if (tree->expressions.count)
        parse_accept(parser, TOKEN_SEMICOLON);
    while (!parse_at(parser, TOKEN_END)) {
        LIST_PUSH(parser->arena, &tree->expressions, parse_chain(parser));
        parse_accept(parser, TOKEN_SEMICOLON);
    }
    parse_close_scope(parser, 0);
}

// The text is no part of any file, so its error points nowhere.
static void read_expected_type(Parser *parser, Text text) {
    Compilation *compilation = parser->compilation;
    Diagnostics *diagnostics = parser->context->diagnostics;
    const Source *source = source_append(&compilation->source, &compilation->arena,
                                         arena_text(&compilation->arena, text));
    if (!source || diagnostics->count)
        return;
    parse_start(parser, source);
    parser->pattern++;
    parser->tree->expected = parse_type(parser);
    if (!parse_at(parser, TOKEN_END))
        parse_expected(parser, "the end of the type");
    if (diagnostics->count)
        parser_blame_expected_type(diagnostics, &diagnostics->items[0]);
}

void parser_blame_expected_type(Diagnostics *diagnostics, Diagnostic *error) {
    error->code = "invalid-expected-type";
    error->message =
        arena_format(diagnostics->arena, "The expected type is not valid: %s", error->message);
    error->location = (Location){0};
    for (uint32_t i = 0; i < error->note_count; i++)
        error->notes[i].location = (Location){0};
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void list_builtins(const Parser *parser) {
    Compilation *compilation = parser->compilation;
    compilation->builtins.count = 0;
    for (int i = 0; i < BUILTIN_COUNT; i++)
        if (parser->builtins[i])
            LIST_PUSH(&compilation->arena, &compilation->builtins, builtin_name((Builtin)i));
    if (compilation->builtins.count)
        qsort(compilation->builtins.items, compilation->builtins.count, sizeof(const char *),
              compare_names);
}

void parser_read(Context *context, Compilation *compilation, SyntaxTree *tree) {
    *tree = (SyntaxTree){0};
    Parser parser = {
        .context = context, .arena = context->arena, .compilation = compilation, .tree = tree};
    symbols_init(&parser.symbols, context);
    read_source(&parser);
    parse_redefine_globals(&parser);
    if (context->options->expect_type.size)
        read_expected_type(&parser, context->options->expect_type);
    for (uint32_t i = 0; i < tree->imported.count; i++)
        tree->imported.items[i]->place = tree->bindings.count + i + 1;
    list_builtins(&parser);
}
