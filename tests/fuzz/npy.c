// Any .npy file is refused, or gives a whole tensor that can be written and read back unchanged.
// The same bytes are tried as the base64 of a binary tensor.
#include "api/data/npy.h"

#include "api/data/packed.h"
#include "tests/fuzz/fuzz.h"
#include "value/datum.h"

// Gives the array as a datum.
static Buffer convert(const NpyArray *array) {
    Buffer datum = {0};
    datum_write(&datum, &(Datum){.kind = DATUM_TENSOR, .shape = array->shape});
    npy_add_elements(&datum, array);
    Reader reader = reader_of(buffer_text(&datum));
    REQUIRE(datum_skip(&reader) && reader_finished(&reader));
    return datum;
}

static void write_and_read_back(const NpyArray *array) {
    Buffer datum = convert(array), file = {0}, error = {0};
    NpyArray written;
    REQUIRE(npy_write(&file, buffer_text(&datum)));
    REQUIRE(npy_open(&written, buffer_text(&file), &error));
    Buffer again = convert(&written);
    REQUIRE(text_equal(buffer_text(&datum), buffer_text(&again)));
    buffer_free(&datum);
    buffer_free(&file);
    buffer_free(&again);
}

static void read_as_base64(Text text) {
    Buffer elements = {0}, error = {0};
    if (packed_read(&elements, &(Shape){1, {3}}, text, &error))
        REQUIRE(elements.size == 3 * sizeof(double));
    else
        REQUIRE(error.size);
    buffer_free(&elements);
    buffer_free(&error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text file = {(const char *)data, size};
    Buffer error = {0};
    NpyArray array;
    int64_t integer;
    if (!npy_has_magic(file))
        read_as_base64(file);
    else if (!npy_open(&array, file, &error))
        REQUIRE(error.size);
    else if (array.shape.rank)
        write_and_read_back(&array);
    else if (npy_lone_int(&array, &integer) && array.type.kind != 'b')
        REQUIRE((double)integer == npy_lone_float(&array));
    buffer_free(&error);
    return 0;
}
