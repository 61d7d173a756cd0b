// From a Signature to the checker's types, for the globals of earlier compilations.
#include "compiler/types/polynomial.h"
#include "compiler/types/show.h"

typedef struct {
    Checker *checker;
    TypeList types, sizes; // by number
} Importer;

static Type *read_variable(Checker *checker, TypeList *variables, const Signature *signature) {
    size_t number = (size_t)signature->value;
    while (variables->count <= number) {
        Type *variable = type_variable(checker);
        variable->level = LEVEL_GENERIC;
        if (!LIST_PUSH(checker->arena, variables, variable))
            return checker->error;
    }
    Type *variable = variables->items[number];
    variable->marks |= signature->kind == SIGNATURE_SCALAR_VARIABLE ? TYPE_MARK_COMPARED : 0;
    if (signature->kind == SIGNATURE_SIZE_VARIABLE)
        names_suggest(checker, variable, signature->name);
    return variable;
}

static Type *read_node(Importer *importer, const Signature *signature);

static Type *read_items(Importer *importer, TypeKind kind, const Signature *signature) {
    Checker *checker = importer->checker;
    Type **items = ARENA_ARRAY(checker->arena, Type *, signature->count);
    if (!items)
        return checker->error;
    for (uint32_t i = 0; i < signature->count; i++)
        items[i] = read_node(importer, &signature->items[i]);
    if (!signature_has_labels(signature))
        return type_compound(checker, kind, items, signature->count);
    Label *labels = ARENA_ARRAY(checker->arena, Label, signature->count);
    for (uint32_t i = 0; labels && i < signature->count; i++)
        labels[i].name = signature->items[i].label;
    return type_tuple(checker, items, signature->count,
                      type_labels(checker, labels, signature->count));
}

// A sum of terms, or a term's product.
static Type *read_formula(Importer *importer, Operator op, const Signature *signature) {
    Checker *checker = importer->checker;
    Type *size = type_size(checker, signature->value);
    for (uint32_t i = 0; size && i < signature->count; i++)
        size = polynomial_combine(checker, op, size, read_node(importer, &signature->items[i]));
    return size ? size : checker->error;
}

static Type *read_node(Importer *importer, const Signature *signature) {
    Checker *checker = importer->checker;
    if (!context_spend(checker->context, COST_COPY))
        return checker->error;
    switch (signature->kind) {
    case SIGNATURE_UNIT: return checker->unit;
    case SIGNATURE_BOOL: return checker->boolean;
    case SIGNATURE_INT:
        checker->has_measures |= signature->count;
        return signature->count ? read_items(importer, TYPE_MEASURE, signature) : checker->integer;
    case SIGNATURE_FLOAT: return checker->real;
    case SIGNATURE_STRING: return checker->string;
    case SIGNATURE_TENSOR: return read_items(importer, TYPE_TENSOR, signature);
    case SIGNATURE_TUPLE: return read_items(importer, TYPE_TUPLE, signature);
    case SIGNATURE_FUNCTION: return read_items(importer, TYPE_FUNCTION, signature);
    case SIGNATURE_VARIABLE:
    case SIGNATURE_SCALAR_VARIABLE: return read_variable(checker, &importer->types, signature);
    case SIGNATURE_SIZE_VARIABLE: return read_variable(checker, &importer->sizes, signature);
    case SIGNATURE_SIZE: return type_size(checker, signature->value);
    case SIGNATURE_POLYNOMIAL: return read_formula(importer, OPERATOR_ADD, signature);
    case SIGNATURE_TERM: return read_formula(importer, OPERATOR_MULTIPLY, signature);
    case SIGNATURE_UNKNOWN: break;
    }
    return checker->error;
}

Type *import_signature(Checker *checker, const Signature *signature) {
    return read_node(&(Importer){.checker = checker}, signature);
}
