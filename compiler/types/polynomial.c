#include "compiler/types/polynomial.h"

#include "bytecode/scalar.h"

// How deep formulas may lie in one another. A product counts for more, as it takes more stack.
enum { MAX_DEPTH = 2000, PRODUCT_DEPTH = 25 };
// Formulas share their parts, so a short one can take any amount of work to multiply out.
enum { MAX_WORK = 100000 };

static bool add_dimension(Checker *checker, Polynomial *sum, Type *dimension, int64_t scale,
                          unsigned depth);

bool polynomial_fold(Operator op, int64_t x, int64_t y, int64_t *result) {
    static const Opcode opcodes[] = {
        [OPERATOR_ADD] = OP_IADD,    [OPERATOR_SUBTRACT] = OP_ISUB, [OPERATOR_MULTIPLY] = OP_IMUL,
        [OPERATOR_DIVIDE] = OP_IDIV, [OPERATOR_MODULO] = OP_IMOD,   [OPERATOR_NEGATE] = OP_INEG,
    };
    return op >= OPERATOR_ADD && op <= OPERATOR_NEGATE &&
           scalar_integer(opcodes[op], x, y, result) == FAULT_NONE;
}

// Takes the divisor's factors out of the term. False if it lacks one of them.
static bool remove_factors(Term *term, const Term *divisor) {
    for (uint32_t i = 0; i < divisor->degree; i++) {
        uint32_t at = 0;
        while (at < term->degree && term->factors[at] != divisor->factors[i])
            at++;
        if (at == term->degree)
            return false;
        for (term->degree--; at < term->degree; at++)
            term->factors[at] = term->factors[at + 1];
    }
    return true;
}

static bool same_factors(Term a, const Term *b) {
    return a.degree == b->degree && remove_factors(&a, b);
}

static bool add_term(Polynomial *sum, Term term, int64_t scale) {
    if (__builtin_mul_overflow(term.coefficient, scale, &term.coefficient))
        return false;
    uint32_t at = 0;
    while (at < sum->count && !same_factors(term, &sum->terms[at]))
        at++;
    if (at == sum->count) {
        if (at == POLYNOMIAL_MAX_TERMS)
            return false;
        sum->terms[sum->count++] = term;
    } else if (__builtin_add_overflow(sum->terms[at].coefficient, term.coefficient,
                                      &sum->terms[at].coefficient)) {
        return false;
    }
    if (sum->terms[at].coefficient == 0)
        for (sum->count--; at < sum->count; at++)
            sum->terms[at] = sum->terms[at + 1];
    return true;
}

static bool add_factor(Polynomial *sum, Type *factor, int64_t scale) {
    return add_term(sum, (Term){1, 1, {factor}}, scale);
}

static bool add_product(Polynomial *sum, const Polynomial *a, const Polynomial *b, int64_t scale) {
    for (uint32_t i = 0; i < a->count; i++) {
        for (uint32_t j = 0; j < b->count; j++) {
            Term term = a->terms[i];
            const Term *other = &b->terms[j];
            if (term.degree + other->degree > POLYNOMIAL_MAX_DEGREE ||
                __builtin_mul_overflow(term.coefficient, other->coefficient, &term.coefficient))
                return false;
            for (uint32_t k = 0; k < other->degree; k++)
                term.factors[term.degree++] = other->factors[k];
            if (!add_term(sum, term, scale))
                return false;
        }
    }
    return true;
}

// Divides every term by one term. False if one of them leaves a remainder.
static bool divide_exactly(Polynomial *dividend, const Term *divisor) {
    for (uint32_t i = 0; i < dividend->count; i++) {
        Term *term = &dividend->terms[i];
        int64_t rest;
        if (!polynomial_fold(OPERATOR_MODULO, term->coefficient, divisor->coefficient, &rest) ||
            rest ||
            !polynomial_fold(OPERATOR_DIVIDE, term->coefficient, divisor->coefficient,
                             &term->coefficient) ||
            !remove_factors(term, divisor))
            return false;
    }
    return true;
}

// `formula` is `a / b` or `a % b`.
static bool add_quotient(Polynomial *sum, Type *formula, Polynomial *a, const Polynomial *b,
                         int64_t scale) {
    Term value = {0};
    if (b->count == 0)
        return false;
    if (polynomial_is_constant(a) && polynomial_is_constant(b))
        return polynomial_fold(formula->op, polynomial_constant(a), polynomial_constant(b),
                               &value.coefficient) &&
               add_term(sum, value, scale);
    if (b->count > 1 || !divide_exactly(a, &b->terms[0]))
        return add_factor(sum, formula, scale);
    for (uint32_t i = 0; formula->op == OPERATOR_DIVIDE && i < a->count; i++)
        if (!add_term(sum, a->terms[i], scale))
            return false;
    return true;
}

// Apart from add_dimension, so that a long sum does not have these polynomials on the stack.
__attribute__((noinline)) static bool add_compound(Checker *checker, Polynomial *sum, Type *formula,
                                                   int64_t scale, unsigned depth) {
    Polynomial a, b;
    a.count = b.count = 0;
    if (!add_dimension(checker, &a, formula->items[0], 1, depth) ||
        !add_dimension(checker, &b, formula->items[1], 1, depth) ||
        !context_spend(checker->context, (int64_t)COST_COPY * a.count * b.count))
        return false;
    return formula->op == OPERATOR_MULTIPLY ? add_product(sum, &a, &b, scale)
                                            : add_quotient(sum, formula, &a, &b, scale);
}

// Adds `scale` times the dimension to the sum. `scale` is 1 or -1.
static bool add_dimension(Checker *checker, Polynomial *sum, Type *dimension, int64_t scale,
                          unsigned depth) {
    dimension = type_as_used(dimension);
    if (depth > MAX_DEPTH || checker->context->work < checker->formula_stop ||
        !context_spend(checker->context, COST_VISIT + sum->count))
        return false;
    if (dimension->kind == TYPE_SIZE)
        return add_term(sum, (Term){.coefficient = dimension->size}, scale);
    if (dimension->kind != TYPE_FORMULA)
        return dimension->kind == TYPE_VARIABLE && add_factor(sum, dimension, scale);
    if (dimension->op != OPERATOR_ADD && dimension->op != OPERATOR_SUBTRACT)
        return add_compound(checker, sum, dimension, scale, depth + PRODUCT_DEPTH);
    return add_dimension(checker, sum, dimension->items[0], scale, depth + 1) &&
           add_dimension(checker, sum, dimension->items[1],
                         dimension->op == OPERATOR_ADD ? scale : -scale, depth + 1);
}

bool polynomial_of(Checker *checker, Type *a, Type *b, Polynomial *out) {
    out->count = 0;
    checker->formula_stop = checker->context->work - MAX_WORK;
    return add_dimension(checker, out, a, 1, 0) && (!b || add_dimension(checker, out, b, -1, 0));
}

int64_t polynomial_constant(const Polynomial *polynomial) {
    for (uint32_t i = 0; i < polynomial->count; i++)
        if (polynomial->terms[i].degree == 0)
            return polynomial->terms[i].coefficient;
    return 0;
}

bool polynomial_is_constant(const Polynomial *polynomial) {
    return polynomial->count == (polynomial_constant(polynomial) != 0);
}

Type *polynomial_find_quotient(const Polynomial *polynomial) {
    for (const Term *term = polynomial->terms; term < polynomial->terms + polynomial->count; term++)
        for (uint32_t i = 0; i < term->degree; i++)
            if (term->factors[i]->kind == TYPE_FORMULA)
                return term->factors[i];
    return NULL;
}

uint32_t polynomial_count_factor(const Polynomial *polynomial, const Type *factor) {
    uint32_t count = 0;
    for (const Term *term = polynomial->terms; term < polynomial->terms + polynomial->count; term++)
        for (uint32_t i = 0; i < term->degree; i++)
            count += term->factors[i] == factor;
    return count;
}

// Gives `b` if `a` is NULL.
static Type *join(Checker *checker, Operator op, Type *a, Type *b) {
    if (!a)
        return b;
    Type *formula = type_compound(checker, TYPE_FORMULA, (Type *[]){a, b}, 2);
    if (formula->kind == TYPE_FORMULA)
        formula->op = op;
    return formula;
}

Type *polynomial_to_type(Checker *checker, const Polynomial *polynomial) {
    Type *sum = NULL;
    for (const Term *term = polynomial->terms; term < polynomial->terms + polynomial->count;
         term++) {
        Type *product =
            term->coefficient == 1 && term->degree ? NULL : type_size(checker, term->coefficient);
        for (uint32_t i = 0; i < term->degree; i++)
            product = join(checker, OPERATOR_MULTIPLY, product, term->factors[i]);
        sum = join(checker, OPERATOR_ADD, sum, product);
        context_spend(checker->context, (int64_t)COST_VISIT * (term->degree + 1));
    }
    return sum ? sum : type_size(checker, 0);
}

Type *polynomial_combine(Checker *checker, Operator op, Type *a, Type *b) {
    Polynomial polynomial;
    return polynomial_of(checker, join(checker, op, a, b), NULL, &polynomial)
               ? polynomial_to_type(checker, &polynomial)
               : NULL;
}

Type *polynomial_resolve(Checker *checker, Type *dimension) {
    Polynomial polynomial;
    dimension = type_resolve(dimension);
    if (dimension->kind == TYPE_FORMULA && polynomial_of(checker, dimension, NULL, &polynomial) &&
        polynomial_is_constant(&polynomial))
        return dimension->link = type_size(checker, polynomial_constant(&polynomial));
    return dimension;
}

bool polynomial_has_error(Checker *checker, Type *dimension) {
    type_walk(checker, dimension, 0, 0);
    LIST_EACH (part, checker->walked)
        if ((*part)->kind == TYPE_ERROR)
            return true;
    return false;
}
