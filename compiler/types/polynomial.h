// Dimensions as polynomials in size variables.
//
// In a type, `2 * ('n + 1) - 'n` is a tree of TYPE_FORMULA nodes, whose variables may get values at
// any time. To compare or show it, it is multiplied out into terms, here `'n + 2`. A quotient that
// does not come out exactly, such as `'n / 2`, is kept whole, as if it were one more variable.
#pragma once

#include "compiler/types/checker.h"

enum { POLYNOMIAL_MAX_TERMS = 24, POLYNOMIAL_MAX_DEGREE = SHAPE_MAX_RANK };

typedef struct {
    int64_t coefficient; // never 0
    uint32_t degree;
    Type *factors[POLYNOMIAL_MAX_DEGREE]; // variables and quotients, in no order
} Term;

typedef struct {
    uint32_t count;
    Term terms[POLYNOMIAL_MAX_TERMS]; // no two have the same factors
} Polynomial;

// Multiplies out `a - b`; `b` may be NULL. False if that passes the limits above, overflows,
// divides by zero or holds the error type.
bool polynomial_of(Checker *checker, Type *a, Type *b, Polynomial *out);
// The term without factors, or 0.
int64_t polynomial_constant(const Polynomial *polynomial);
bool polynomial_is_constant(const Polynomial *polynomial);
// The first factor that is a quotient, or NULL.
Type *polynomial_find_quotient(const Polynomial *polynomial);
// In how many places it has this factor.
uint32_t polynomial_count_factor(const Polynomial *polynomial, const Type *factor);
// The smallest dimension that equals it.
Type *polynomial_to_type(Checker *checker, const Polynomial *polynomial);

// The dimension `a op b`, multiplied out. NULL where polynomial_of would fail.
Type *polynomial_combine(Checker *checker, Operator op, Type *a, Type *b);
// Resolves a dimension. A formula whose value has become known turns into that TYPE_SIZE.
Type *polynomial_resolve(Checker *checker, Type *dimension);
// Int arithmetic as a program does it. False if that fails, or if `op` is not arithmetic.
bool polynomial_fold(Operator op, int64_t x, int64_t y, int64_t *result);
// Whether a part of the dimension did not check.
bool polynomial_has_error(Checker *checker, Type *dimension);
