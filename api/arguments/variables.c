// The variables of a program's type, and the type that is left once arguments have solved some.
// With 'n = 3, `tensor<float>['n * 'm + 'm + 'n]` becomes `tensor<float>[4 * 'm + 3]`.
#include "api/arguments/binder.h"

static bool is_type_variable(const Signature *node) {
    return node->kind == SIGNATURE_VARIABLE || node->kind == SIGNATURE_SCALAR_VARIABLE;
}

static void count_variables(Binder *binder, const Signature *node) {
    if (is_type_variable(node) && node->value >= binder->type_count)
        binder->type_count = node->value + 1;
    if (node->kind == SIGNATURE_SIZE_VARIABLE && node->value >= binder->size_count)
        binder->size_count = node->value + 1;
    for (uint32_t i = 0; i < node->count; i++)
        count_variables(binder, &node->items[i]);
}

bool binder_start(Binder *binder, const Signature *program) {
    count_variables(binder, program);
    size_t types = (size_t)binder->type_count, sizes = (size_t)binder->size_count;
    binder->type_variables = ARENA_ARRAY(binder->arena, Variable, types);
    binder->size_variables = ARENA_ARRAY(binder->arena, Variable, sizes);
    binder->types = ARENA_ARRAY(binder->arena, const Signature *, types);
    binder->sizes = ARENA_ARRAY(binder->arena, int64_t, sizes);
    for (size_t i = 0; binder->sizes && i < sizes; i++)
        binder->sizes[i] = SIGNATURE_UNSOLVED;
    return !binder->arena->exhausted;
}

const Signature *binder_resolve(const Binder *binder, const Signature *type) {
    return is_type_variable(type) && binder->types[type->value] ? binder->types[type->value] : type;
}

typedef struct {
    Binder *binder;
    bool renumber;
    int64_t types_met, sizes_met;
} Copier;

// Copies one node that is not solved, with room for its items.
static Signature copy_node(Copier *copier, const Signature *node) {
    Signature copy = *node;
    copy.items = ARENA_ARRAY(copier->binder->arena, Signature, node->count);
    copy.count = copy.items ? node->count : 0;
    bool is_size = node->kind == SIGNATURE_SIZE_VARIABLE;
    if (copier->renumber && (is_size || is_type_variable(node))) {
        Binder *binder = copier->binder;
        Variable *variable =
            &(is_size ? binder->size_variables : binder->type_variables)[node->value];
        if (!variable->new_number)
            variable->new_number = is_size ? ++copier->sizes_met : ++copier->types_met;
        copy.value = variable->new_number - 1;
    }
    return copy;
}

static Signature copy_as_written(Copier *copier, const Signature *node) {
    Signature copy = copy_node(copier, node);
    for (uint32_t i = 0; i < copy.count; i++)
        copy.items[i] = copy_as_written(copier, &node->items[i]);
    return copy;
}

static bool has_same_factors(const Signature *a, const Signature *b) {
    if (a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (a->items[i].value != b->items[i].value)
            return false;
    return true;
}

// Adds a term to `sum`, with its solved factors moved into its number. False on overflow, or
// if the arena is exhausted.
static bool add_term(Binder *binder, Signature *sum, const Signature *written) {
    Signature term = {.kind = SIGNATURE_TERM,
                      .value = written->value,
                      .items = ARENA_ARRAY(binder->arena, Signature, written->count)};
    if (!term.items)
        return false;
    for (uint32_t i = 0; i < written->count; i++) {
        int64_t size = binder->sizes[written->items[i].value];
        if (size == SIGNATURE_UNSOLVED)
            term.items[term.count++] = written->items[i];
        else if (__builtin_mul_overflow(term.value, size, &term.value))
            return false;
    }
    for (uint32_t i = 0; i < sum->count; i++)
        if (has_same_factors(&sum->items[i], &term))
            return !__builtin_add_overflow(sum->items[i].value, term.value, &sum->items[i].value);
    sum->items[sum->count++] = term;
    return true;
}

// False if the polynomial is better left as it is written: it is huge, overflows or is negative.
static bool simplify(Binder *binder, const Signature *polynomial, Signature *sum) {
    *sum = (Signature){.kind = SIGNATURE_POLYNOMIAL,
                       .items = ARENA_ARRAY(binder->arena, Signature, polynomial->count)};
    if (!sum->items || polynomial->count > ARGUMENTS_MAX_DIMENSION_PARTS)
        return false;
    for (uint32_t i = 0; i < polynomial->count; i++)
        if (!add_term(binder, sum, &polynomial->items[i]))
            return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sum->count; i++)
        if (sum->items[i].value != 0)
            sum->items[kept++] = sum->items[i];
    sum->count = kept;
    const Signature *first = sum->items;
    if (kept == 0 || (kept == 1 && first->count == 0))
        *sum = (Signature){.kind = SIGNATURE_SIZE, .value = kept ? first->value : 0};
    else if (kept == 1 && first->count == 1 && first->value == 1)
        *sum = first->items[0];
    return sum->value >= 0;
}

static Signature substitute(Copier *copier, const Signature *node) {
    Binder *binder = copier->binder;
    Signature copy;
    if (node->kind == SIGNATURE_POLYNOMIAL)
        return copy_as_written(copier, simplify(binder, node, &copy) ? &copy : node);
    if (node->kind == SIGNATURE_SIZE_VARIABLE && binder->sizes[node->value] != SIGNATURE_UNSOLVED)
        return (Signature){.kind = SIGNATURE_SIZE, .value = binder->sizes[node->value]};
    if (binder_resolve(binder, node) != node) {
        copy = *binder_resolve(binder, node);
        copy.label = node->label;
        return copy;
    }
    copy = copy_node(copier, node);
    for (uint32_t i = 0; i < copy.count; i++)
        copy.items[i] = substitute(copier, &node->items[i]);
    return copy.count == node->count ? copy : (Signature){.kind = SIGNATURE_UNKNOWN};
}

Signature binder_substitute(Binder *binder, const Signature *type, bool renumber) {
    return substitute(&(Copier){.binder = binder, .renumber = renumber}, type);
}
