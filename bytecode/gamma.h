// The logarithm of the gamma function, and its derivatives.
#pragma once

// The logarithm of |Γ(x)|. Unlike the C library's lgamma, it writes no global variable.
double gamma_log(double x);

enum { GAMMA_MAX_ORDER = 100 };

// The polygamma function, which is derivative number `order + 1` of gamma_log, so order 0 is the
// digamma function. It is NaN at the poles 0, -1, -2, ... and for an order that is out of range.
double gamma_poly(int order, double x);
