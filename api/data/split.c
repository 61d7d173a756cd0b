#include "api/data/split.h"

#include <csv.h>

// libcsv cannot be told to stop, so it is fed a piece at a time.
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

static SplitOutcome feed(struct csv_parser *parser, Text text, Splitter *splitter) {
    for (size_t at = 0; at < text.size && !splitter->stopped; at += PIECE_SIZE) {
        size_t size = text.size - at < PIECE_SIZE ? text.size - at : PIECE_SIZE;
        if (csv_parse(parser, text.data + at, size, on_cell, on_line_end, splitter) != size)
            return csv_error(parser) == CSV_EPARSE ? SPLIT_STRAY_QUOTE : SPLIT_NO_MEMORY;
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
