// Annotations, patterns, and the definitions that generalise them.
#include "compiler/types/polynomial.h"
#include "compiler/types/show.h"

static Type *check_dimension(Checker *checker, Annotation *dimension) {
    return size_require(checker, dimension->span, check_annotation(checker, dimension));
}

static Type *check_size_name(Checker *checker, Expr *name) {
    if (name->kind == EXPR_NAME && !name->name.binding) {
        Diagnostic *error = report(checker, "unbound-variable", name->span,
                                   "Unbound variable: %.*s", TEXT_ARG(name->name.text));
        REPORT_HINT(checker, error, "a size variable starts with a quote: `'%.*s`",
                    TEXT_ARG(name->name.text));
        return checker->error;
    }
    return size_check(checker, name);
}

static Type *check_formula(Checker *checker, const Annotation *formula) {
    Type *a = check_annotation(checker, formula->items.items[0]);
    Type *b = check_annotation(checker, formula->items.items[1]);
    Type *size = polynomial_combine(checker, formula->op, a, b);
    if (!size && !type_is(a, TYPE_ERROR) && !type_is(b, TYPE_ERROR))
        report(checker, "size-overflow", formula->span,
               "This size overflows, divides by zero or is too complex to follow");
    return size ? size : checker->error;
}

static Type *check_variable(Checker *checker, Annotation *first) {
    if (first->variable)
        return first->variable;
    first->variable = type_variable(checker);
    if (first->is_size && first->name.size) {
        first->variable->origin = first;
        first->variable->marks = TYPE_MARK_WRITTEN;
        if (first->span.start < checker->compilation->source.text.size)
            names_reserve(checker, first->name);
    }
    return first->variable;
}

static Type *check_items(Checker *checker, TypeKind kind, Annotation *annotation) {
    uint32_t count = annotation->items.count;
    Type **items = ARENA_ARRAY(checker->arena, Type *, count);
    if (!items)
        return checker->error;
    for (uint32_t i = 0; i < count; i++)
        items[i] = kind == TYPE_TENSOR || kind == TYPE_MEASURE
                       ? check_dimension(checker, annotation->items.items[i])
                       : check_annotation(checker, annotation->items.items[i]);
    if (kind == TYPE_TUPLE)
        return type_tuple(checker, items, count, type_labels(checker, annotation->labels, count));
    if (kind != TYPE_TENSOR || count <= SHAPE_MAX_RANK)
        return type_compound(checker, kind, items, count);
    report(checker, "rank-too-large", annotation->span, "A tensor has at most %d axes",
           SHAPE_MAX_RANK);
    return checker->error;
}

static Type *check_tensor_type(Checker *checker, Annotation *tensor) {
    Annotation *element = tensor->items.items[0];
    if (!unify(checker, check_annotation(checker, element), checker->real))
        REPORT_HINT(checker, report_mismatch(checker, element->span),
                    "a tensor's elements are floats");
    return check_annotation(checker, tensor->items.items[1]);
}

Type *check_annotation(Checker *checker, Annotation *annotation) {
    if (!context_spend(checker->context, COST_EXPR))
        return checker->error;
    switch (annotation->kind) {
    case ANNOTATION_BOOL: return checker->boolean;
    case ANNOTATION_INT: return checker->integer;
    case ANNOTATION_FLOAT: return checker->real;
    case ANNOTATION_STRING: return checker->string;
    case ANNOTATION_TENSOR: return check_tensor_type(checker, annotation);
    case ANNOTATION_SHAPE: return check_items(checker, TYPE_TENSOR, annotation);
    case ANNOTATION_TUPLE: return check_items(checker, TYPE_TUPLE, annotation);
    case ANNOTATION_FUNCTION: return check_items(checker, TYPE_FUNCTION, annotation);
    case ANNOTATION_SIZE: return type_size(checker, annotation->size);
    case ANNOTATION_MEASURE:
        checker->has_measures = checker->needs_expansion = true;
        return check_items(checker, TYPE_MEASURE, annotation);
    case ANNOTATION_NAME: return check_size_name(checker, annotation->bound);
    case ANNOTATION_FORMULA: return check_formula(checker, annotation);
    case ANNOTATION_VARIABLE: break;
    }
    return check_variable(checker, annotation->first);
}

static Type *check_tuple_pattern(Checker *checker, Pattern *pattern) {
    Type **items = ARENA_ARRAY(checker->arena, Type *, pattern->items.count);
    if (!items)
        return checker->error;
    for (uint32_t i = 0; i < pattern->items.count; i++)
        items[i] = check_pattern(checker, pattern->items.items[i]);
    // A pattern takes a tuple apart by position, whatever its names are.
    Type *tuple = type_tuple(checker, items, pattern->items.count,
                             checker->is_plain ? NULL : type_variable(checker));
    if (pattern->annotation)
        check_agree(checker, pattern->span, check_annotation(checker, pattern->annotation), tuple);
    return tuple;
}

Type *check_pattern(Checker *checker, Pattern *pattern) {
    if (!context_spend(checker->context, COST_EXPR))
        return pattern->type = checker->error;
    if (pattern->kind == PATTERN_TUPLE)
        return pattern->type = check_tuple_pattern(checker, pattern);
    pattern->type = pattern->annotation ? check_annotation(checker, pattern->annotation)
                                        : type_variable(checker);
    return pattern->binding->type = pattern->type;
}

// `value` is the part of the definition that the pattern stands for, if it is written out.
static void bind_names(Checker *checker, const Pattern *pattern, const Expr *value) {
    if (context_exhausted(checker->context))
        return;
    if (pattern->kind == PATTERN_TUPLE) {
        bool is_written =
            value && value->kind == EXPR_TUPLE && value->items.count == pattern->items.count;
        for (uint32_t i = 0; i < pattern->items.count; i++)
            bind_names(checker, pattern->items.items[i], is_written ? value->items.items[i] : NULL);
        return;
    }
    Binding *binding = pattern->binding;
    type_generalize(checker, binding->type);
    if (value && type_is(binding->type, TYPE_INT))
        size_bind(checker, binding, value);
}

static void check_value(Checker *checker, Expr *let) {
    Pattern *pattern = let->let.pattern;
    Expr *value = let->let.value;
    if (pattern->kind == PATTERN_NAME && !pattern->annotation && !let->let.recursive) {
        if (value->kind == EXPR_INT)
            value->type = type_of_literal(checker, value);
        pattern->type = pattern->binding->type = check_expr(checker, value);
        return;
    }
    check_pattern(checker, pattern);
    // The value of `n: size` is meant to settle its variable.
    const WrittenSizes *sizes =
        type_is(pattern->type, TYPE_MEASURE) ? NULL : warn_list_free(checker, pattern);
    Diagnostic *error = check_against(checker, value, pattern->type);
    if (error && (pattern->annotation || pattern->kind == PATTERN_TUPLE))
        REPORT_NOTE(checker, error, pattern->span, "this must be %s",
                    report_type(checker, pattern->type));
    if (error && !pattern->annotation)
        unify(checker, pattern->type, checker->error);
    wait_propagate(checker, value->span);
    warn_narrowed(checker, sizes);
}

static bool holds_function(Type *type) {
    type = type_resolve(type);
    for (uint32_t i = 0; type->kind == TYPE_TUPLE && i < type->count; i++)
        if (type_is(type->items[i], TYPE_FUNCTION))
            return true;
    return type->kind == TYPE_FUNCTION;
}

// Whether the type leaves a tuple's names open, which a Signature cannot say.
static bool has_open_names(Checker *checker, Type *type) {
    type_walk(checker, type, 1, UINT32_MAX);
    LIST_EACH (part, checker->walked)
        if ((*part)->kind == TYPE_TUPLE && type_naming(checker, *part)->kind == TYPE_VARIABLE)
            return true;
    return false;
}

// Makes what is waiting in the level that ends wait on, at `level`.
static void move_level(Checker *checker, uint16_t level) {
    ConstraintList waiting = wait_take_level(checker);
    checker->level = level;
    LIST_EACH (constraint, waiting)
        wait_resume(checker, *constraint);
    wait_propagate(checker, (Span){0});
}

// How a definition may come to serve several types.
typedef enum {
    GENERIC_NEVER,
    GENERIC_ALWAYS,     // its value is a function that takes no work to make
    GENERIC_IF_FUNCTION // its value takes work, which is then done once for each type
} Genericity;

static Genericity genericity_of(const Checker *checker, const Expr *let, bool is_global) {
    const Pattern *pattern = let->let.pattern;
    const Expr *value = let->let.value;
    bool is_name = pattern->kind == PATTERN_NAME;
    if (checker->is_plain)
        return GENERIC_NEVER;
    if (is_global ? is_name && generic_arity(value) : generic_is_candidate(value))
        return GENERIC_ALWAYS;
    bool may_be_function =
        value->kind == EXPR_APPLY || value->kind == EXPR_LET || value->kind == EXPR_IF;
    return !is_global && is_name && pattern->binding->mentions > 1 && may_be_function
               ? GENERIC_IF_FUNCTION
               : GENERIC_NEVER;
}

// A function that is not generic has one type, but its uses may still choose that type.
static void end_single_type(Checker *checker, const Pattern *pattern) {
    if (!checker->is_plain && holds_function(pattern->type))
        move_level(checker, checker->level - 1);
    else
        wait_end_level(checker);
}

void check_definition(Checker *checker, Expr *let, bool is_prelude) {
    Pattern *pattern = let->let.pattern;
    bool is_global = checker->context->options->interactive && !let->let.body && !is_prelude;
    Genericity genericity = genericity_of(checker, let, is_global);
    uint32_t arity = genericity == GENERIC_ALWAYS ? generic_arity(let->let.value) : 0;
    uint16_t floor = checker->floor;
    checker->level++;
    checker->floor = genericity == GENERIC_NEVER ? floor : checker->level;
    check_value(checker, let);
    checker->floor = floor;
    if (genericity == GENERIC_ALWAYS) {
        generic_close(checker, pattern,
                      is_prelude || (is_global && has_open_names(checker, pattern->type)));
    } else if (genericity == GENERIC_IF_FUNCTION && type_is(pattern->type, TYPE_FUNCTION)) {
        generic_close(checker, pattern, false);
        if (pattern->scheme)
            pattern->scheme->takes_work = true;
    } else {
        if (genericity == GENERIC_IF_FUNCTION)
            move_level(checker, checker->level); // without the floor that it turned out not to need
        end_single_type(checker, pattern);
    }
    if (pattern->kind == PATTERN_NAME) {
        pattern->binding->arity = (uint8_t)arity;
        pattern->binding->value = let->let.value;
    }
    bind_names(checker, pattern, let->let.value);
}
