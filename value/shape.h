// The dimensions of a tensor.
#pragma once

#include "base/buffer.h"
#include "base/reader.h"

enum { SHAPE_MAX_RANK = 8 };

typedef struct {
    uint32_t rank;
    int64_t dims[SHAPE_MAX_RANK];
} Shape;

// False if a dimension is negative, or if the product of those that are not 0 overflows. So no
// partial product of an accepted shape overflows either.
bool shape_count(const Shape *shape, int64_t *count);
bool shape_equal(const Shape *a, const Shape *b);

// The rank in one byte, then each dimension in eight.
void shape_write(Buffer *out, const Shape *shape);
// Returns the number of elements. Fails the reader on a shape that shape_count refuses.
int64_t shape_read(Reader *reader, Shape *shape);

// As `[2, 3]`.
void shape_print(Buffer *out, const Shape *shape);
