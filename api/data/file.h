// Tells how a file that is given as an argument is to be read.
#pragma once

#include "base/text.h"

typedef enum { DATA_JSON, DATA_NPY, DATA_CSV } DataFormat;

// A file is `.npy` if it has that format's magic, CSV if its name ends in `.csv` or `.tsv` in any
// case, and otherwise JSON. The name may be empty.
DataFormat data_format_of(Text name, Text bytes);

// The most that arguments_read allocates for a CSV or `.npy` file, with the tensors that it makes.
// It may look at each byte once.
size_t data_memory_bound(Text name, Text bytes);
