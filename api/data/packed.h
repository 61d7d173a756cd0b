// A tensor's elements as little-endian doubles, row by row: the `base64` of a binary tensor in
// JSON, and the body of most `.npy` files.
#pragma once

#include "value/shape.h"

// Adds the elements of a tensor of this shape, as a datum holds them. On failure it returns false
// and adds the cause to `error`, as a clause that can follow a colon.
bool packed_read(Buffer *elements, const Shape *shape, Text base64, Buffer *error);

// Writes `{"shape": […], "base64": "…"}` for a tensor's elements as a datum holds them.
void packed_write_json(Buffer *out, const Shape *shape, Text elements);

// Checks that `size` bytes are exactly the items of the shape. It fails as packed_read does.
bool packed_check_size(const Shape *shape, size_t item_size, size_t size, Buffer *error);
