#include "api/data/split.h"

#include <csv.h>
#include <string.h>

// libcsv cannot be told to stop, so it is fed a line at a time, and no more than this.
enum { PIECE_SIZE = 16 << 10 };

typedef struct {
    const SplitListener *listener;
    bool after_return; // the last thing seen was the carriage return that ended a row
    bool stopped;
} Splitter;

static void on_cell(void *bytes, size_t size, void *context) {
    Splitter *splitter = context;
    splitter->after_return = false;
    if (!splitter->stopped)
        splitter->listener->take_cell(splitter->listener->context, (Text){bytes, size});
}

static void on_line_end(int ending, void *context) {
    Splitter *splitter = context;
    bool completes_crlf = splitter->after_return && ending == '\n';
    splitter->after_return = ending == '\r';
    if (!splitter->stopped && !completes_crlf)
        splitter->stopped = !splitter->listener->end_row(splitter->listener->context);
}

// A whole line without quotes, as most rows of numbers are, needs no parser: cutting it at its
// separators takes a third of libcsv's time. Returns false for any other line.
static bool cut_plain_line(Splitter *splitter, Text line, char separator) {
    const char *at = line.data, *end = at + line.size - 1;
    if (*end != '\n' || (unsigned char)*at <= ' ')
        return false;
    end -= end[-1] == '\r';
    if (memchr(at, '"', line.size) || memchr(at, '\r', (size_t)(end - at)))
        return false;
    for (const char *cut; (cut = memchr(at, separator, (size_t)(end - at))); at = cut + 1)
        on_cell((char *)at, (size_t)(cut - at), splitter);
    on_cell((char *)at, (size_t)(end - at), splitter);
    on_line_end('\n', splitter);
    return true;
}

static SplitOutcome feed(struct csv_parser *parser, Text text, Splitter *splitter) {
    bool starts_row = true, is_quoted = false;
    for (size_t at = 0, size; at < text.size && !splitter->stopped; at += size) {
        const char *piece = text.data + at;
        size = text.size - at < PIECE_SIZE ? text.size - at : PIECE_SIZE;
        const char *line_end = memchr(piece, '\n', size);
        size = line_end ? (size_t)(line_end + 1 - piece) : size;
        if (starts_row &&
            cut_plain_line(splitter, (Text){piece, size}, (char)csv_get_delim(parser)))
            continue;
        if (csv_parse(parser, piece, size, on_cell, on_line_end, splitter) != size)
            return csv_error(parser) == CSV_EPARSE ? SPLIT_STRAY_QUOTE : SPLIT_NO_MEMORY;
        for (size_t i = 0; i < size; i++)
            is_quoted ^= piece[i] == '"';
        starts_row = line_end && !is_quoted;
        // The parser's buffer grows by a fixed step. Raising the step keeps a huge cell linear.
        csv_set_blk_size(parser, csv_get_buffer_size(parser));
    }
    return csv_fini(parser, on_cell, on_line_end, splitter) ? SPLIT_OPEN_QUOTE : SPLIT_ENDED;
}

SplitOutcome split_cells(Text text, char separator, const SplitListener *listener) {
    // Unless the parser is strict, a quote that is left open swallows the rows after it unnoticed.
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    Splitter splitter = {.listener = listener};
    SplitOutcome outcome = feed(&parser, text, &splitter);
    csv_free(&parser);
    return splitter.stopped ? SPLIT_ENDED : outcome;
}
