// Any CSV file, read in each layout, gives a whole tensor or one line that names the file.
#include "api/data/csv.h"

#include "api/data/file.h"
#include "tests/fuzz/fuzz.h"

static bool is_one_line_of_utf8(Text text) {
    for (size_t at = 0, size; at < text.size; at += size) {
        uint32_t c;
        size = text_decode(text, at, &c);
        if (size == 0 || c < ' ')
            return false;
    }
    return true;
}

static void read_as(CsvWanted wanted, Text file) {
    Buffer elements = {0}, error = {0};
    CsvFound found;
    if (csv_read(&elements, &found, file, text_of("f.csv"), wanted, &error)) {
        int64_t count;
        REQUIRE(error.size == 0 && shape_count(&found.shape, &count) && count > 0);
        REQUIRE(elements.size == (size_t)count * sizeof(double));
        REQUIRE(wanted.layout != CSV_COLUMNS ||
                found.shape.dims[1] == (int64_t)wanted.heading_count);
    } else {
        REQUIRE(text_starts_with(buffer_text(&error), "f.csv"));
        REQUIRE(is_one_line_of_utf8(buffer_text(&error)));
    }
    REQUIRE(elements.size <= DATA_MEMORY_PER_BYTE * file.size);
    buffer_free(&elements);
    buffer_free(&error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text file = {(const char *)data, size}, headings[] = {text_of("x"), text_of("y")};
    read_as((CsvWanted){.layout = CSV_MATRIX}, file);
    read_as((CsvWanted){.layout = CSV_VECTOR}, file);
    read_as((CsvWanted){CSV_COLUMNS, headings, 1}, file);
    read_as((CsvWanted){CSV_COLUMNS, headings, 2}, file);
    return 0;
}
