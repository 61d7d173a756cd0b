#include "api/data/packed.h"

#include <inttypes.h>

#include "api/data/base64.h"

bool packed_check_size(const Shape *shape, size_t item_size, size_t size, Buffer *error) {
    int64_t count, needed;
    bool is_possible =
        shape_count(shape, &count) && !__builtin_mul_overflow(count, item_size, &needed);
    if (is_possible && (uint64_t)needed == size)
        return true;
    buffer_add_string(error, "the shape ");
    shape_print(error, shape);
    if (is_possible)
        buffer_printf(error, " needs %" PRId64 " bytes of data, but there are %zu", needed, size);
    else
        buffer_add_string(error, " is too large for any tensor");
    return false;
}

bool packed_read(Buffer *elements, const Shape *shape, Text base64, Buffer *error) {
    size_t start = elements->size;
    if (!base64_read(elements, base64)) {
        buffer_add_string(error, elements->failed ? "there is not enough memory to read it"
                                                  : "the base64 is malformed");
        return false;
    }
    return packed_check_size(shape, sizeof(double), elements->size - start, error);
}

void packed_write_json(Buffer *out, const Shape *shape, Text elements) {
    buffer_add_string(out, "{\"shape\": ");
    shape_print(out, shape);
    buffer_add_string(out, ", \"base64\": \"");
    base64_write(out, elements);
    buffer_add_string(out, "\"}");
}
