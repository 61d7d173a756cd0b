#include "api/data/file.h"

#include <string.h>
#include <strings.h>

#include "api/data/csv.h"
#include "api/data/npy.h"

static bool has_suffix(Text name, const char *suffix) {
    size_t size = strlen(suffix);
    return name.size >= size && strncasecmp(name.data + name.size - size, suffix, size) == 0;
}

DataFormat data_format_of(Text name, Text bytes) {
    if (npy_has_magic(bytes))
        return DATA_NPY;
    return has_suffix(name, ".csv") || has_suffix(name, ".tsv") ? DATA_CSV : DATA_JSON;
}

// A buffer that grows may have room for twice its contents.
static size_t npy_memory_bound(Text bytes) {
    NpyArray array;
    Buffer ignored = {0};
    size_t count = npy_open(&array, bytes, &ignored) ? array.items.size / array.type.size : 0;
    buffer_free(&ignored);
    return 2 * sizeof(double) * count;
}

size_t data_memory_bound(Text name, Text bytes) {
    switch (data_format_of(name, bytes)) {
    case DATA_NPY: return npy_memory_bound(bytes);
    case DATA_CSV: return csv_memory_bound(bytes);
    case DATA_JSON: break;
    }
    return 0;
}
