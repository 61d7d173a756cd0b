// Cuts CSV text into cells. This is the only part that calls libcsv, so that the WebAssembly build
// can stand in for it.
#pragma once

#include "base/text.h"

typedef struct {
    void *context;
    // The cell has lost its quotes, may have blanks around it, and lasts until the call returns.
    void (*take_cell)(void *context, Text cell);
    // An empty line is a row without cells. Returns false to hear no more.
    bool (*end_row)(void *context);
} SplitListener;

typedef enum { SPLIT_ENDED, SPLIT_STRAY_QUOTE, SPLIT_OPEN_QUOTE, SPLIT_NO_MEMORY } SplitOutcome;

SplitOutcome split_cells(Text text, char separator, const SplitListener *listener);
