// The polygamma function of order n is a sum over x, x + 1, x + 2 and so on, in which each point p
// adds -(-1)^n n! / p^(n+1). We add the first points one by one, and take all the rest from an
// asymptotic series, which is exact to the last digit once it starts far enough from zero. For
// example, order 1 at 13.5 is 1/13.5² + 1/14.5² + 1/15.5², plus the series at 16.5.
#include "bytecode/gamma.h"

#include <math.h>
#include <stddef.h>

enum { SERIES_START = 15 };

double gamma_log(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

// The terms of the series that hold Bernoulli numbers, divided by n! / x^n.
static double bernoulli_terms(int order, double x) {
    static const double bernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                       5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
    double total = 0, factor = (order + 1) / (2 * x * x);
    for (size_t i = 0; i < sizeof bernoulli / sizeof *bernoulli; i++) {
        double power = 2 * (double)(i + 1);
        total += bernoulli[i] * factor;
        factor *= (power + order) * (power + order + 1) / ((power + 1) * (power + 2) * x * x);
    }
    return total;
}

static double at_positive(int order, double x) {
    int steps = x < SERIES_START + order ? (int)ceil(SERIES_START + order - x) : 0;
    double far = x + steps, total = 0.5 / far + bernoulli_terms(order, far);
    total = order ? (total + 1.0 / order) * pow(far, -order) : total - log(far);
    while (steps-- > 0) // the smallest terms come first
        total += order ? pow(x + steps, -order - 1) : 1 / (x + steps);
    for (int i = 2; i <= order; i++)
        total *= i;
    return order % 2 ? total : -total;
}

double gamma_poly(int order, double x) {
    if (order < 0 || order > GAMMA_MAX_ORDER || isnan(x) || (x <= 0 && x == floor(x)))
        return NAN;
    if (x > 0)
        return at_positive(order, x);
    // The points below zero mirror those from ceil(x) - x up to -x.
    double sign = order % 2 ? -1 : 1;
    double poles = at_positive(order, x - floor(x)) - sign * at_positive(order, ceil(x) - x);
    return poles + sign * at_positive(order, 1 - x);
}
