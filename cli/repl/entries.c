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
        evaluate_each(session, path, text);
    buffer_free(&file);
}
