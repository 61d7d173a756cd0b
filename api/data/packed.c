#include "api/data/packed.h"

#include <inttypes.h>
#include <string.h>

#include "api/data/base64.h"

// Elements are encoded this many bytes at a time: whole doubles, and whole groups of three.
enum { PIECE_SIZE = 3 * sizeof(double) * 2048 };

// The two places may be the same.
static void swap_doubles(char *to, const char *from, size_t size) {
    for (size_t at = 0; at + sizeof(double) <= size; at += sizeof(double)) {
        uint64_t bits;
        memcpy(&bits, from + at, sizeof bits);
        bits = __builtin_bswap64(bits);
        memcpy(to + at, &bits, sizeof bits);
    }
}

void packed_add_swapped(Buffer *out, Text doubles) {
    char *space = buffer_extend(out, doubles.size);
    if (space)
        swap_doubles(space, doubles.data, doubles.size);
}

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
    size_t size = elements->size - start;
    swap_doubles(elements->data + start, elements->data + start, size);
    return packed_check_size(shape, sizeof(double), size, error);
}

void packed_write_json(Buffer *out, const Shape *shape, Text elements) {
    buffer_add_string(out, "{\"shape\": ");
    shape_print(out, shape);
    buffer_add_string(out, ", \"base64\": \"");
    char piece[PIECE_SIZE];
    for (size_t at = 0; at < elements.size && !out->failed; at += sizeof piece) {
        size_t size = elements.size - at < sizeof piece ? elements.size - at : sizeof piece;
        swap_doubles(piece, elements.data + at, size);
        base64_write(out, (Text){piece, size});
    }
    buffer_add_string(out, "\"}");
}
