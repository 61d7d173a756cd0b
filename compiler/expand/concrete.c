// Types with the values of generic variables put in.
#include "compiler/expand/expander.h"
#include "compiler/types/polynomial.h"

static bool same_type(const void *item, const void *key) {
    const Type *a = item, *b = key;
    if (a->kind != b->kind || a->count != b->count || type_part_count(a) != type_part_count(b))
        return false;
    if (a->count)
        return memcmp(a->items, b->items, type_part_count(a) * sizeof(Type *)) == 0;
    for (int64_t i = 0; a->kind == TYPE_LABELS && a->size == b->size && i < a->size; i++)
        if (!text_equal(a->labels[i].name, b->labels[i].name))
            return false;
    return a->size == b->size;
}

// The one type that equals a size, some labels, or a compound of such types.
static Type *intern(Expander *x, Type *type) {
    uint32_t hash = table_mix(type->kind, type->count ? type->count : (uint64_t)type->size);
    for (uint32_t i = 0; i < type_part_count(type); i++)
        hash = table_mix(hash, (uintptr_t)type->items[i]);
    for (int64_t i = 0; type->kind == TYPE_LABELS && i < type->size; i++)
        hash = table_mix(hash, text_hash(type->labels[i].name));
    Type *found = table_find(&x->types, NULL, hash, same_type, type);
    if (!found)
        table_add(&x->types, x->arena, hash, type);
    return found ? found : type;
}

static Type *concrete_formula(Expander *x, const Type *formula) {
    const Type *a = type_item(formula, 0)->copy, *b = type_item(formula, 1)->copy;
    int64_t value;
    if (a->kind == TYPE_SIZE && b->kind == TYPE_SIZE &&
        polynomial_fold(formula->op, a->size, b->size, &value))
        return intern(x, type_size(x->checker, value));
    return x->unknown;
}

static Type *concrete_compound(Expander *x, const Type *model) {
    Type *type = type_duplicate(x->checker, model);
    for (uint32_t i = 0; i < type_part_count(type); i++) {
        Type *part = type->items[i] = type_item(model, i)->copy;
        // The operation that would make such an axis fails when it runs.
        if (part->kind == TYPE_SIZE && part->size < 0)
            type->items[i] = x->unknown;
    }
    if (type->kind == TYPE_TUPLE && type->has_naming)
        type->has_naming =
            type->items[type->count]->kind == TYPE_LABELS && type->items[type->count]->size;
    return type->kind == TYPE_ERROR ? type : intern(x, type);
}

// Its parts have been made concrete already.
static Type *concrete_part(Expander *x, Type *part, bool keeps_sizes) {
    switch (part->kind) {
    case TYPE_INT:
    case TYPE_MEASURE: return x->checker->integer;
    case TYPE_FLOAT: return x->checker->real;
    case TYPE_SIZE: return keeps_sizes ? intern(x, part) : x->unknown;
    case TYPE_LABELS: return intern(x, part);
    case TYPE_FORMULA: return concrete_formula(x, part);
    case TYPE_VARIABLE:
        return part->level == LEVEL_GENERIC && part->instance ? part->instance : x->unknown;
    case TYPE_TENSOR:
    case TYPE_TUPLE:
    case TYPE_FUNCTION: return concrete_compound(x, part);
    case TYPE_UNIT:
    case TYPE_BOOL:
    case TYPE_STRING:
    case TYPE_ERROR: break;
    }
    return part;
}

// Each part remembers its result in `copy`, until the checker's `visits` changes.
static Type *convert(Expander *x, Type *type, bool keeps_sizes) {
    Checker *checker = x->checker;
    type_walk_on(checker, type, 0, 0);
    LIST_EACH (part, checker->walked)
        if (context_spend(checker->context, COST_VISIT))
            (*part)->copy = concrete_part(x, *part, keeps_sizes);
    return context_exhausted(checker->context) ? checker->error : type_resolve(type)->copy;
}

void expand_forget_types(Expander *x) {
    x->checker->visits++;
}

Type *expand_type(Expander *x, Type *type) {
    return convert(x, type, true);
}

Type *expand_without_sizes(Expander *x, Type *type) {
    expand_forget_types(x);
    type = convert(x, type, false);
    expand_forget_types(x);
    return type;
}
