// Equations between dimensions.
//
// The two sides are subtracted and multiplied out. What is left decides:
//
//   'n + 1 = 1 + 'n     nothing is left, so they agree
//   'n + 1 = 'n         a number is left, so they never do
//   2 * 'n + 1 = 7      one variable is left, and is solved for: 'n is 3
//   'n + 'm = 'k + 1    a variable stands alone in a term, and becomes the rest
//   'n * 'm = 6         the equation waits, as a constraint, until more is known
//
// `2 * 'n = 'n` also waits. It does hold for empty tensors, but it is far likelier to be a mistake.
#include "compiler/types/polynomial.h"
#include "compiler/types/rules.h"

typedef enum { EQUATION_HOLDS, EQUATION_FAILS, EQUATION_WAITS } Outcome;

// Whether all its terms have one sign, so that it is 0 only if its variables are.
static bool forces_zeros(const Polynomial *difference) {
    for (uint32_t i = 1; i < difference->count; i++)
        if ((difference->terms[i].coefficient < 0) != (difference->terms[0].coefficient < 0))
            return false;
    return true;
}

// Finds a variable of a polynomial that is not constant. Returns false if there are others too.
static bool find_only_variable(const Polynomial *difference, Type **variable) {
    uint32_t factors = 0;
    for (uint32_t i = 0; i < difference->count; i++)
        factors += difference->terms[i].degree;
    *variable = difference->terms[difference->terms[0].degree == 0].factors[0];
    return polynomial_count_factor(difference, *variable) == factors;
}

// Whether the terms that hold the variable all have one sign, so that there is at most one root.
static bool is_monotonic(const Polynomial *difference, bool *rises) {
    uint32_t rising = 0, falling = 0;
    for (const Term *term = difference->terms; term < difference->terms + difference->count;
         term++) {
        rising += term->degree && term->coefficient > 0;
        falling += term->degree && term->coefficient < 0;
    }
    *rises = rising > 0;
    return !rising || !falling;
}

// False on overflow.
static bool evaluate(const Polynomial *difference, int64_t variable, int64_t *value) {
    *value = 0;
    for (const Term *term = difference->terms; term < difference->terms + difference->count;
         term++) {
        int64_t product = term->coefficient;
        for (uint32_t i = 0; i < term->degree; i++)
            if (__builtin_mul_overflow(product, variable, &product))
                return false;
        if (__builtin_add_overflow(*value, product, value))
            return false;
    }
    return true;
}

static Outcome find_root(Checker *checker, const Polynomial *difference, Type *variable,
                         bool rises) {
    for (int64_t low = 0, high = INT64_MAX - 1;
         low <= high && context_spend(checker->context, 2);) {
        int64_t middle = low + (high - low) / 2, value;
        bool fits = evaluate(difference, middle, &value);
        if (fits && value == 0)
            return unify_bind(checker, variable, type_size(checker, middle)) ? EQUATION_HOLDS
                                                                             : EQUATION_FAILS;
        if (fits && (value < 0) == rises)
            low = middle + 1;
        else
            high = middle - 1;
    }
    return EQUATION_FAILS;
}

// The larger this is, the better it is to express the variable by the others: the user's own names
// should stay, and so should those that more of the program can see.
static uint64_t readiness(const Type *variable) {
    return (uint64_t) !(variable->marks & TYPE_MARK_WRITTEN) << 48 |
           (uint64_t)variable->level << 32 | variable->birth;
}

// Whether the term is a variable that the polynomial has nowhere else, and that equals a
// polynomial.
static bool can_isolate(const Polynomial *difference, const Term *term) {
    if (term->degree != 1 || polynomial_count_factor(difference, term->factors[0]) != 1)
        return false;
    for (uint32_t i = 0; i < difference->count; i++) {
        int64_t rest;
        if (difference->terms[i].coefficient == INT64_MIN ||
            !polynomial_fold(OPERATOR_MODULO, difference->terms[i].coefficient, term->coefficient,
                             &rest) ||
            rest)
            return false;
    }
    return true;
}

static Outcome isolate(Checker *checker, Polynomial *difference) {
    const Term *best = NULL;
    for (const Term *term = difference->terms; term < difference->terms + difference->count; term++)
        if (can_isolate(difference, term) &&
            (!best || readiness(term->factors[0]) > readiness(best->factors[0])))
            best = term;
    if (!best)
        return EQUATION_WAITS;
    Polynomial rest = {0};
    for (const Term *term = difference->terms; term < difference->terms + difference->count;
         term++) {
        if (term != best) {
            rest.terms[rest.count] = *term;
            rest.terms[rest.count++].coefficient /= -best->coefficient;
        }
    }
    return unify_bind(checker, best->factors[0], polynomial_to_type(checker, &rest))
               ? EQUATION_HOLDS
               : EQUATION_FAILS;
}

// A variable that the other side does not mention can simply become that side.
static bool takes_whole_side(Checker *checker, Type *variable, Type *side) {
    if (variable->kind != TYPE_VARIABLE || (variable->marks & TYPE_MARK_WRITTEN))
        return false;
    type_walk(checker, side, variable->level + 1U, variable->birth);
    return variable->visit != checker->visits && unify_bind(checker, variable, side);
}

static Outcome solve(Checker *checker, Type *a, Type *b) {
    Polynomial difference;
    if (takes_whole_side(checker, a, b) || takes_whole_side(checker, b, a))
        return EQUATION_HOLDS;
    if (!polynomial_of(checker, a, b, &difference))
        return polynomial_has_error(checker, a) || polynomial_has_error(checker, b)
                   ? EQUATION_HOLDS
                   : EQUATION_WAITS;
    if (polynomial_is_constant(&difference))
        return difference.count ? EQUATION_FAILS : EQUATION_HOLDS;
    bool has_number = a->kind == TYPE_SIZE || b->kind == TYPE_SIZE, rises;
    if (polynomial_find_quotient(&difference))
        return EQUATION_WAITS;
    if (forces_zeros(&difference) && polynomial_constant(&difference))
        return EQUATION_FAILS;
    if (forces_zeros(&difference) && (!has_number || difference.count > 1))
        return EQUATION_WAITS;
    Type *variable;
    if (find_only_variable(&difference, &variable) && is_monotonic(&difference, &rises))
        return find_root(checker, &difference, variable, rises);
    return isolate(checker, &difference);
}

static Outcome solve_or_explain(Checker *checker, Type *a, Type *b) {
    a = polynomial_resolve(checker, a);
    b = polynomial_resolve(checker, b);
    Outcome outcome = a == b ? EQUATION_HOLDS : solve(checker, a, b);
    if (outcome == EQUATION_FAILS)
        checker->mismatch = (Mismatch){MISMATCH_SIZE, a, b, NULL};
    return outcome;
}

Wait rule_equation(Checker *checker, Constraint *constraint) {
    Outcome outcome = solve_or_explain(checker, constraint->operands[0], constraint->operands[1]);
    if (outcome == EQUATION_FAILS)
        rule_mismatch(checker, constraint);
    return outcome == EQUATION_WAITS ? rule_wait(constraint, WAIT_SIZE, NULL) : WAIT_NOTHING;
}

bool equation_needs_zeros(Checker *checker, const Constraint *constraint) {
    Polynomial difference;
    return constraint->rule == rule_equation &&
           polynomial_of(checker, constraint->operands[0], constraint->operands[1], &difference) &&
           !polynomial_find_quotient(&difference) && forces_zeros(&difference);
}

bool equation_solve(Checker *checker, Type *a, Type *b) {
    Outcome outcome = solve_or_explain(checker, a, b);
    if (outcome == EQUATION_WAITS)
        wait_add(checker, &(Constraint){.rule = rule_equation,
                                        .name = "=",
                                        .span = checker->site,
                                        .operands = {a, b},
                                        .result = checker->unit,
                                        .use = checker->use});
    return outcome != EQUATION_FAILS;
}
