#include "value/shape.h"

#include <inttypes.h>

bool shape_count(const Shape *shape, int64_t *count) {
    int64_t product = 1;
    bool empty = false;
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        int64_t dim = shape->dims[axis];
        empty |= dim == 0;
        if (dim < 0 || (dim > 0 && __builtin_mul_overflow(product, dim, &product)))
            return false;
    }
    *count = empty ? 0 : product;
    return true;
}

bool shape_equal(const Shape *a, const Shape *b) {
    if (a->rank != b->rank)
        return false;
    for (uint32_t axis = 0; axis < a->rank; axis++)
        if (a->dims[axis] != b->dims[axis])
            return false;
    return true;
}

void shape_write(Buffer *out, const Shape *shape) {
    buffer_add_u8(out, (uint8_t)shape->rank);
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        buffer_add_u64(out, (uint64_t)shape->dims[axis]);
}

int64_t shape_read(Reader *reader, Shape *shape) {
    uint32_t rank = reader_u8(reader);
    *shape = (Shape){.rank = rank <= SHAPE_MAX_RANK ? rank : 0};
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        shape->dims[axis] = (int64_t)reader_u64(reader);
    int64_t count = 0;
    if (rank > SHAPE_MAX_RANK || !shape_count(shape, &count))
        reader_fail(reader);
    return reader->failed ? 0 : count;
}

void shape_print(Buffer *out, const Shape *shape) {
    buffer_add_char(out, '[');
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        buffer_printf(out, "%s%" PRId64, axis ? ", " : "", shape->dims[axis]);
    buffer_add_char(out, ']');
}
