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

const char *data_why_json(Text name) {
    if (has_suffix(name, ".npy"))
        return "it does not start as a .npy file does";
    if (has_suffix(name, ".npz"))
        return "an archive of arrays cannot be read: save each as a .npy file";
    if (has_suffix(name, ".xlsx") || has_suffix(name, ".xls") || has_suffix(name, ".ods"))
        return "a workbook cannot be read: save the sheet as CSV";
    return "it is no .npy file and its name does not end in .csv or .tsv";
}
