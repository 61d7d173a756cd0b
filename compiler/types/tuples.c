// The rules for tuples: their items, and arithmetic on them.
//
// A rule that meets a tuple hands each item to a new constraint, so that it never has to recurse.
#include "compiler/syntax/habits.h"
#include "compiler/types/rules.h"
#include "compiler/types/show.h"

enum { MAX_QUOTED = 40 };

Type *tuples_like(Checker *checker, const Type *model) {
    Type *tuple = type_duplicate(checker, model);
    context_spend(checker->context, (int64_t)COST_VISIT * tuple->count);
    for (uint32_t i = 0; i < tuple->count && !context_exhausted(checker->context); i++)
        tuple->items[i] = type_real_variable(checker);
    if (tuple->kind == TYPE_TUPLE)
        type_tighten(tuple);
    return tuple;
}

void tuples_require_floats(Checker *checker, const Constraint *constraint, Type *tuple) {
    if (tuple->kind != TYPE_TUPLE)
        return;
    checker->needs_expansion |= constraint->rule != rule_floats;
    if (tuple->marks & TYPE_MARK_DERIVED)
        return;
    tuple->marks |= TYPE_MARK_DERIVED;
    for (uint32_t i = 0; i < tuple->count && !context_exhausted(checker->context); i++)
        wait_spawn(checker, constraint, rule_floats, tuple->items[i], NULL, NULL);
}

static void refuse_part(Checker *checker, Constraint *constraint, Type *part) {
    const Expr *expr = constraint->expr;
    constraint->spans[0] = constraint->spans[1] = (Span){0};
    if (!expr || !builtin_is_derivative(expr->builtin.id)) {
        rule_fail(
            checker, constraint, "type-mismatch",
            "Cannot unify %s with float: `%s` takes a tuple only if it is made of floats and tensors",
            report_type(checker, part), constraint->name);
        return;
    }
    Diagnostic *error =
        rule_fail(checker, constraint, "not-differentiable",
                  "Cannot unify %s with float: %s needs %s made of floats and tensors",
                  report_type(checker, part), constraint->name,
                  expr->builtin.id == BUILTIN_JVP ? "a parameter and a result" : "a parameter");
    if (!part->defaulted)
        REPORT_HINT(checker, error,
                    "keep the rest out of the parameter, as in `%s (fn w -> f (w, n))`",
                    constraint->name);
}

// A float, a tensor or a tuple of those, as the parameter of `grad` is.
Wait rule_floats(Checker *checker, Constraint *constraint) {
    Type *part = rule_operand(constraint, 0);
    rule_give(checker, constraint, checker->unit);
    unify_mark(checker, part, TYPE_MARK_REAL);
    if (part->kind == TYPE_VARIABLE)
        return rule_wait(constraint, WAIT_FLOAT, part);
    if (part->kind == TYPE_TUPLE)
        tuples_require_floats(checker, constraint, part);
    else if (part->kind != TYPE_FLOAT && part->kind != TYPE_TENSOR)
        refuse_part(checker, constraint, part);
    return WAIT_NOTHING;
}

// What is known of a result from one operand alone: it has that operand's tuples and tensors.
static Wait rule_outline(Checker *checker, Constraint *constraint) {
    Type *operand = rule_operand(constraint, 0);
    if (operand->kind == TYPE_TENSOR)
        rule_give(checker, constraint, operand);
    if (operand->kind != TYPE_TUPLE)
        return WAIT_NOTHING;
    Type *result = tuples_like(checker, operand);
    if (rule_give(checker, constraint, result))
        for (uint32_t i = 0; i < result->count && !context_exhausted(checker->context); i++)
            wait_spawn(checker, constraint, rule_outline, operand->items[i], NULL,
                       result->items[i]);
    return WAIT_NOTHING;
}

// Two items at one place of their tuples.
static Wait rule_item_pair(Checker *checker, Constraint *constraint) {
    if (!type_is(constraint->operands[0], TYPE_INT) || !type_is(constraint->operands[1], TYPE_INT))
        return rule_arithmetic(checker, constraint);
    refuse_part(checker, constraint, rule_operand(constraint, 0));
    return WAIT_NOTHING;
}

static void pair_items(Checker *checker, Constraint *constraint, Type *a, Type *b) {
    Type *result = tuples_like(checker, a);
    if (a->count != b->count || !unify_naming(checker, a, b)) {
        checker->mismatch = (Mismatch){MISMATCH_TYPE, a, b, NULL};
        rule_mismatch(checker, constraint);
    } else if (rule_give(checker, constraint, result)) {
        for (uint32_t i = 0; i < result->count && !context_exhausted(checker->context); i++)
            wait_spawn(checker, constraint, rule_item_pair, a->items[i], b->items[i],
                       result->items[i]);
    }
}

Wait tuples_arithmetic(Checker *checker, Constraint *constraint) {
    Type *a = rule_operand(constraint, 0), *b = rule_operand(constraint, 1);
    Type *tuple = a->kind == TYPE_TUPLE ? a : b, *other = tuple == a ? b : a;
    checker->needs_expansion = true;
    if (other->kind != TYPE_TUPLE || other == tuple)
        tuples_require_floats(checker, constraint, tuple);
    if (other == tuple || other->kind == TYPE_FLOAT) {
        rule_give(checker, constraint, tuple);
    } else if (other->kind == TYPE_TUPLE) {
        pair_items(checker, constraint, a, b);
    } else if (other->kind == TYPE_VARIABLE && !other->least_rank) {
        unify_mark(checker, other, TYPE_MARK_REAL);
        if (!constraint->is_outlined)
            wait_spawn(checker, constraint, rule_outline, tuple, NULL,
                       rule_result(checker, constraint));
        constraint->is_outlined = true;
        return rule_wait(constraint, WAIT_FLOAT, other);
    } else {
        REPORT_HINT(checker,
                    rule_fail(checker, constraint, "type-mismatch", "Cannot unify %s with a tensor",
                              report_type(checker, tuple)),
                    "only a float, or a tuple with the same items, can stand beside a tuple");
    }
    return WAIT_NOTHING;
}

int64_t tuples_find_label(Checker *checker, const Type *tuple, Text name) {
    const Type *naming = type_naming(checker, tuple);
    for (int64_t i = 0;
         naming->kind == TYPE_LABELS && i < naming->size && context_spend(checker->context, 1); i++)
        if (text_equal(naming->labels[i].name, name))
            return i;
    return -1;
}

static bool is_builtin_of_one(Text name) {
    for (int i = 0; i < BUILTIN_COUNT; i++)
        if (text_equal(name, text_of(builtin_name((Builtin)i))))
            return builtin_usage((Builtin)i).least == 1;
    return false;
}

static void report_no_item(Checker *checker, Constraint *constraint, Type *tuple) {
    Text name = constraint->expr->item.label->name;
    name.size = name.size < MAX_QUOTED ? name.size : MAX_QUOTED;
    constraint->spans[0] = (Span){0};
    names_forget(checker);
    Diagnostic *error =
        rule_fail(checker, constraint, "no-such-item", "There is no item `%.*s` in %s",
                  TEXT_ARG(name), report_type(checker, tuple));
    if (tuple->kind == TYPE_TUPLE && type_naming(checker, tuple) == checker->unnamed)
        REPORT_HINT(
            checker, error,
            "its items have no names: take it apart with a pattern, `let (a, b) = pair in …`");
    else if (tuple->kind == TYPE_FUNCTION)
        REPORT_HINT(checker, error,
                    "`f x.w` is `f (x.w)`; for an item of the result, write `(f x).w`");
    else if (tuple->kind != TYPE_TUPLE && habits_item_hint(name))
        REPORT_HINT(checker, error, "%s", habits_item_hint(name));
    else if (tuple->kind != TYPE_TUPLE && is_builtin_of_one(name))
        REPORT_HINT(checker, error, "there are no methods: write `%.*s(t)`", TEXT_ARG(name));
}

// `p.w`.
Wait rule_item(Checker *checker, Constraint *constraint) {
    Type *tuple = rule_operand(constraint, 0);
    Type *open = tuple->kind == TYPE_TUPLE ? type_naming(checker, tuple) : tuple;
    if (open->kind == TYPE_VARIABLE && !open->least_rank)
        return rule_wait(constraint, WAIT_ITEM, open);
    int64_t index = tuple->kind == TYPE_TUPLE
                        ? tuples_find_label(checker, tuple, constraint->expr->item.label->name)
                        : -1;
    if (open->kind == TYPE_ERROR)
        rule_give(checker, constraint, open);
    else if (index < 0)
        report_no_item(checker, constraint, tuple);
    else
        rule_give(checker, constraint,
                  type_is(tuple->items[index], TYPE_MEASURE) ? checker->integer
                                                             : tuple->items[index]);
    return WAIT_NOTHING;
}

// `print(x)` takes any type. It waits only so that a function around it is copied for each type,
// since the names of a tuple's items are in its type and not in its value.
Wait rule_print(Checker *checker, Constraint *constraint) {
    Type *operand = rule_operand(constraint, 0);
    if (operand->kind == TYPE_VARIABLE)
        return rule_wait(constraint, WAIT_ANYTHING, operand);
    for (uint32_t i = 0; operand->kind == TYPE_TUPLE && i < type_part_count(operand) &&
                         !context_exhausted(checker->context);
         i++)
        if (type_item(operand, i)->level)
            wait_spawn(checker, constraint, rule_print, operand->items[i], NULL, NULL);
    return WAIT_NOTHING;
}
