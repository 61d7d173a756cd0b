// Solves a program's size variables from the shapes of its arguments.
//
// Most lengths are decided as they are met. Two kinds are put aside until every argument is read.
// For `tensor<float>['n + 'm] -> tensor<float>['m] -> …`, the first length says nothing until the
// second has given 'm. And `[]` for a `tensor<float>['n, 'm]` hides its inner length, which a later
// argument may show. If none does, it is as small as it can be.
#include <inttypes.h>

#include "api/arguments/binder.h"

// Each round over what was put aside solves a variable, so this bounds the length of their chain.
enum { MAX_ROUNDS = 32 };

static size_t count_nodes(const Signature *node) {
    size_t count = 1;
    for (uint32_t i = 0; i < node->count; i++)
        count += count_nodes(&node->items[i]);
    return count;
}

// Notes that this argument solved the variables of a dimension that have only now got a value.
static void credit(Binder *binder, const Signature *node, size_t argument) {
    if (node->kind == SIGNATURE_SIZE_VARIABLE && binder->sizes[node->value] != SIGNATURE_UNSOLVED &&
        !binder->size_variables[node->value].argument)
        binder->size_variables[node->value].argument = argument;
    for (uint32_t i = 0; i < node->count; i++)
        credit(binder, &node->items[i], argument);
}

// Gives the value to the first unsolved variable of a dimension. False if there is none.
static bool assume(Binder *binder, const Signature *node, int64_t value) {
    if (node->kind == SIGNATURE_SIZE_VARIABLE && binder->sizes[node->value] == SIGNATURE_UNSOLVED) {
        binder->sizes[node->value] = value;
        return true;
    }
    for (uint32_t i = 0; i < node->count; i++)
        if (assume(binder, &node->items[i], value))
            return true;
    return false;
}

static Buffer *complain_of_shape(Binder *binder, const Path *path, const Sighting *seen) {
    Buffer *error = &binder->out->error;
    if (seen->place)
        buffer_add_string(error, seen->place);
    else
        binder_print_place(binder, error, path);
    if (seen->type->kind == SIGNATURE_INT) {
        buffer_printf(error, " is %" PRId64, seen->shape.dims[0]);
    } else {
        buffer_add_string(error, " has shape ");
        shape_print(error, &seen->shape);
    }
    return error;
}

// `culprit` is the dimension that does not fit, or NULL if the rank is wrong.
static bool refuse_shape(Binder *binder, const Path *path, const Sighting *seen,
                         const Signature *culprit) {
    Buffer *error = complain_of_shape(binder, path, seen);
    bool is_tensor = seen->type->kind == SIGNATURE_TENSOR;
    buffer_printf(error, ", but the program needs %s", is_tensor ? "[" : "");
    for (uint32_t axis = 0; axis < seen->type->count; axis++) {
        Signature dimension = binder_substitute(binder, &seen->type->items[axis], false);
        buffer_add_string(error, axis ? ", " : "");
        signature_print(error, &dimension);
    }
    buffer_add_string(error, is_tensor ? "]" : "");
    if (culprit)
        binder_explain(binder, culprit);
    else if (seen->type->is_default)
        buffer_add_string(error, "; nothing in the program settles this parameter's rank, so it "
                                 "took that default. Annotate it with the type that you mean");
    return false;
}

// Tries each length that was seen, and counts those that stay undecided. False if one misfits.
static bool fit(Binder *binder, const Path *path, const Sighting *seen, size_t *undecided) {
    for (uint32_t axis = 0; axis < seen->shape.rank; axis++) {
        const Signature *dimension = &seen->type->items[axis];
        switch (signature_fit(dimension, seen->shape.dims[axis], binder->sizes)) {
        case SIGNATURE_FITS: credit(binder, dimension, seen->argument); break;
        case SIGNATURE_MISFITS: return refuse_shape(binder, path, seen, dimension);
        case SIGNATURE_UNDECIDED: ++*undecided; break;
        }
    }
    return true;
}

// Whether a variable is still open, as both are after `'n + 'm = 5`.
static bool has_unsolved(const Binder *binder, const Sighting *seen) {
    for (uint32_t axis = 0; axis < seen->type->count; axis++)
        if (!signature_measure(&seen->type->items[axis], binder->sizes, &(int64_t){0}))
            return true;
    return false;
}

static bool put_aside(Binder *binder, const Path *path, Sighting seen) {
    Buffer place = {0};
    binder_print_place(binder, &place, path);
    seen.place = arena_text(binder->arena, buffer_text(&place)).data;
    buffer_free(&place);
    return LIST_PUSH(binder->arena, &binder->put_aside, seen);
}

bool binder_fit_shape(Binder *binder, const Path *path, const Signature *type, const Shape *shape,
                      size_t offset) {
    Sighting seen = {.type = type, .shape = *shape, .offset = offset, .argument = binder->argument};
    Datum written;
    Reader data = reader_of(buffer_text(&binder->out->data));
    reader_bytes(&data, offset);
    if (!datum_read(&data, &written))
        return false; // the data has run out of memory
    if (written.kind == DATUM_TENSOR && written.shape.rank != type->count)
        return refuse_shape(binder, path, &seen, NULL);
    for (uint32_t axis = 0; axis < type->count; axis++)
        if (count_nodes(&type->items[axis]) > ARGUMENTS_MAX_DIMENSION_PARTS) {
            buffer_add_string(complain_of_shape(binder, path, &seen),
                              ", but the size that it must equal is too long a formula to solve");
            return false;
        }
    if (!fit(binder, path, &seen, &(size_t){0}))
        return false;
    return (shape->rank == type->count && !has_unsolved(binder, &seen)) ||
           put_aside(binder, path, seen);
}

// No argument tells the variables of `'n * 'm = 6` apart, and so the program cannot either. Any
// values that fit will do, and all but one of them are taken as 1, or as 0 for an empty axis.
static bool assume_sizes(Binder *binder, const Sighting *seen) {
    for (uint32_t axis = 0; axis < seen->shape.rank; axis++) {
        const Signature *dimension = &seen->type->items[axis];
        int64_t length = seen->shape.dims[axis];
        SignatureFit outcome;
        while ((outcome = signature_fit(dimension, length, binder->sizes)) == SIGNATURE_UNDECIDED)
            assume(binder, dimension, length > 0);
        if (outcome == SIGNATURE_MISFITS) {
            Buffer *error = complain_of_shape(binder, NULL, seen);
            buffer_add_string(error, ", and the arguments do not settle the sizes in ");
            signature_print(error, dimension);
            return false;
        }
    }
    return true;
}

static bool reveal_hidden_lengths(Binder *binder, const Sighting *seen) {
    if (seen->shape.rank == seen->type->count)
        return true;
    Shape shape = seen->shape;
    for (; shape.rank < seen->type->count; shape.rank++) {
        const Signature *dimension = &seen->type->items[shape.rank];
        signature_fit(dimension, 0, binder->sizes);
        while (assume(binder, dimension, 0))
            continue;
        if (!signature_measure(dimension, binder->sizes, &shape.dims[shape.rank]))
            return refuse_shape(binder, NULL, seen, dimension);
    }
    if (!shape_count(&shape, &(int64_t){0}))
        return refuse_shape(binder, NULL, seen, seen->type);
    binder_set_shape(binder, seen->offset, &shape);
    return true;
}

bool binder_settle_sizes(Binder *binder, bool is_last) {
    size_t undecided = SIZE_MAX;
    for (size_t round = 0, before = 0; round < MAX_ROUNDS && undecided != before; round++) {
        before = undecided;
        undecided = 0;
        LIST_EACH (seen, binder->put_aside) {
            if (!fit(binder, NULL, seen, &undecided))
                return false;
        }
    }
    LIST_EACH (seen, binder->put_aside) {
        if (is_last && !assume_sizes(binder, seen))
            return false;
    }
    LIST_EACH (seen, binder->put_aside) {
        if (!reveal_hidden_lengths(binder, seen))
            return false;
    }
    // The values that were assumed must suit every length, too.
    LIST_EACH (seen, binder->put_aside) {
        if (!fit(binder, NULL, seen, &undecided))
            return false;
    }
    return true;
}
