#include "api/data/file.h"

#include <string.h>
#include <strings.h>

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
