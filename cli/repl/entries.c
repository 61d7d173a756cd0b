#include "cli/repl/entries.h"

#include <ctype.h>

#include "bytecode/baglc.h"
#include "cli/file.h"
#include "cli/report.h"

// Checking an entry after each of its lines takes quadratic time. So past this size, a line that
// plainly leads on to another is taken at its word.
enum { ALWAYS_CHECKED_SIZE = 4 << 10 };

static bool ends_with(Text text, const char *suffix) {
    size_t size = strlen(suffix);
    return text.size >= size && memcmp(text.data + text.size - size, suffix, size) == 0;
}

static bool last_line_leads_on(Text text) {
    static const char *const endings[] = {" in", " then", " else", "->", ",", "(",
                                          "[",   "=",     "+",     "-",  "*"};
    const char *newline = memrchr(text.data, '\n', text.size - 1);
    Text line = newline ? (Text){newline, text.size - (size_t)(newline - text.data)} : text;
    if (memmem(line.data, line.size, "//", 2))
        return false;
    while (line.size && isspace((unsigned char)line.data[line.size - 1]))
        line.size--;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(line, endings[i]))
            return true;
    return false;
}

bool entries_need_more(const Session *session, Entry entry) {
    return (entry.text.size > ALWAYS_CHECKED_SIZE && last_line_leads_on(entry.text)) ||
           session_classify(session, entry) == ENTRY_UNFINISHED;
}

static bool starts_with_word(const char *line, const char *word) {
    size_t size = strlen(word);
    return strncmp(line, word, size) == 0 && !isalnum((unsigned char)line[size]) &&
           line[size] != '_' && line[size] != '\'';
}

// A file's next line can be seen in advance: if it is indented, or starts with an operator, it goes
// on with the entry even though that looks finished.
static bool continues_entry(const char *line) {
    return strchr(" \t\r\n+*/%<>=&|", line[0]) || strncmp(line, "- ", 2) == 0 ||
           strncmp(line, "!=", 2) == 0 || starts_with_word(line, "in");
}

static void evaluate_each(Session *session, const char *path, Text file) {
    Entry entry = {{file.data, 0}, path, 0};
    uint32_t lines = 0;
    for (const char *at = file.data, *end = at + file.size; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        at = newline ? newline + 1 : end;
        lines++;
        entry.text.size = (size_t)(at - entry.text.data);
        if (at < end && (continues_entry(at) || entries_need_more(session, entry)))
            continue;
        if (!session_evaluate(session, entry))
            return;
        entry = (Entry){{at, 0}, path, lines};
    }
}

static bool is_library(Text file) {
    CompilerOptions options = {.check_only = true, .syntax_only = true};
    Compilation *compilation = compiler_compile(file, &options);
    bool is_one = compilation && compilation->is_library && !compilation->diagnostics.count;
    compiler_free(compilation);
    return is_one;
}

static bool token_is(Text file, CompilerToken token, const char *spelling) {
    Text text = {file.data + token.span.start, token.span.end - token.span.start};
    return text_equal(text, text_of(spelling));
}

static bool ends_expression(Text file, CompilerToken token) {
    if (token.kind == COMPILER_TOKEN_SIGN)
        return token_is(file, token, ")") || token_is(file, token, "]");
    return !token_is(file, token, "in") && !token_is(file, token, "if") &&
           !token_is(file, token, "then") && !token_is(file, token, "else");
}

typedef struct {
    LIST(Span) spans; // of the imports, and of each binding without its `in`
    bool has_in;      // some binding had one
} LibraryParts;

// A `let` starts the library's next binding if no other `let` is open, or if it follows a whole
// expression. So `let a = let t = 1 in t in let b = 2 let c = 3` has three bindings.
static LibraryParts split_library(Arena *arena, Text file) {
    LibraryParts parts = {0};
    CompilerTokens tokens = compiler_tokens(arena, file);
    uint32_t open = 0;
    for (uint32_t i = 0; i < tokens.count; i++) {
        CompilerToken token = tokens.items[i];
        bool is_let = token_is(file, token, "let") || token_is(file, token, "letrec");
        if (i == 0 || (is_let && (open == 0 || ends_expression(file, tokens.items[i - 1])))) {
            if (!LIST_PUSH(arena, &parts.spans, token.span))
                break;
            open = 0;
        }
        open += is_let;
        if (token_is(file, token, "in") && --open == 0)
            parts.has_in = true;
        else
            parts.spans.items[parts.spans.count - 1].end = token.span.end;
    }
    return parts;
}

static void evaluate_parts(Session *session, const char *path, Text file, LibraryParts parts) {
    uint32_t lines = 0, counted = 0;
    LIST_EACH (span, parts.spans) {
        for (; counted < span->start; counted++)
            lines += file.data[counted] == '\n';
        Text text = {file.data + span->start, span->end - span->start};
        if (!session_evaluate(session, (Entry){text, path, lines}))
            return;
    }
}

// Line by line, a binding with an `in` would wait for its body, so such a library goes by tokens.
static void evaluate_bindings(Session *session, const char *path, Text file) {
    Arena arena;
    LibraryParts parts = {0};
    if (arena_init(&arena, COMPILER_DEFAULT_MEMORY) && is_library(file))
        parts = split_library(&arena, file);
    if (arena.exhausted)
        report_out_of_memory();
    else if (parts.has_in)
        evaluate_parts(session, path, file, parts);
    else
        evaluate_each(session, path, file);
    arena_free(&arena);
}

void entries_load(Session *session, const char *path) {
    Buffer file = {.limit = SOURCE_MAX_SIZE};
    int error = file_read(path, &file);
    Text text = buffer_text(&file);
    if (error)
        report_unreadable(path, error);
    else if (baglc_has_header(text))
        report_failure("cannot load %s: it is bytecode, and :load takes source", path);
    else if (session_classify(session, (Entry){text, path, 0}) == ENTRY_EXPRESSION)
        session_evaluate(session, (Entry){text, path, 0});
    else
        evaluate_bindings(session, path, text);
    buffer_free(&file);
}
