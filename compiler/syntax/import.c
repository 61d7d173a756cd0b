// `import` lines, and the libraries that they name.
//
// A library is read when it is first imported, in the middle of the importer's own lines, at which
// point no name is in scope. Its `let`s go to the tree's prelude, so the prelude has each library
// once, and after those that it imports. An importer sees a library's own names, and not the ones
// that the library imported.
#include "compiler/syntax/parse.h"

enum { WORK_PER_BYTE = 64, MAX_QUOTED = 200 };

struct Library {
    Text name;
    uint32_t file;     // as in a Location
    bool is_read;      // false while the parser is inside it
    Library *importer; // the first; NULL for the source itself
    LIST(Declaration) exports;
};

static const char *find_standard(Parser *parser, Text path, SourceFile *found) {
    Buffer names = {0};
    SourceFiles standard = compiler_standard_library();
    LIST_EACH (file, standard) {
        const char *with_ending = arena_format(parser->arena, "%.*s.bagl", TEXT_ARG(file->name));
        if (text_equal(path, file->name) || text_equal(path, text_of(with_ending)))
            *found = *file;
        buffer_printf(&names, "%s%.*s", names.size ? ", " : "", TEXT_ARG(file->name));
    }
    const char *why = found->name.size
                          ? NULL
                          : arena_format(parser->arena, "the standard library has only %.*s",
                                         TEXT_ARG(buffer_text(&names)));
    buffer_free(&names);
    return why;
}

// Returns NULL, or why the library cannot be had.
static const char *find_file(Parser *parser, Text path, SourceFile *found) {
    const CompilerOptions *options = parser->context->options;
    if (text_starts_with(path, "std/"))
        return find_standard(parser, path, found);
    if (!options->read_library)
        return "only `std/` can be imported here";
    if (path.size == 0 || memchr(path.data, '\0', path.size))
        return "that is not a file's name";
    Text importer = parser->at.library       ? parser->at.library->name
                    : parser->at.origin.size ? parser->at.origin
                                             : text_of("");
    const char *why = options->read_library(options->host, importer, path, found);
    if (!why && found->text.size >= SOURCE_MAX_LIBRARY_SIZE)
        return arena_format(parser->arena, "a library must be smaller than %d MB",
                            SOURCE_MAX_LIBRARY_SIZE >> 20);
    return why;
}

// Returns the file's number in the compilation's `files`, which keep a copy, or 0 if they are full.
static uint32_t keep_file(Parser *parser, SourceFile file) {
    Compilation *compilation = parser->compilation;
    SourceFiles *files = &compilation->files;
    for (uint32_t i = 0; i < files->count; i++)
        if (text_equal(files->items[i].name, file.name) &&
            text_equal(files->items[i].text, file.text))
            return i + 1;
    if (files->count == SOURCE_MAX_LIBRARIES)
        return 0;
    SourceFile kept = {arena_text(&compilation->arena, file.name),
                       arena_text(&compilation->arena, file.text)};
    return LIST_PUSH(&compilation->arena, files, kept) ? files->count : 0;
}

void parse_library_row(Parser *parser, ExprList *lets) {
    while (parse_at_let(parser)) {
        Expr *let = parse_new_expr(parser, EXPR_LET);
        parse_let_head(parser, let, true);
        LIST_PUSH(parser->arena, lets, let);
    }
    // A program that is in a cycle of imports has been read as a library, and has had its error.
    if (!parse_at(parser, TOKEN_END) && parser->context->diagnostics->count == 0)
        parse_hint(parser, parse_expected(parser, "`let` or the end of the library"),
                   "a library is a row of `let` bindings, with no result after them");
}

static void read_library(Parser *parser, Library *library, Text text) {
    Compilation *compilation = parser->compilation;
    Source *source = source_append(&compilation->source, &compilation->arena, text);
    if (!source) {
        parser->arena->exhausted = true;
        return;
    }
    source->file = library->file;
    parser->context->work += WORK_PER_BYTE * (int64_t)text.size;
    Cursor importer = parser->at;
    uint32_t mark = parser->declarations.count;
    parse_start(parser, source);
    parser->at.library = library;
    parse_imports(parser);
    uint32_t own = parser->declarations.count;
    parse_library_row(parser, &parser->tree->prelude);
    for (uint32_t i = own; i < parser->declarations.count; i++)
        LIST_PUSH(parser->arena, &library->exports, parser->declarations.items[i]);
    parse_close_scope(parser, mark);
    parser->at = importer;
    library->is_read = true;
}

// Writes the chain of imports that leads from `first` to `last`.
static void write_chain(Buffer *out, const Library *first, const Library *last) {
    if (last != first)
        write_chain(out, first, last->importer);
    buffer_printf(out, "%.*s -> ", TEXT_ARG(last->name));
}

static void report_cycle(Parser *parser, Span span, const Library *library) {
    Buffer chain = {0};
    write_chain(&chain, library, parser->at.library);
    diagnostic_report(parser->context->diagnostics, "import-cycle", span,
                      "These imports form a cycle: %.*s%.*s", TEXT_ARG(buffer_text(&chain)),
                      TEXT_ARG(library->name));
    buffer_free(&chain);
}

static Library *refuse(Parser *parser, Span span, const char *why) {
    Text written = parse_text(parser, span);
    size_t shown = written.size < MAX_QUOTED ? written.size : MAX_QUOTED;
    while (shown < written.size && text_is_continuation(written.data[shown]))
        shown--;
    diagnostic_report(parser->context->diagnostics, "import-failed", span,
                      "Cannot import %.*s%s: %s", (int)shown, written.data,
                      shown < written.size ? "…" : "", why);
    return NULL;
}

// Returns NULL after reporting an error.
static Library *load(Parser *parser, Text path, Span span) {
    SourceFile file = {0};
    const char *why = find_file(parser, path, &file);
    if (why)
        return refuse(parser, span, why);
    // The host may have read a whole file to answer, even one that is here already.
    context_spend(parser->context, parser->libraries.count + (int64_t)file.text.size);
    LIST_EACH (known, parser->libraries) {
        if (!text_equal((*known)->name, file.name))
            continue;
        if (!(*known)->is_read)
            report_cycle(parser, span, *known);
        return (*known)->is_read ? *known : NULL;
    }
    uint32_t number = keep_file(parser, file);
    if (!number)
        return refuse(parser, span,
                      arena_format(parser->arena, "a program has at most %d libraries",
                                   SOURCE_MAX_LIBRARIES));
    file = parser->compilation->files.items[number - 1];
    Library *library = ARENA_NEW(parser->arena, Library);
    *library = (Library){.name = file.name, .file = number, .importer = parser->at.library};
    LIST_PUSH(parser->arena, &parser->libraries, library);
    read_library(parser, library, file.text);
    return library;
}

static void declare_exports(Parser *parser, const Library *library) {
    LIST_EACH (export, library->exports) {
        if (!context_spend(parser->context, 1))
            return;
        LIST_PUSH(parser->arena, &parser->declarations, *export);
        if (parser->at.is_own && !export->binding->place) {
            export->binding->place = UINT32_MAX; // until the source's own have been counted
            LIST_PUSH(parser->arena, &parser->tree->imported, export->binding);
        }
    }
}

// Where a text starts, `import` can be a name only if a library or an earlier entry binds it.
static void refuse_unquoted(Parser *parser) {
    const Symbol *word = parser->at.token.symbol;
    if (!parse_at_word(parser, "import") || word->binding || parse_find_global(parser, word->text))
        return;
    parse_advance(parser);
    parse_hint(parser, parse_expected(parser, "a library's name in quotes"),
               "write `import \"std/stats\"`; builtins such as `dot` and `sum` need no import");
    parse_recover_body(parser);
}

// import ::= 'import' STRING [';']
void parse_imports(Parser *parser) {
    uint32_t mark = parser->declarations.count, start = parser->at.token.span.start;
    while (parse_at_word(parser, "import") && parse_peek(parser) == TOKEN_STRING &&
           parser->context->diagnostics->count < DIAGNOSTIC_MAX_COUNT) {
        parse_advance(parser);
        Token path = parser->at.token;
        if (!parse_accept(parser, TOKEN_STRING))
            break;
        parse_accept(parser, TOKEN_SEMICOLON);
        Library *library =
            parser->context->options->syntax_only ? NULL : load(parser, path.string, path.span);
        if (library)
            declare_exports(parser, library);
        if (parser->at.is_own) {
            parser->tree->import_lines = (Span){start, path.span.end};
            LIST_PUSH(&parser->compilation->arena, &parser->compilation->imports,
                      (CompilerImport){path.span, library ? library->file : 0});
        }
    }
    parse_open_scope(parser, mark);
    refuse_unquoted(parser);
}
