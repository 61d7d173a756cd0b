// Tells how a file that is given as an argument is to be read.
#pragma once

#include "base/text.h"

// Reading a file fills at most this many bytes for each of its own, with the tensors that it makes.
// A byte of a `.npy` file can become an element of 8. In CSV, `1,` becomes an element and a byte of
// the row's text, and has a uint32_t in the row and in the list of columns. Where columns are
// picked by heading, the element is held twice instead. A bare `,` has a uint32_t in the row and
// the header.
enum { DATA_MEMORY_PER_BYTE = 10 };

typedef enum { DATA_JSON, DATA_NPY, DATA_CSV } DataFormat;

// A file is `.npy` if it has that format's magic, CSV if its name ends in `.csv` or `.tsv` in any
// case, and otherwise JSON. The name may be empty.
DataFormat data_format_of(Text name, Text bytes);

// Says why a file of this name was taken for JSON, as a clause that can follow "since".
const char *data_why_json(Text name);
