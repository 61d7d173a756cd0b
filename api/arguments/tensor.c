// Tensors in JSON: as nested arrays, or in binary as `{"shape": [2, 3], "base64": "…"}`. An
// array may have binary tensors as its rows, which is how a Python list of NumPy arrays arrives.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "api/arguments/binder.h"
#include "api/data/excerpt.h"
#include "api/data/packed.h"

bool binder_read_float(const Json *value, double *real) {
    if (json_number(value, real))
        return true;
    Text name = json_text(value);
    bool is_nan = text_equal(name, text_of("nan")), is_low = text_equal(name, text_of("-inf"));
    *real = is_nan ? NAN : is_low ? -INFINITY : INFINITY;
    return is_nan || is_low || text_equal(name, text_of("inf"));
}

bool binder_is_binary_tensor(const Json *value) {
    return json_member(value, text_of("base64")) != NULL;
}

void binder_set_shape(Binder *binder, size_t offset, const Shape *shape) {
    Buffer *data = &binder->out->data;
    size_t size = data->size;
    data->size = offset;
    datum_write(data, &(Datum){.kind = DATUM_TENSOR, .shape = *shape});
    data->size = size;
}

static bool refuse_rank(Binder *binder, const Path *path, const char *how) {
    buffer_printf(binder_complain(binder, path), " %s: a tensor's rank is at most %d", how,
                  SHAPE_MAX_RANK);
    return false;
}

// ---- Binary

// Adds the object's axes to those that `shape` has already.
static bool read_shape(Binder *binder, const Path *path, const Json *object, Shape *shape) {
    const Json *lengths = json_member(object, text_of("shape")), *length;
    if (shape->rank + json_length(lengths) > SHAPE_MAX_RANK)
        return refuse_rank(binder, path, "has too many axes");
    size_t count = 0;
    for (; json_is(length = json_item(lengths, count), JSON_KIND_INT) && length->integer >= 0;
         count++)
        shape->dims[shape->rank++] = length->integer;
    if (count && count == json_length(lengths))
        return true;
    buffer_add_string(binder_complain(binder, path),
                      " needs a \"shape\" that is an array of one or more lengths, such as [2, 3]");
    return false;
}

// A member such as "dtype" would say that the bytes mean something else, so none is ignored.
static bool check_members(Binder *binder, const Path *path, const Json *object) {
    for (size_t i = 0; i < object->count; i++) {
        Text name = json_member_name(object, i);
        if (text_equal(name, text_of("shape")) || text_equal(name, text_of("base64")))
            continue;
        Buffer *error = binder_complain(binder, path);
        buffer_add_string(error, " has the member ");
        excerpt_quote(error, name);
        buffer_add_string(error, ", but a binary tensor has only \"shape\" and \"base64\"");
        return false;
    }
    return true;
}

static bool add_packed(Binder *binder, const Path *path, const Json *object, const Shape *shape) {
    const Json *base64 = json_member(object, text_of("base64"));
    if (!check_members(binder, path, object))
        return false;
    if (base64->kind != JSON_KIND_STRING)
        return binder_refuse(binder, &(Path){.outer = path, .label = text_of("base64")}, base64,
                             "but it must be a string");
    Buffer cause = {0};
    bool is_read = packed_read(&binder->out->data, shape, json_text(base64), &cause);
    if (!is_read)
        buffer_printf(binder_complain(binder, path), ": %s", buffer_text(&cause).data);
    buffer_free(&cause);
    return is_read;
}

// ---- Nested arrays

static bool refuse_ragged(Buffer *error, const Shape *shape) {
    buffer_add_string(error, ": the tensor is ragged, since its first entries give it shape ");
    shape_print(error, shape);
    return false;
}

// The binary tensor stands for all the axes of `shape` from this one on.
static bool add_binary_part(Binder *binder, const Path *path, const Json *object,
                            const Shape *shape, uint32_t axis) {
    Shape own = {0}, wanted = {.rank = shape->rank - axis};
    memcpy(wanted.dims, shape->dims + axis, wanted.rank * sizeof *wanted.dims);
    if (!read_shape(binder, path, object, &own))
        return false;
    if (shape_equal(&own, &wanted))
        return add_packed(binder, path, object, &own);
    Buffer *error = binder_complain(binder, path);
    buffer_add_string(error, " has shape ");
    shape_print(error, &own);
    return refuse_ragged(error, shape);
}

static bool add_elements(Binder *binder, const Path *path, const Json *value, const Shape *shape,
                         uint32_t axis) {
    if (axis == shape->rank) {
        double real;
        if (value->kind == JSON_KIND_BOOL)
            real = value->truth;
        else if (!binder_read_float(value, &real))
            return binder_refuse(binder, path, value, "but this tensor needs a number there");
        datum_add_element(&binder->out->data, real);
        return true;
    }
    if (binder_is_binary_tensor(value))
        return add_binary_part(binder, path, value, shape, axis);
    if (value->kind != JSON_KIND_ARRAY || value->count != shape->dims[axis]) {
        Buffer *error = binder_complain_of(binder, path, value);
        buffer_printf(error, ", not an array of length %" PRId64, shape->dims[axis]);
        return refuse_ragged(error, shape);
    }
    for (size_t i = 0; i < value->count; i++)
        if (!add_elements(binder, &(Path){.outer = path, .index = i}, &value->items[i], shape,
                          axis + 1))
            return false;
    return true;
}

// The first entries give the shape, as far as the first empty array.
bool binder_add_tensor(Binder *binder, const Path *path, const Json *value, uint32_t rank,
                       Shape *shape) {
    const Json *first = value;
    for (*shape = (Shape){0}; json_is(first, JSON_KIND_ARRAY); first = json_item(first, 0)) {
        if (shape->rank == SHAPE_MAX_RANK)
            return refuse_rank(binder, path, "nests too deeply");
        shape->dims[shape->rank++] = first->count;
    }
    bool is_binary = binder_is_binary_tensor(first);
    if (is_binary && !read_shape(binder, path, first, shape))
        return false;
    Datum tensor = {.kind = DATUM_TENSOR, .shape = *shape};
    if (!is_binary && shape->rank < rank && shape->dims[shape->rank - 1] == 0)
        tensor.shape.rank = rank;
    datum_write(&binder->out->data, &tensor);
    if (!add_elements(binder, path, value, shape, 0))
        return false;
    // Rows without elements may each be of a possible shape, and together of none.
    return shape_count(shape, &(int64_t){0}) ||
           binder_refuse(binder, path, value, "but its shape is too large for any tensor");
}
