// The first pass checks every argument and solves the variables, and the second writes the data.
// It takes two because `[]` hides its inner sizes, which a later argument may give.
#include "api/arguments.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "value/datum.h"

// What is known of one variable.
typedef struct {
    const Signature *value; // NULL until it is solved
    size_t argument;        // which solved it, from 1
    int64_t new_number;     // in the result's type, from 1; 0 until it appears there
} Solution;

typedef struct {
    Solution *items;
    int64_t count, renumbered;
} Solutions;

typedef struct {
    Arguments *out;
    Arena *arena;
    Solutions types, sizes;
    size_t argument; // the one being read, from 1
} Solver;

// Where a value lies within its argument. The argument itself is NULL.
typedef struct Path {
    const struct Path *outer;
    size_t index;
} Path;

static void print_path(Buffer *out, const Path *path) {
    if (!path)
        return;
    print_path(out, path->outer);
    buffer_printf(out, "[%zu]", path->index);
}

// Starts the message with its subject.
static Buffer *complain(Solver *s, const Path *path) {
    buffer_printf(&s->out->error, "Argument %zu%s", s->argument, path ? " at " : "");
    print_path(&s->out->error, path);
    return &s->out->error;
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static void describe(Buffer *out, const Json *value) {
    switch (value->kind) {
    case JSON_KIND_OBJECT: buffer_add_string(out, "an object"); break;
    case JSON_KIND_ARRAY: buffer_printf(out, "an array of length %zu", json_length(value)); break;
    case JSON_KIND_STRING: buffer_add_string(out, "a string"); break;
    case JSON_KIND_INT: buffer_add_string(out, "an int"); break;
    case JSON_KIND_FLOAT: buffer_add_string(out, "a float"); break;
    case JSON_KIND_BOOL: buffer_add_string(out, "a bool"); break;
    case JSON_KIND_NULL: buffer_add_string(out, "null"); break;
    case JSON_KIND_FILE: buffer_add_string(out, "a file"); break;
    }
}

static Buffer *complain_of(Solver *s, const Path *path, const Json *value) {
    Buffer *error = complain(s, path);
    buffer_add_string(error, " is ");
    describe(error, value);
    return error;
}

static bool refuse(Solver *s, const Path *path, const Json *value, const char *reason) {
    buffer_printf(complain_of(s, path, value), ", %s", reason);
    return false;
}

static Solution *solution_of(const Solver *s, const Signature *node) {
    if (node->kind == SIGNATURE_SIZE_VARIABLE)
        return &s->sizes.items[node->value];
    if (node->kind == SIGNATURE_VARIABLE || node->kind == SIGNATURE_SCALAR_VARIABLE)
        return &s->types.items[node->value];
    return NULL;
}

static const Signature *resolve(const Solver *s, const Signature *node) {
    const Solution *solution = solution_of(s, node);
    return solution && solution->value ? solution->value : node;
}

static Signature *new_node(Solver *s, SignatureKind kind, int64_t value) {
    Signature *node = ARENA_NEW(s->arena, Signature);
    *node = (Signature){.kind = kind, .value = value};
    return node;
}

static void solve(Solver *s, const Signature *variable, const Signature *value) {
    *solution_of(s, variable) = (Solution){.value = value, .argument = s->argument};
}

static bool read_float(const Json *value, double *real) {
    if (json_number(value, real))
        return true;
    Text name = json_text(value);
    bool is_nan = text_equal(name, text_of("nan")), is_low = text_equal(name, text_of("-inf"));
    *real = is_nan ? NAN : is_low ? -INFINITY : INFINITY;
    return is_nan || is_low || text_equal(name, text_of("inf"));
}

static bool check_elements(Solver *s, const Path *path, const Json *value, const Shape *shape,
                           uint32_t axis) {
    if (axis == shape->rank)
        return read_float(value, &(double){0}) ||
               refuse(s, path, value, "but this tensor needs a number there");
    if (!json_is(value, JSON_KIND_ARRAY) || json_length(value) != (size_t)shape->dims[axis]) {
        Buffer *error = complain_of(s, path, value);
        buffer_printf(error, ", not an array of length %" PRId64, shape->dims[axis]);
        buffer_add_string(error, ": the tensor is ragged, since its first entries give it shape ");
        shape_print(error, shape);
        return false;
    }
    for (size_t i = 0; i < (size_t)shape->dims[axis]; i++)
        if (!check_elements(s, &(Path){path, i}, json_item(value, i), shape, axis + 1))
            return false;
    return true;
}

// Finds the shape of nested arrays, up to the first empty one, and checks that they fill it.
static bool measure(Solver *s, const Path *path, const Json *array, Shape *shape) {
    *shape = (Shape){0};
    for (const Json *first = array; json_is(first, JSON_KIND_ARRAY); first = json_item(first, 0)) {
        if (shape->rank == SHAPE_MAX_RANK) {
            buffer_printf(complain(s, path), " nests too deeply: a tensor's rank is at most %d",
                          SHAPE_MAX_RANK);
            return false;
        }
        shape->dims[shape->rank++] = (int64_t)json_length(first);
    }
    return check_elements(s, path, array, shape, 0);
}

// Says how the variables of a type, or of a tensor's dimensions, came to be what they are.
static void explain(const Solver *s, Buffer *error, const Signature *variable) {
    const Solution *solution = solution_of(s, variable);
    if (!solution || !solution->value)
        return;
    buffer_printf(error, "; argument %zu made ", solution->argument);
    signature_print(error, variable);
    buffer_add_string(error, " = ");
    signature_print(error, solution->value);
}

static bool refuse_shape(Solver *s, const Path *path, const Shape *shape, const Signature *type) {
    Buffer *error = complain(s, path);
    buffer_add_string(error, " has shape ");
    shape_print(error, shape);
    buffer_add_string(error, ", but the program needs [");
    for (uint32_t axis = 0; axis < type->count; axis++) {
        buffer_add_string(error, axis ? ", " : "");
        signature_print(error, resolve(s, &type->items[axis]));
    }
    buffer_add_char(error, ']');
    return false;
}

static bool check_tensor(Solver *s, const Path *path, const Json *array, const Signature *type) {
    Shape shape;
    if (!measure(s, path, array, &shape))
        return false;
    bool hides_sizes = shape.rank < type->count && shape.dims[shape.rank - 1] == 0;
    if (shape.rank != type->count && !hides_sizes)
        return refuse_shape(s, path, &shape, type);
    for (uint32_t axis = 0; axis < shape.rank; axis++) {
        const Signature *size = resolve(s, &type->items[axis]);
        if (size->kind == SIGNATURE_SIZE_VARIABLE) {
            solve(s, size, new_node(s, SIGNATURE_SIZE, shape.dims[axis]));
        } else if (size->value != shape.dims[axis]) {
            refuse_shape(s, path, &shape, type);
            explain(s, &s->out->error, &type->items[axis]);
            return false;
        }
    }
    return true;
}

static const Signature *infer_tensor(Solver *s, const Path *path, const Json *array) {
    Shape shape;
    if (!measure(s, path, array, &shape))
        return NULL;
    Signature *tensor = new_node(s, SIGNATURE_TENSOR, 0);
    tensor->count = shape.rank;
    tensor->items = arena_object(s->arena, shape.rank * sizeof(Signature));
    for (uint32_t axis = 0; axis < shape.rank; axis++)
        tensor->items[axis] = (Signature){.kind = SIGNATURE_SIZE, .value = shape.dims[axis]};
    return tensor;
}

// The type that a value has when the JSON decides. NULL if it has none.
static const Signature *infer(Solver *s, const Path *path, const Json *value) {
    switch (value->kind) {
    case JSON_KIND_ARRAY: return infer_tensor(s, path, value);
    case JSON_KIND_STRING: return new_node(s, SIGNATURE_STRING, 0);
    case JSON_KIND_INT: return new_node(s, SIGNATURE_INT, 0);
    case JSON_KIND_FLOAT: return new_node(s, SIGNATURE_FLOAT, 0);
    case JSON_KIND_BOOL: return new_node(s, SIGNATURE_BOOL, 0);
    case JSON_KIND_NULL: return new_node(s, SIGNATURE_UNIT, 0);
    case JSON_KIND_OBJECT:
    case JSON_KIND_FILE: break;
    }
    refuse(s, path, value, "which is no Bagl value; a tuple or a tensor is an array");
    return NULL;
}

static bool check(Solver *s, const Path *path, const Json *value, const Signature *declared);

static bool check_items(Solver *s, const Path *path, const Json *array, const Signature *tuple) {
    for (uint32_t i = 0; i < tuple->count; i++)
        if (!check(s, &(Path){path, i}, json_item(array, i), &tuple->items[i]))
            return false;
    return true;
}

static bool check_variable(Solver *s, const Path *path, const Json *value,
                           const Signature *variable) {
    const Signature *type = infer(s, path, value);
    if (type)
        solve(s, variable, type);
    return type != NULL;
}

// Whether the value is of the right kind, whatever is inside it.
static bool may_fit(const Json *value, const Signature *type) {
    switch (type->kind) {
    case SIGNATURE_UNIT: return json_is(value, JSON_KIND_NULL);
    case SIGNATURE_BOOL: return json_is(value, JSON_KIND_BOOL);
    case SIGNATURE_INT: return json_is(value, JSON_KIND_INT);
    case SIGNATURE_FLOAT: return read_float(value, &(double){0});
    case SIGNATURE_STRING: return json_is(value, JSON_KIND_STRING);
    case SIGNATURE_TENSOR: return json_is(value, JSON_KIND_ARRAY);
    case SIGNATURE_TUPLE:
        return json_is(value, JSON_KIND_ARRAY) && json_length(value) == type->count;
    case SIGNATURE_VARIABLE:
    case SIGNATURE_SCALAR_VARIABLE: return true;
    case SIGNATURE_FUNCTION:
    case SIGNATURE_SIZE:
    case SIGNATURE_SIZE_VARIABLE:
    case SIGNATURE_POLYNOMIAL:
    case SIGNATURE_TERM:
    case SIGNATURE_UNKNOWN: break;
    }
    return false;
}

static bool check(Solver *s, const Path *path, const Json *value, const Signature *declared) {
    const Signature *type = resolve(s, declared);
    if (declared->kind == SIGNATURE_SCALAR_VARIABLE && json_is(value, JSON_KIND_ARRAY))
        return refuse(s, path, value, "but the program compares it with ==, which needs a scalar");
    if (!may_fit(value, type)) {
        Buffer *error = complain_of(s, path, value);
        buffer_add_string(error, ", but the program needs ");
        signature_print(error, type);
        explain(s, error, declared);
        if (type->kind == SIGNATURE_FUNCTION)
            buffer_add_string(error, ", and a function cannot be passed as data");
        if (type->kind == SIGNATURE_INT && json_is(value, JSON_KIND_FLOAT) &&
            fabs(value->real) >= 0x1p63)
            buffer_add_string(error, "; a number that does not fit in 64 bits is a float");
        return false;
    }
    if (type->kind == SIGNATURE_TENSOR)
        return check_tensor(s, path, value, type);
    if (type->kind == SIGNATURE_TUPLE)
        return check_items(s, path, value, type);
    return !solution_of(s, type) || check_variable(s, path, value, type);
}

static void write_elements(Buffer *out, const Json *value) {
    double real;
    if (!json_is(value, JSON_KIND_ARRAY) && read_float(value, &real))
        datum_add_element(out, real);
    for (size_t i = 0, count = json_length(value); i < count; i++)
        write_elements(out, json_item(value, i));
}

// A size that no argument has shown lies inside an empty tensor, and is taken as 0.
static void write_tensor(Solver *s, const Json *array, const Signature *type) {
    Datum tensor = {.kind = DATUM_TENSOR, .shape.rank = type->count};
    for (uint32_t axis = 0; axis < type->count; axis++) {
        if (resolve(s, &type->items[axis])->kind == SIGNATURE_SIZE_VARIABLE)
            solve(s, &type->items[axis], new_node(s, SIGNATURE_SIZE, 0));
        tensor.shape.dims[axis] = resolve(s, &type->items[axis])->value;
    }
    datum_write(&s->out->data, &tensor);
    write_elements(&s->out->data, array);
}

// The value has been checked against the type.
static void write_value(Solver *s, const Json *value, const Signature *declared) {
    const Signature *type = resolve(s, declared);
    Datum datum = {.kind = DATUM_UNIT};
    if (type->kind == SIGNATURE_TENSOR) {
        write_tensor(s, value, type);
        return;
    }
    if (type->kind == SIGNATURE_TUPLE)
        datum = (Datum){.kind = DATUM_TUPLE, .count = type->count};
    else if (type->kind == SIGNATURE_FLOAT && read_float(value, &datum.real))
        datum.kind = DATUM_FLOAT;
    else if (type->kind == SIGNATURE_INT)
        datum = (Datum){.kind = DATUM_INT, .integer = value->integer};
    else if (type->kind == SIGNATURE_BOOL)
        datum = (Datum){.kind = DATUM_BOOL, .integer = value->truth};
    else if (type->kind == SIGNATURE_STRING)
        datum = (Datum){.kind = DATUM_STRING, .bytes = json_text(value)};
    datum_write(&s->out->data, &datum);
    for (uint32_t i = 0; i < datum.count; i++)
        write_value(s, json_item(value, i), &type->items[i]);
}

static Solutions *family_of(Solver *s, const Signature *variable) {
    return variable->kind == SIGNATURE_SIZE_VARIABLE ? &s->sizes : &s->types;
}

// Copies a type with the solutions put in, and the other variables numbered afresh.
static Signature substitute(Solver *s, const Signature *node) {
    Solution *solution = solution_of(s, node);
    if (solution && solution->value)
        return *solution->value;
    Signature copy = *node;
    if (solution && !solution->new_number)
        solution->new_number = ++family_of(s, node)->renumbered;
    if (solution)
        copy.value = solution->new_number - 1;
    copy.items = ARENA_ARRAY(s->arena, Signature, node->count);
    for (uint32_t i = 0; copy.items && i < node->count; i++)
        copy.items[i] = substitute(s, &node->items[i]);
    return copy;
}

static void count_variables(Solver *s, const Signature *node) {
    bool is_variable = node->kind == SIGNATURE_VARIABLE ||
                       node->kind == SIGNATURE_SCALAR_VARIABLE ||
                       node->kind == SIGNATURE_SIZE_VARIABLE;
    if (is_variable && node->value >= family_of(s, node)->count)
        family_of(s, node)->count = node->value + 1;
    for (uint32_t i = 0; i < node->count; i++)
        count_variables(s, &node->items[i]);
}

static bool check_arity(Solver *s, const Signature *program, size_t given) {
    size_t arity = 0;
    for (const Signature *type = program; type->kind == SIGNATURE_FUNCTION; type = &type->items[1])
        arity++;
    if (given <= arity)
        return true;
    Buffer *error = &s->out->error;
    if (arity == 0)
        buffer_add_string(error, "Argument 1 is too many: the program is not a function");
    else
        buffer_printf(error, "Argument %zu is too many: the program takes %zu argument%s, not %zu",
                      arity + 1, arity, plural(arity), given);
    buffer_add_string(error, ". Its type is ");
    signature_print(error, program);
    return false;
}

static bool read_typed(Solver *s, const Signature *program, const Json *values) {
    size_t count = json_length(values);
    count_variables(s, program);
    s->types.items = ARENA_ARRAY(s->arena, Solution, (size_t)s->types.count);
    s->sizes.items = ARENA_ARRAY(s->arena, Solution, (size_t)s->sizes.count);
    if (!s->types.items || !s->sizes.items || !check_arity(s, program, count))
        return false;
    const Signature *rest = program;
    for (s->argument = 1; s->argument <= count; s->argument++, rest = &rest->items[1])
        if (!check(s, NULL, json_item(values, s->argument - 1), &rest->items[0]))
            return false;
    rest = program;
    for (s->argument = 1; s->argument <= count; s->argument++, rest = &rest->items[1])
        write_value(s, json_item(values, s->argument - 1), &rest->items[0]);
    Signature *result = ARENA_NEW(s->arena, Signature);
    *result = substitute(s, rest);
    s->out->type = result;
    return true;
}

static bool read_untyped(Solver *s, const Json *values) {
    for (s->argument = 1; s->argument <= json_length(values); s->argument++) {
        const Json *value = json_item(values, s->argument - 1);
        const Signature *type = infer(s, NULL, value);
        if (!type || s->arena->exhausted)
            return false;
        write_value(s, value, type);
    }
    return true;
}

bool arguments_read(Arguments *arguments, Arena *arena, const Signature *program,
                    const Json *values) {
    Solver solver = {.out = arguments, .arena = arena};
    bool fit = program ? read_typed(&solver, program, values) : read_untyped(&solver, values);
    if (fit && !arena->exhausted && !arguments->data.failed)
        return true;
    arguments->type = NULL;
    if (arguments->error.size == 0)
        buffer_add_string(&arguments->error, "There is not enough memory to read the arguments");
    return false;
}

void arguments_free(Arguments *arguments) {
    buffer_free(&arguments->data);
    buffer_free(&arguments->error);
}
