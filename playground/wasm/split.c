// Stands in for libcsv, which Debian does not build for WebAssembly. A page must read a file as the
// service does, so this keeps libcsv's strict rules: blanks around a cell are dropped, `""` in a
// quoted cell is one quote, and a quote anywhere else is an error.
#include "api/data/split.h"

#include "base/buffer.h"

typedef struct {
    const char *at, *end;
    char separator;
    Buffer cell;
} Splitter;

static bool take(Splitter *s, char c) {
    bool found = s->at < s->end && *s->at == c;
    s->at += found;
    return found;
}

static bool is_blank(const Splitter *s, char c) {
    return (c == ' ' || c == '\t') && c != s->separator;
}

static void skip_blanks(Splitter *s) {
    while (s->at < s->end && is_blank(s, *s->at))
        s->at++;
}

static bool is_at_row_end(const Splitter *s) {
    return s->at == s->end || *s->at == '\r' || *s->at == '\n';
}

static bool is_at_cell_end(const Splitter *s) {
    return is_at_row_end(s) || *s->at == s->separator;
}

static SplitOutcome read_cell(Splitter *s) {
    s->cell.size = 0;
    skip_blanks(s);
    if (take(s, '"')) {
        do {
            while (s->at < s->end && *s->at != '"')
                buffer_add_char(&s->cell, *s->at++);
            if (!take(s, '"'))
                return SPLIT_OPEN_QUOTE;
        } while (take(s, '"') && (buffer_add_char(&s->cell, '"'), true));
        skip_blanks(s);
    } else {
        while (!is_at_cell_end(s) && *s->at != '"')
            buffer_add_char(&s->cell, *s->at++);
        while (s->cell.size && is_blank(s, s->cell.data[s->cell.size - 1]))
            s->cell.size--;
    }
    return s->cell.failed ? SPLIT_NO_MEMORY : is_at_cell_end(s) ? SPLIT_ENDED : SPLIT_STRAY_QUOTE;
}

SplitOutcome split_cells(Text text, char separator, const SplitListener *listener) {
    Splitter s = {text.data, text.data + text.size, .separator = separator};
    SplitOutcome outcome = SPLIT_ENDED;
    for (skip_blanks(&s); s.at < s.end; skip_blanks(&s)) {
        for (bool more = !is_at_row_end(&s); more && (outcome = read_cell(&s)) == SPLIT_ENDED;
             more = take(&s, separator))
            listener->take_cell(listener->context, buffer_text(&s.cell));
        if (outcome != SPLIT_ENDED || !listener->end_row(listener->context))
            break;
        take(&s, '\r');
        take(&s, '\n');
    }
    buffer_free(&s.cell);
    return outcome;
}
