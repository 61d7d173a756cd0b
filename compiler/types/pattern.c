// Annotations, patterns, and the definitions that generalise them.
#include "compiler/types/checker.h"

static Type *check_items(Checker *checker, TypeKind kind, Annotation *annotation) {
    uint32_t count = annotation->items.count;
    Type **items = ARENA_ARRAY(checker->arena, Type *, count);
    if (!items)
        return checker->error;
    for (uint32_t i = 0; i < count; i++)
        items[i] = check_annotation(checker, annotation->items.items[i]);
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
    case ANNOTATION_VARIABLE: break;
    }
    if (!annotation->first->variable)
        annotation->first->variable = type_variable(checker);
    return annotation->first->variable;
}

static Type *check_tuple_pattern(Checker *checker, Pattern *pattern) {
    Type **items = ARENA_ARRAY(checker->arena, Type *, pattern->items.count);
    if (!items)
        return checker->error;
    for (uint32_t i = 0; i < pattern->items.count; i++)
        items[i] = check_pattern(checker, pattern->items.items[i]);
    Type *tuple = type_compound(checker, TYPE_TUPLE, items, pattern->items.count);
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
        binding->size = size_of(checker, value);
    // The name keeps its dimension in view, so no later definition may generalise it.
    if (binding->size)
        unify_level(checker, binding->size, checker->level);
}

void check_definition(Checker *checker, Expr *let) {
    Pattern *pattern = let->let.pattern;
    Expr *value = let->let.value;
    checker->level++;
    if (pattern->kind == PATTERN_NAME && !pattern->annotation && !let->let.recursive) {
        pattern->type = pattern->binding->type = check_expr(checker, value);
    } else {
        Diagnostic *error = check_against(checker, value, check_pattern(checker, pattern));
        if (error && (pattern->annotation || pattern->kind == PATTERN_TUPLE))
            REPORT_NOTE(checker, error, pattern->span, "this must be %s",
                        report_type(checker, pattern->type));
        if (error && !pattern->annotation)
            unify(checker, pattern->type, checker->error);
        wait_propagate(checker, value->span);
    }
    wait_end_level(checker);
    bind_names(checker, pattern, value);
}
