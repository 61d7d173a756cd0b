// Walks each argument beside its parameter's type, checking it and writing its datum in one pass.
//
// For a program of type `(w: tensor<float>['n], b: float) -> 'a -> ('a, tensor<float>['n + 1])`,
// the arguments `[{"b": 1, "w": [2, 3]}, true]` give the data `([2.0, 3.0], 1.0)` and `true`. They
// solve 'n = 2 and 'a = bool, so the result's type is `(bool, tensor<float>[3])`.
#include "api/arguments.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/arguments/binder.h"
#include "api/data/excerpt.h"

static bool add(Binder *binder, const Path *path, const Json *value, const Signature *declared);

// ---- Where the value decides its own type

// Gives the type of a datum that is no tuple.
static const Signature *type_of(Binder *binder, const Datum *datum) {
    static const SignatureKind kinds[] = {
        [DATUM_UNIT] = SIGNATURE_UNIT,     [DATUM_BOOL] = SIGNATURE_BOOL,
        [DATUM_INT] = SIGNATURE_INT,       [DATUM_FLOAT] = SIGNATURE_FLOAT,
        [DATUM_STRING] = SIGNATURE_STRING, [DATUM_TENSOR] = SIGNATURE_TENSOR};
    Signature *type = ARENA_NEW(binder->arena, Signature);
    type->kind = kinds[datum->kind];
    type->count = datum->shape.rank;
    type->items = ARENA_ARRAY(binder->arena, Signature, type->count);
    for (uint32_t axis = 0; type->items && axis < type->count; axis++)
        type->items[axis] = (Signature){.kind = SIGNATURE_SIZE, .value = datum->shape.dims[axis]};
    return binder->arena->exhausted ? NULL : type;
}

// Adds the value as what it looks like, which `found` then says.
static bool add_untyped(Binder *binder, const Path *path, const Json *value, Datum *found) {
    switch (value->kind) {
    case JSON_KIND_NULL: *found = (Datum){.kind = DATUM_UNIT}; break;
    case JSON_KIND_BOOL: *found = (Datum){.kind = DATUM_BOOL, .integer = value->truth}; break;
    case JSON_KIND_INT: *found = (Datum){.kind = DATUM_INT, .integer = value->integer}; break;
    case JSON_KIND_FLOAT: *found = (Datum){.kind = DATUM_FLOAT, .real = value->real}; break;
    case JSON_KIND_STRING: *found = (Datum){.kind = DATUM_STRING, .bytes = json_text(value)}; break;
    case JSON_KIND_FILE: return binder_add_file(binder, value, NULL, found);
    case JSON_KIND_OBJECT:
    case JSON_KIND_ARRAY:
        if (value->kind == JSON_KIND_OBJECT && !binder_is_binary_tensor(value))
            return binder_refuse(binder, path, value,
                                 "which is no Bagl value unless the parameter's type is a named "
                                 "tuple; any other tuple, or a tensor, is an array");
        found->kind = DATUM_TENSOR;
        return binder_add_tensor(binder, path, value, 0, &found->shape);
    }
    datum_write(&binder->out->data, found);
    return true;
}

static bool add_for_variable(Binder *binder, const Path *path, const Json *value,
                             const Signature *variable) {
    Datum found = {0};
    if (!add_untyped(binder, path, value, &found))
        return false;
    binder->types[variable->value] = type_of(binder, &found);
    binder->type_variables[variable->value].argument = binder->argument;
    return binder->types[variable->value] != NULL;
}

// ---- Tuples

// Orders the members of an object. Each is a pair of values, of which the first is its name.
static int compare_members(const void *left, const void *right) {
    Text a = json_text(*(const Json *const *)left), b = json_text(*(const Json *const *)right);
    return a.size != b.size ? (a.size < b.size ? -1 : 1) : memcmp(a.data, b.data, a.size);
}

static bool refuse_member(Binder *binder, const Path *path, const char *problem, Text name,
                          const Signature *tuple) {
    Buffer *error = binder_complain(binder, path);
    buffer_printf(error, " has %s member ", problem);
    excerpt_quote(error, name);
    buffer_add_string(error, ", but the program needs ");
    signature_print(error, tuple);
    return false;
}

// `members` is sorted, and `is_used` has a flag for each of them.
static bool add_members(Binder *binder, const Path *path, const Json **members, bool *is_used,
                        size_t count, const Signature *tuple) {
    for (uint32_t i = 0; i < tuple->count; i++) {
        Text label = tuple->items[i].label;
        const Json *key = &(Json){JSON_KIND_STRING, (uint32_t)label.size, .string = label.data};
        const Json **member = bsearch(&key, members, count, sizeof(Json *), compare_members);
        if (!member)
            return refuse_member(binder, path, "no", label, tuple);
        is_used[member - members] = true;
        if (!add(binder, &(Path){.outer = path, .label = label}, *member + 1, &tuple->items[i]))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!is_used[i])
            return refuse_member(binder, path, "the extra", json_text(members[i]), tuple);
    return true;
}

static bool add_named_items(Binder *binder, const Path *path, const Json *object,
                            const Signature *tuple) {
    const Json **members = ARENA_ARRAY(binder->arena, const Json *, object->count);
    bool *is_used = ARENA_ARRAY(binder->arena, bool, object->count);
    if (!members || !is_used)
        return false;
    for (size_t i = 0; i < object->count; i++)
        members[i] = &object->items[2 * i];
    qsort(members, object->count, sizeof(Json *), compare_members);
    return add_members(binder, path, members, is_used, object->count, tuple);
}

static bool add_tuple(Binder *binder, const Path *path, const Json *value, const Signature *tuple) {
    datum_write(&binder->out->data, &(Datum){.kind = DATUM_TUPLE, .count = tuple->count});
    if (signature_has_labels(tuple))
        return add_named_items(binder, path, value, tuple);
    for (uint32_t i = 0; i < tuple->count; i++)
        if (!add(binder, &(Path){.outer = path, .index = i}, json_item(value, i), &tuple->items[i]))
            return false;
    return true;
}

// ---- Any value

bool binder_add_int(Binder *binder, const Path *path, int64_t integer, const Signature *type) {
    size_t offset = binder->out->data.size;
    datum_write(&binder->out->data, &(Datum){.kind = DATUM_INT, .integer = integer});
    if (type->count == 0)
        return true;
    if (integer >= 0)
        return binder_fit_shape(binder, path, type, &(Shape){1, {integer}}, offset);
    buffer_printf(binder_complain(binder, path), " is %" PRId64 ", but a size cannot be negative",
                  integer);
    return false;
}

// Whether the value is of the right kind, whatever is inside it.
static bool may_fit(const Json *value, const Signature *type) {
    switch (type->kind) {
    case SIGNATURE_UNIT: return value->kind == JSON_KIND_NULL;
    case SIGNATURE_BOOL: return value->kind == JSON_KIND_BOOL;
    case SIGNATURE_INT: return value->kind == JSON_KIND_INT;
    case SIGNATURE_FLOAT: return binder_read_float(value, &(double){0});
    case SIGNATURE_STRING: return value->kind == JSON_KIND_STRING;
    case SIGNATURE_TENSOR: return value->kind == JSON_KIND_ARRAY || binder_is_binary_tensor(value);
    case SIGNATURE_TUPLE:
        return signature_has_labels(type) ? value->kind == JSON_KIND_OBJECT
                                          : json_length(value) == type->count;
    case SIGNATURE_VARIABLE:
    case SIGNATURE_SCALAR_VARIABLE:
    case SIGNATURE_FUNCTION:
    case SIGNATURE_SIZE:
    case SIGNATURE_SIZE_VARIABLE:
    case SIGNATURE_POLYNOMIAL:
    case SIGNATURE_TERM:
    case SIGNATURE_UNKNOWN: break;
    }
    return false;
}

static bool add_typed(Binder *binder, const Path *path, const Json *value,
                      const Signature *declared) {
    const Signature *type = binder_resolve(binder, declared);
    size_t offset = binder->out->data.size;
    Datum datum = {0};
    if (value->kind == JSON_KIND_FILE)
        return binder_add_file(binder, value, type, &datum);
    if (!may_fit(value, type))
        return binder_refuse_kind(binder, path, value, declared);
    if (type->kind == SIGNATURE_TUPLE)
        return add_tuple(binder, path, value, type);
    if (type->kind == SIGNATURE_INT)
        return binder_add_int(binder, path, value->integer, type);
    if (type->kind == SIGNATURE_TENSOR)
        return binder_add_tensor(binder, path, value, type->count, &datum.shape) &&
               binder_fit_shape(binder, path, type, &datum.shape, offset);
    if (type->kind != SIGNATURE_FLOAT)
        return add_untyped(binder, path, value, &datum);
    datum.kind = DATUM_FLOAT;
    binder_read_float(value, &datum.real);
    datum_write(&binder->out->data, &datum);
    return true;
}

static bool add(Binder *binder, const Path *path, const Json *value, const Signature *declared) {
    SignatureKind kind = binder_resolve(binder, declared)->kind;
    bool is_open = kind == SIGNATURE_VARIABLE || kind == SIGNATURE_SCALAR_VARIABLE;
    if (!(is_open ? add_for_variable : add_typed)(binder, path, value, declared))
        return false;
    if (declared->kind == SIGNATURE_SCALAR_VARIABLE &&
        binder_resolve(binder, declared)->kind == SIGNATURE_TENSOR)
        return binder_refuse(binder, path, value,
                             "but the program compares it with ==, which needs a scalar");
    return true;
}

// ---- The whole list

static const Json *start_argument(Binder *binder, const Json *values, size_t index) {
    const Json *value = json_item(values, index);
    binder->argument = index + 1;
    binder->file_name = value->kind == JSON_KIND_FILE ? value->file->name : text_of("");
    return value;
}

static size_t arity_of(const Signature *program) {
    size_t arity = 0;
    for (; program->kind == SIGNATURE_FUNCTION; program = &program->items[1])
        arity++;
    return arity;
}

static bool refuse_count(Buffer *error, const Signature *program, size_t given) {
    size_t arity = arity_of(program);
    if (arity == 0)
        buffer_add_string(error, "Argument 1 is too many: the program is not a function");
    else
        buffer_printf(error, "Argument %zu is too many: the program takes %zu argument%s, not %zu",
                      arity + 1, arity, arity == 1 ? "" : "s", given);
    buffer_add_string(error, ". Its type is ");
    signature_print(error, program);
    return false;
}

static bool read_typed(Binder *binder, const Signature *program, const Json *values) {
    if (json_length(values) > arity_of(program))
        return refuse_count(&binder->out->error, program, json_length(values));
    if (!binder_start(binder, program))
        return false;
    const Signature *rest = program;
    for (size_t i = 0; i < json_length(values); i++, rest = &rest->items[1])
        if (!add(binder, NULL, start_argument(binder, values, i), &rest->items[0]))
            return false;
    if (!binder_settle_sizes(binder, rest->kind != SIGNATURE_FUNCTION))
        return false;
    Signature *result = ARENA_NEW(binder->arena, Signature);
    *result = binder_substitute(binder, rest, true);
    binder->out->type = result;
    return true;
}

static bool read_untyped(Binder *binder, const Json *values) {
    for (size_t i = 0; i < json_length(values); i++)
        if (!add_untyped(binder, NULL, start_argument(binder, values, i), &(Datum){0}))
            return false;
    return true;
}

// Whether the whole array would do as the one argument, as `[1, 2, 3]` would for a vector.
static bool fits_as_one(Arena *arena, const Signature *program, const Json *values) {
    if (!program || arity_of(program) != 1 || json_is(json_item(values, 0), JSON_KIND_FILE))
        return false;
    SignatureKind kind = program->items[0].kind;
    Arguments trial = {0};
    bool fits = (kind == SIGNATURE_TENSOR || kind == SIGNATURE_TUPLE) &&
                read_typed(&(Binder){.out = &trial, .arena = arena}, program,
                           &(Json){JSON_KIND_ARRAY, 1, .items = values});
    arguments_free(&trial);
    return fits;
}

bool arguments_read(Arguments *arguments, Arena *arena, const Signature *program,
                    const Json *values) {
    Binder binder = {.out = arguments, .arena = arena};
    bool fit = program ? read_typed(&binder, program, values) : read_untyped(&binder, values);
    if (fit && !arena->exhausted && !arguments->data.failed)
        return true;
    arguments->type = NULL;
    if (arguments->error.size == 0)
        buffer_add_string(&arguments->error, "There is not enough memory to read the arguments");
    else if (fits_as_one(arena, program, values))
        binder_advise_brackets(&arguments->error, values);
    return false;
}

void arguments_free(Arguments *arguments) {
    buffer_free(&arguments->data);
    buffer_free(&arguments->error);
    buffer_free(&arguments->empty_row);
}
