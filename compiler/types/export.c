// From the checker's graphs to the trees and text that leave it. A tree can be exponentially larger
// than its graph, so each is cut off at a number of nodes, and at a depth.
#include "compiler/types/polynomial.h"
#include "compiler/types/show.h"

// One long name can stand at every node. So text shows only a name's start, and a signature's names
// have a limit on their bytes together.
enum { MAX_NAME_SHOWN = 100, MAX_NAME_BYTES = 1 << 20 };

typedef struct {
    Checker *checker;
    Signature *pool; // where nodes come from; NULL for the arena
    uint32_t nodes_left;
    int64_t types, sizes; // how many variables have been numbered
    size_t name_bytes;
    bool is_whole;
} Exporter;

static Text take_name(Exporter *exporter, Text name) {
    if (exporter->pool)
        return (Text){name.data, name.size < MAX_NAME_SHOWN ? name.size : MAX_NAME_SHOWN};
    exporter->name_bytes += name.size;
    exporter->is_whole &= exporter->name_bytes <= MAX_NAME_BYTES;
    return exporter->is_whole ? name : text_of("");
}

static void export_variable(Exporter *exporter, Type *variable, bool is_dimension,
                            Signature *node) {
    Checker *checker = exporter->checker;
    if (variable->visit != checker->visits) {
        variable->visit = checker->visits;
        variable->number = is_dimension ? exporter->sizes++ : exporter->types++;
    }
    node->kind = is_dimension                           ? SIGNATURE_SIZE_VARIABLE
                 : variable->marks & TYPE_MARK_COMPARED ? SIGNATURE_SCALAR_VARIABLE
                                                        : SIGNATURE_VARIABLE;
    node->value = variable->number;
    LIST_PUSH(checker->arena, &checker->names.mentions, (Mention){variable, is_dimension, node});
}

static void leave_out(Exporter *exporter, Signature *node) {
    *node = (Signature){.kind = SIGNATURE_UNKNOWN};
    exporter->is_whole = false;
}

// Gives a node its items, which are zeroed. False if it has to be left out instead.
static bool take_items(Exporter *exporter, Signature *node, uint32_t count) {
    if (count <= exporter->nodes_left) {
        exporter->nodes_left -= count;
        // Text is short, and is free so that asking for it never makes a program too complex.
        context_spend(exporter->checker->context, exporter->pool ? 0 : count * COST_VISIT);
        node->items =
            exporter->pool
                ? memset(exporter->pool + exporter->nodes_left, 0, count * sizeof(Signature))
                : ARENA_ARRAY(exporter->checker->context->results, Signature, count);
        node->count = count;
    }
    if (!node->items)
        leave_out(exporter, node);
    return node->items;
}

// Terms are written with those that add first, and the number last.
static int place_of(const Term *term) {
    return 2 * (term->coefficient < 0) + (term->degree == 0);
}

static void export_term(Exporter *exporter, const Term *term, Signature *node) {
    *node = (Signature){.kind = SIGNATURE_TERM, .value = term->coefficient};
    if (term->degree && take_items(exporter, node, term->degree))
        for (uint32_t i = 0; i < term->degree; i++)
            export_variable(exporter, term->factors[i], true, &node->items[i]);
}

// Apart from export_node, so that its recursion does not have a polynomial on the stack.
__attribute__((noinline)) static void export_formula(Exporter *exporter, Type *formula,
                                                     Signature *node) {
    Polynomial polynomial;
    const Term *terms = polynomial.terms;
    if (!polynomial_of(exporter->checker, formula, NULL, &polynomial) ||
        polynomial_find_quotient(&polynomial) ||
        exporter->nodes_left < polynomial.count * (1 + POLYNOMIAL_MAX_DEGREE)) {
        leave_out(exporter, node);
    } else if (polynomial_is_constant(&polynomial)) {
        *node = (Signature){.kind = SIGNATURE_SIZE, .value = polynomial_constant(&polynomial)};
    } else if (polynomial.count == 1 && terms[0].degree == 1 && terms[0].coefficient == 1) {
        export_variable(exporter, terms[0].factors[0], true, node);
    } else if (take_items(exporter, node, polynomial.count)) {
        node->kind = SIGNATURE_POLYNOMIAL;
        Signature *next = node->items;
        for (int place = 0; place < 4; place++)
            for (uint32_t i = 0; i < polynomial.count; i++)
                if (place_of(&terms[i]) == place)
                    export_term(exporter, &terms[i], next++);
    }
}

static void label_items(Exporter *exporter, const Type *tuple, Signature *node) {
    const Type *naming = type_as_used(type_naming(exporter->checker, tuple));
    for (uint32_t i = 0; naming->kind == TYPE_LABELS && i < naming->size && i < node->count; i++) {
        Text label = take_name(exporter, naming->labels[i].name);
        node->items[i].label =
            exporter->pool ? label : arena_text(exporter->checker->context->results, label);
    }
}

static void export_node(Exporter *exporter, Type *type, bool is_dimension, unsigned depth,
                        Signature *node) {
    static const SignatureKind kinds[] = {
        [TYPE_UNIT] = SIGNATURE_UNIT,     [TYPE_BOOL] = SIGNATURE_BOOL,
        [TYPE_INT] = SIGNATURE_INT,       [TYPE_FLOAT] = SIGNATURE_FLOAT,
        [TYPE_STRING] = SIGNATURE_STRING, [TYPE_TENSOR] = SIGNATURE_TENSOR,
        [TYPE_TUPLE] = SIGNATURE_TUPLE,   [TYPE_FUNCTION] = SIGNATURE_FUNCTION,
        [TYPE_SIZE] = SIGNATURE_SIZE,     [TYPE_MEASURE] = SIGNATURE_INT,
    };
    type = type_as_used(type);
    if (type->kind == TYPE_VARIABLE) {
        export_variable(exporter, type, is_dimension, node);
    } else if (type->kind > TYPE_MEASURE ||
               (type->count && depth + 2 * (type->kind == TYPE_FORMULA) >= SIGNATURE_MAX_DEPTH)) {
        leave_out(exporter, node);
    } else if (type->kind == TYPE_FORMULA) {
        export_formula(exporter, type, node);
    } else {
        node->kind = kinds[type->kind];
        node->value = type->kind == TYPE_SIZE ? type->size : 0;
        node->is_default = type->defaulted;
        if (type->count == 0 || !take_items(exporter, node, type->count))
            return;
        for (uint32_t i = 0; i < node->count; i++)
            export_node(exporter, type->items[i],
                        type->kind == TYPE_TENSOR || type->kind == TYPE_MEASURE, depth + 1,
                        &node->items[i]);
        if (type->kind == TYPE_TUPLE)
            label_items(exporter, type, node);
    }
}

static void export_tree(Exporter *exporter, Type *type, ExportStyle style, Signature *root) {
    Checker *checker = exporter->checker;
    checker->visits++;
    checker->names.mentions.count = 0;
    export_node(exporter, type, style.is_dimension, 0, root);
    names_give(checker, checker->names.mentions.items, checker->names.mentions.count, style.until);
    LIST_EACH (mention, checker->names.mentions)
        mention->node->name = take_name(exporter, mention->node->name);
}

const char *export_text(Checker *checker, Type *type, ExportStyle style) {
    Signature pool[EXPORT_MAX_SHOWN], tree = {0};
    export_tree(&(Exporter){.checker = checker, .pool = pool, .nodes_left = style.nodes}, type,
                style, &tree);
    checker->text.size = 0;
    signature_print(&checker->text, &tree);
    checker->arena->exhausted |= checker->text.failed;
    return arena_text(checker->context->results, buffer_text(&checker->text)).data;
}

const Signature *export_signature(Checker *checker, Type *type) {
    Exporter exporter = {.checker = checker, .nodes_left = SIGNATURE_MAX_NODES, .is_whole = true};
    Signature *tree = ARENA_NEW(checker->context->results, Signature);
    names_forget(checker);
    export_tree(&exporter, type, (ExportStyle){.until = UINT32_MAX}, tree);
    // Whatever shows these sizes later should call them the same.
    LIST_EACH (mention, checker->names.mentions)
        if (mention->is_size)
            names_suggest(checker, mention->variable, names_of(mention->variable));
    return exporter.is_whole ? tree : NULL;
}
