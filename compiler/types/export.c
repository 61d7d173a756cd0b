// Between the checker's graphs and the trees and text that leave it. A tree can be exponentially
// larger than its graph, so each is cut off at a number of nodes, and at a depth.
#include "compiler/types/checker.h"

typedef struct {
    Checker *checker;
    Signature *pool; // where nodes come from; NULL for the arena
    uint32_t nodes_left;
    bool is_whole;
} Exporter;

void export_forget_names(Checker *checker) {
    checker->names.visit = ++checker->visits;
    checker->names.types = checker->names.sizes = 0;
}

static Signature export_variable(Checker *checker, Type *variable, bool is_dimension) {
    if (variable->visit != checker->names.visit) {
        variable->visit = checker->names.visit;
        variable->number = is_dimension ? checker->names.sizes++ : checker->names.types++;
    }
    SignatureKind kind = is_dimension                           ? SIGNATURE_SIZE_VARIABLE
                         : variable->marks & TYPE_MARK_COMPARED ? SIGNATURE_SCALAR_VARIABLE
                                                                : SIGNATURE_VARIABLE;
    return (Signature){.kind = kind, .value = variable->number};
}

static Signature *take_nodes(Exporter *exporter, uint32_t count) {
    if (count > exporter->nodes_left)
        return NULL;
    exporter->nodes_left -= count;
    // Text is short, and is free so that asking for it never makes a program too complex.
    context_spend(exporter->checker->context, exporter->pool ? 0 : count * COST_VISIT);
    return exporter->pool ? exporter->pool + exporter->nodes_left
                          : ARENA_ARRAY(exporter->checker->context->results, Signature, count);
}

static Signature export_node(Exporter *exporter, Type *type, bool is_dimension, unsigned depth) {
    static const SignatureKind kinds[] = {
        [TYPE_UNIT] = SIGNATURE_UNIT,     [TYPE_BOOL] = SIGNATURE_BOOL,
        [TYPE_INT] = SIGNATURE_INT,       [TYPE_FLOAT] = SIGNATURE_FLOAT,
        [TYPE_STRING] = SIGNATURE_STRING, [TYPE_TENSOR] = SIGNATURE_TENSOR,
        [TYPE_TUPLE] = SIGNATURE_TUPLE,   [TYPE_FUNCTION] = SIGNATURE_FUNCTION,
        [TYPE_SIZE] = SIGNATURE_SIZE,     [TYPE_ERROR] = SIGNATURE_UNKNOWN,
    };
    type = type_resolve(type);
    if (type->kind == TYPE_VARIABLE)
        return export_variable(exporter->checker, type, is_dimension);
    Signature node = {.kind = kinds[type->kind], .count = type->count, .value = type->size};
    if (node.count &&
        (depth >= SIGNATURE_MAX_DEPTH || !(node.items = take_nodes(exporter, node.count))))
        node = (Signature){.kind = SIGNATURE_UNKNOWN};
    exporter->is_whole &= node.kind != SIGNATURE_UNKNOWN;
    for (uint32_t i = 0; i < node.count; i++)
        node.items[i] = export_node(exporter, type->items[i], type->kind == TYPE_TENSOR, depth + 1);
    return node;
}

const char *export_text(Checker *checker, Type *type, uint32_t nodes) {
    // A walk since the last text has overwritten the numbers.
    if (checker->names.visit != checker->visits || checker->visits == 0)
        export_forget_names(checker);
    Signature pool[EXPORT_MAX_SHOWN];
    Exporter exporter = {checker, pool, nodes, true};
    Signature tree = export_node(&exporter, type, false, 0);
    checker->text.size = 0;
    signature_print(&checker->text, &tree);
    checker->arena->exhausted |= checker->text.failed;
    return arena_text(checker->context->results, buffer_text(&checker->text)).data;
}

const Signature *export_signature(Checker *checker, Type *type) {
    export_forget_names(checker);
    Exporter exporter = {checker, NULL, SIGNATURE_MAX_NODES, true};
    Signature *tree = ARENA_NEW(checker->context->results, Signature);
    *tree = export_node(&exporter, type, false, 0);
    return exporter.is_whole ? tree : NULL;
}

typedef LIST(Type *) Variables;

typedef struct {
    Checker *checker;
    Variables types, sizes; // by number
} Importer;

static Type *read_variable(Checker *checker, Variables *variables, const Signature *signature) {
    size_t number = (size_t)signature->value;
    while (variables->count <= number) {
        Type *variable = type_variable(checker);
        variable->level = LEVEL_GENERIC;
        if (!LIST_PUSH(checker->arena, variables, variable))
            return checker->error;
    }
    Type *variable = variables->items[number];
    variable->marks |= signature->kind == SIGNATURE_SCALAR_VARIABLE ? TYPE_MARK_COMPARED : 0;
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
    return type_compound(checker, kind, items, signature->count);
}

static Type *read_node(Importer *importer, const Signature *signature) {
    Checker *checker = importer->checker;
    if (!context_spend(checker->context, COST_COPY))
        return checker->error;
    switch (signature->kind) {
    case SIGNATURE_UNIT: return checker->unit;
    case SIGNATURE_BOOL: return checker->boolean;
    case SIGNATURE_INT: return checker->integer;
    case SIGNATURE_FLOAT: return checker->real;
    case SIGNATURE_STRING: return checker->string;
    case SIGNATURE_TENSOR: return read_items(importer, TYPE_TENSOR, signature);
    case SIGNATURE_TUPLE: return read_items(importer, TYPE_TUPLE, signature);
    case SIGNATURE_FUNCTION: return read_items(importer, TYPE_FUNCTION, signature);
    case SIGNATURE_VARIABLE:
    case SIGNATURE_SCALAR_VARIABLE: return read_variable(checker, &importer->types, signature);
    case SIGNATURE_SIZE_VARIABLE: return read_variable(checker, &importer->sizes, signature);
    case SIGNATURE_SIZE: return type_size(checker, signature->value);
    case SIGNATURE_POLYNOMIAL:
    case SIGNATURE_TERM:
    case SIGNATURE_UNKNOWN: break;
    }
    return checker->error;
}

Type *export_read(Checker *checker, const Signature *signature) {
    return read_node(&(Importer){.checker = checker}, signature);
}
