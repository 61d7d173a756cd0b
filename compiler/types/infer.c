// The types of expressions.
#include "compiler/syntax/lexer.h"
#include "compiler/types/rules.h"
#include "compiler/types/show.h"

Diagnostic *check_agree(Checker *checker, Span span, Type *a, Type *b) {
    Diagnostic *error = NULL;
    checker->site = span;
    if (!unify(checker, a, b)) {
        error = report_mismatch(checker, span);
        if (error && type_resolve(a)->count && type_resolve(b)->count &&
            checker->mismatch.a != type_resolve(a) && checker->mismatch.kind != MISMATCH_EQUALITY) {
            const char *expected = report_type(checker, a);
            REPORT_NOTE(checker, error, span, "expected %s, found %s", expected,
                        report_type(checker, b));
        }
        report_cause(checker, error, &span, 1);
    }
    wait_propagate(checker, span);
    return error;
}

// Where the value of a `let` chain is written.
static Span result_span(const Expr *expr) {
    while (expr->kind == EXPR_LET && expr->let.body)
        expr = expr->let.body;
    return expr->span;
}

static void read_global(Checker *checker, Binding *binding) {
    const CompilerGlobal *global = &checker->context->options->globals[binding->global_slot];
    binding->type = import_signature(checker, global->type);
    binding->size = global->is_size ? type_size(checker, global->size) : NULL;
}

static Type *check_name(Checker *checker, Expr *expr) {
    const CompilerOptions *options = checker->context->options;
    Binding *binding = expr->name.binding;
    if (binding && binding->is_global && binding->global_slot < options->global_count) {
        if (options->globals[binding->global_slot].definition.size)
            binding = binding->alias;
        else if (!binding->type)
            read_global(checker, binding);
    }
    if (!binding) {
        report_unbound(checker, expr);
        return checker->error;
    }
    if (!binding->type)
        return checker->error;
    Type *type = binding->scheme ? generic_use(checker, expr, binding)
                                 : type_instantiate(checker, binding->type);
    if (type_is(type, TYPE_MEASURE)) {
        binding->size = type_resolve(binding->type)->items[0];
        return checker->integer;
    }
    // This use may give a negative value to a formula in the type, if there can be one there.
    bool may_hold_formula = checker->lengths.count || options->global_count;
    if (binding->scheme || (may_hold_formula && type != type_resolve(binding->type)))
        LIST_PUSH(checker->arena, &checker->lengths, (Length){expr->span, type});
    return type;
}

static Type *check_fn(Checker *checker, Expr *fn) {
    Type *parameter = check_pattern(checker, fn->fn.parameter);
    const WrittenSizes *sizes = warn_list_free(checker, fn->fn.parameter);
    Type *result = check_expr(checker, fn->fn.body);
    warn_after_function(checker, fn, sizes);
    return type_function(checker, parameter, result);
}

// The body is checked knowing the parameter's type, so that an error in it is found where it is.
static Diagnostic *check_fn_against(Checker *checker, Expr *fn, Type *expected) {
    Pattern *parameter = fn->fn.parameter;
    Diagnostic *error = check_agree(checker, parameter->span, type_item(expected, 0),
                                    check_pattern(checker, parameter));
    fn->type = expected;
    if (!error) {
        const WrittenSizes *sizes = warn_list_free(checker, parameter);
        error = check_against(checker, fn->fn.body, type_item(expected, 1));
        warn_after_function(checker, fn, sizes);
        return error;
    }
    unify(checker, parameter->type, checker->error);
    wait_propagate(checker, parameter->span);
    check_expr(checker, fn->fn.body);
    return error;
}

// Whether the expression, or an item of a tuple that is written out, stands where a size is wanted.
static bool wants_size(Checker *checker, const Expr *expr, Type *expected) {
    expected = type_resolve(expected);
    if (expr->kind != EXPR_TUPLE || expected->kind != TYPE_TUPLE ||
        expected->count != expr->items.count)
        return expected->kind == TYPE_MEASURE;
    for (uint32_t i = 0; i < expected->count && context_spend(checker->context, 1); i++)
        if (wants_size(checker, expr->items.items[i], expected->items[i]))
            return true;
    return false;
}

// An int becomes a size only where it is written, since only there can the checker follow it.
static Diagnostic *check_size_against(Checker *checker, Expr *expr, const Type *measure) {
    uint32_t errors = report_count(checker);
    check_agree(checker, expr->span, measure->items[0], size_check(checker, expr));
    return report_only_since(checker, errors);
}

// Whether it is a `fn` that leaves the type of its parameter to the code around it.
static bool is_bare_fn(const Expr *expr) {
    if (expr->kind != EXPR_FN || expr->type || expr->fn.parameter->annotation)
        return false;
    LIST_EACH (item, expr->fn.parameter->items)
        if ((*item)->annotation)
            return false;
    return true;
}

// Whether it is a function that may take its type from the arguments beside it.
static bool is_checked_last(const Expr *item, Type *expected) {
    return is_bare_fn(item) || (item->kind == EXPR_NAME && type_is(expected, TYPE_FUNCTION));
}

static bool passes_function(const Expr *expr, Type *expected) {
    expected = type_resolve(expected);
    if (expr->kind != EXPR_TUPLE || expected->kind != TYPE_TUPLE ||
        expected->count != expr->items.count)
        return false;
    for (uint32_t i = 0; i < expected->count; i++)
        if (is_checked_last(expr->items.items[i], expected->items[i]))
            return true;
    return false;
}

// After an error, the other items are checked only for their own sake.
static void check_item_against(Checker *checker, Expr *item, Type *expected, uint32_t errors) {
    if (item->kind == EXPR_FN && !is_bare_fn(item))
        check_expr(checker, item);
    check_against(checker, item, report_count(checker) == errors ? expected : checker->error);
}

// The functions come last, so that in `minimize(fn p -> …, start)` an error is found in the body
// that does not fit `start`.
static Diagnostic *check_items_against(Checker *checker, Expr *tuple, Type *expected) {
    uint32_t errors = report_count(checker), count = expected->count;
    for (uint32_t i = 0; i < count; i++)
        if (!is_checked_last(tuple->items.items[i], expected->items[i]))
            check_item_against(checker, tuple->items.items[i], expected->items[i], errors);
    for (uint32_t i = 0; i < count; i++)
        if (!tuple->items.items[i]->type)
            check_item_against(checker, tuple->items.items[i], expected->items[i], errors);
    tuple->type =
        type_tuple(checker, expected->items, count, type_labels(checker, tuple->labels, count));
    return report_count(checker) > errors
               ? &checker->context->diagnostics->items[errors]
               : check_agree(checker, tuple->span, expected, tuple->type);
}

Diagnostic *check_against(Checker *checker, Expr *expr, Type *expected) {
    if (type_is(expected, TYPE_MEASURE))
        return check_size_against(checker, expr, type_resolve(expected));
    if ((checker->has_measures && wants_size(checker, expr, expected)) ||
        (!checker->is_plain && passes_function(expr, expected)))
        return check_items_against(checker, expr, type_resolve(expected));
    if (check_is_builtin_name(expr))
        check_builtin_value(checker, expr);
    if (expr->kind == EXPR_FN && !expr->type && context_spend(checker->context, COST_EXPR)) {
        // A recursive function's own name is then known to be a function in its body.
        if (type_is(expected, TYPE_VARIABLE) && !type_resolve(expected)->marks)
            check_agree(checker, expr->span, expected,
                        type_function(checker, type_variable(checker), type_variable(checker)));
        if (type_is(expected, TYPE_FUNCTION))
            return check_fn_against(checker, expr, type_resolve(expected));
    }
    Type *type = check_expr(checker, expr);
    return check_agree(checker, result_span(expr), expected, type);
}

static void check_bool(Checker *checker, Span span, Type *type) {
    Diagnostic *error = check_agree(checker, span, type, checker->boolean);
    if (type_is(type, TYPE_INT) || type_is(type, TYPE_FLOAT))
        REPORT_HINT(checker, error, "a number is not a condition; compare it with `!=`");
}

static void report_branch(Checker *checker, const Expr *first, const Expr *branch) {
    Diagnostic *error = report_mismatch(checker, result_span(branch));
    if (!error)
        return;
    Span spans[] = {result_span(first), result_span(branch)};
    REPORT_NOTE(checker, error, spans[0], "an earlier branch gives %s",
                report_type(checker, first->type));
    REPORT_NOTE(checker, error, spans[1], "this branch gives %s",
                report_type(checker, branch->type));
    report_cause(checker, error, spans, COUNT_OF(spans));
}

// Returns the type of the branches so far. `first` is the one that gave it.
static Type *join_branch(Checker *checker, const Expr **first, Expr *branch) {
    Type *type = check_expr(checker, branch);
    checker->site = branch->span;
    if (!*first || type_is((*first)->type, TYPE_ERROR))
        *first = branch;
    else if (!type_is(type, TYPE_ERROR) && !unify(checker, (*first)->type, type))
        report_branch(checker, *first, branch);
    wait_propagate(checker, branch->span);
    return (*first)->type;
}

static Expr *next_in_chain(const Expr *expr) {
    return expr->kind == EXPR_LET ? expr->let.body : expr->branch.otherwise;
}

// A run of `let … in` and `if … else`, which all have the type of what ends it.
static Type *check_chain(Checker *checker, Expr *start) {
    const Expr *first_branch = NULL;
    uint32_t mark = checker->heads.count;
    Expr *end = start;
    for (; end && (end->kind == EXPR_LET || end->kind == EXPR_IF); end = next_in_chain(end)) {
        if (!context_spend(checker->context, COST_EXPR))
            return checker->error;
        LIST_PUSH(checker->context->arena, &checker->heads, end);
        if (end->kind == EXPR_LET) {
            check_definition(checker, end, false);
        } else {
            check_bool(checker, end->branch.condition->span,
                       check_expr(checker, end->branch.condition));
            join_branch(checker, &first_branch, end->branch.then);
        }
    }
    Type *type = end ? join_branch(checker, &first_branch, end) : start->let.pattern->type;
    while (checker->heads.count > mark)
        checker->heads.items[--checker->heads.count]->type = type;
    return type;
}

static Type *check_unary(Checker *checker, const Expr *expr) {
    Expr *operand = expr->unary.operand;
    Type *type = check_expr(checker, operand);
    if (expr->unary.op == OPERATOR_NOT) {
        check_bool(checker, operand->span, type);
        return checker->boolean;
    }
    return wait_constrain(checker, &(Constraint){.rule = rule_number,
                                                 .name = "-",
                                                 .span = expr->span,
                                                 .operands = {type},
                                                 .spans = {operand->span}});
}

static Wait rule_equality(Checker *checker, Constraint *constraint) {
    Type *a = rule_operand(constraint, 0), *b = rule_operand(constraint, 1);
    if (a->count || b->count) {
        checker->mismatch = (Mismatch){MISMATCH_EQUALITY, a->count ? a : b, a->count ? a : b, NULL};
        rule_mismatch(checker, constraint);
    } else if (rule_agree(checker, constraint, a, b)) {
        unify_mark(checker, a, TYPE_MARK_COMPARED);
    }
    return WAIT_NOTHING;
}

static Wait rule_modulo(Checker *checker, Constraint *constraint) {
    for (int i = 0; i < 2 && !constraint->failed; i++)
        if (!unify(checker, constraint->operands[i], checker->integer))
            REPORT_HINT(checker,
                        rule_fail(checker, constraint, "type-mismatch", "Cannot unify %s with int",
                                  report_type(checker, checker->mismatch.a)),
                        "`%%` takes ints only; for floats, write `a - b * floor(a / b)`");
    return WAIT_NOTHING;
}

static Rule *rule_of(Operator op) {
    if (op == OPERATOR_EQUAL || op == OPERATOR_NOT_EQUAL)
        return rule_equality;
    return op < OPERATOR_ADD ? rule_ordered : op == OPERATOR_MODULO ? rule_modulo : rule_arithmetic;
}

// Apart from check_binary so that the constraint is not on the stack while operands are checked.
__attribute__((noinline)) static Type *check_link(Checker *checker, Type *left, Span left_span,
                                                  const Link *link) {
    const Expr *right = link->operand;
    if (link->op == OPERATOR_AND || link->op == OPERATOR_OR) {
        check_bool(checker, left_span, left);
        check_bool(checker, right->span, right->type);
        return checker->boolean;
    }
    return wait_constrain(checker, &(Constraint){
                                       .rule = rule_of(link->op),
                                       .name = lexer_operator_text(link->op),
                                       .span = link->span,
                                       .operands = {left, right->type},
                                       .spans = {left_span, right->span},
                                       .result = link->op < OPERATOR_ADD       ? checker->boolean
                                                 : link->op == OPERATOR_MODULO ? checker->integer
                                                                               : NULL,
                                   });
}

static void trace_literal(Checker *checker, Expr *literal, Type *beside) {
    if (literal->kind == EXPR_INT && type_is(beside, TYPE_VARIABLE))
        literal->type = type_of_literal(checker, literal);
}

static Type *check_binary(Checker *checker, Expr *run) {
    Type *type = check_expr(checker, run->run.first);
    Span span = run->run.first->span;
    LIST_EACH (link, run->run.links) {
        check_expr(checker, link->operand);
        if (context_exhausted(checker->context))
            return checker->error;
        bool takes_floats = link->op >= OPERATOR_EQUAL && link->op != OPERATOR_MODULO;
        if (takes_floats)
            trace_literal(checker, link->operand, type);
        if (takes_floats && link == run->run.links.items) {
            trace_literal(checker, run->run.first, link->operand->type);
            type = run->run.first->type;
        }
        type = link->type = check_link(checker, type, span, link);
        span = link->span;
    }
    return type;
}

static Type *check_tuple(Checker *checker, Expr *tuple) {
    Type **items = ARENA_ARRAY(checker->arena, Type *, tuple->items.count);
    if (!items)
        return checker->error;
    for (uint32_t i = 0; i < tuple->items.count; i++)
        items[i] = check_expr(checker, tuple->items.items[i]);
    return type_tuple(checker, items, tuple->items.count,
                      type_labels(checker, tuple->labels, tuple->items.count));
}

static Type *check_item(Checker *checker, Expr *expr) {
    Expr *tuple = expr->item.tuple;
    if (checker->context->options->list_names &&
        expr->span.start < checker->compilation->source.text.size)
        LIST_PUSH(checker->arena, &checker->items, expr);
    return wait_constrain(checker, &(Constraint){.rule = rule_item,
                                                 .name = "An item",
                                                 .expr = expr,
                                                 .span = expr->span,
                                                 .operands = {check_expr(checker, tuple)},
                                                 .spans = {tuple->span}});
}

static Type *infer(Checker *checker, Expr *expr) {
    switch (expr->kind) {
    case EXPR_INT: return checker->integer;
    case EXPR_FLOAT: return checker->real;
    case EXPR_BOOL: return checker->boolean;
    case EXPR_STRING: return checker->string;
    case EXPR_NAME: return check_name(checker, expr);
    case EXPR_LET:
    case EXPR_IF: return check_chain(checker, expr);
    case EXPR_FN: return check_fn(checker, expr);
    case EXPR_APPLY: return check_apply(checker, expr);
    case EXPR_UNARY: return check_unary(checker, expr);
    case EXPR_BINARY: return check_binary(checker, expr);
    case EXPR_TUPLE: return check_tuple(checker, expr);
    case EXPR_TENSOR: return check_literal(checker, expr);
    case EXPR_SUBSCRIPT: return check_subscript(checker, expr);
    case EXPR_BUILTIN: return check_call(checker, expr);
    case EXPR_ITEM: return check_item(checker, expr);
    case EXPR_ERROR: break;
    }
    return checker->error;
}

Type *check_expr(Checker *checker, Expr *expr) {
    if (expr->type)
        return expr->type;
    if (!context_spend(checker->context, COST_EXPR))
        return expr->type = checker->error;
    checker->context->focus = expr->span;
    if (check_is_builtin_name(expr))
        check_builtin_value(checker, expr);
    Type *type = infer(checker, expr);
    return expr->type = type;
}

void check_program(Checker *checker) {
    const SyntaxTree *tree = checker->tree;
    checker->level++;
    LIST_EACH (let, tree->prelude)
        check_definition(checker, *let, true);
    LIST_EACH (item, tree->expressions) {
        Expr *expr = *item;
        bool is_result = item + 1 == tree->expressions.items + tree->expressions.count;
        if (expr->kind == EXPR_LET && !expr->let.body) {
            check_definition(checker, expr, false);
            expr->type = expr->let.pattern->type;
            continue;
        }
        checker->level++;
        check_expr(checker, expr);
        if (is_result && tree->expected)
            check_expected_type(checker, expr);
        else
            wait_end_level(checker);
        if (is_result && checker->lengths.count)
            LIST_PUSH(checker->arena, &checker->lengths, (Length){expr->span, expr->type});
    }
    if (tree->expected && tree->expressions.count == 0) {
        checker->level++;
        check_expected_type(checker, &(Expr){.kind = EXPR_ERROR, .type = checker->unit});
    }
    wait_end_level(checker);
    if (report_count(checker) == 0)
        size_check_lengths(checker);
    warn_not_shared(checker);
}
