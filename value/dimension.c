// Works out the size variables of a Signature from the lengths that real data has.
#include "value/signature.h"

static bool measure_term(const Signature *term, const int64_t *sizes, int64_t *value) {
    *value = term->value;
    for (uint32_t i = 0; i < term->count; i++) {
        int64_t factor = sizes[term->items[i].value];
        if (factor == SIGNATURE_UNSOLVED || __builtin_mul_overflow(*value, factor, value))
            return false;
    }
    return true;
}

bool signature_measure(const Signature *dimension, const int64_t *sizes, int64_t *length) {
    if (dimension->kind == SIGNATURE_SIZE_VARIABLE)
        return (*length = sizes[dimension->value]) != SIGNATURE_UNSOLVED;
    *length = dimension->kind == SIGNATURE_SIZE ? dimension->value : 0;
    for (uint32_t i = 0; i < dimension->count; i++) {
        int64_t term;
        if (!measure_term(&dimension->items[i], sizes, &term) ||
            __builtin_add_overflow(*length, term, length))
            return false;
    }
    return true;
}

// Sets `unsolved` to the one unsolved variable, if there is one. False if there are several.
static bool find_unsolved(const Signature *node, int64_t *sizes, int64_t **unsolved) {
    if (node->kind == SIGNATURE_SIZE_VARIABLE && sizes[node->value] == SIGNATURE_UNSOLVED) {
        if (*unsolved && *unsolved != &sizes[node->value])
            return false;
        *unsolved = &sizes[node->value];
    }
    for (uint32_t i = 0; i < node->count; i++)
        if (!find_unsolved(&node->items[i], sizes, unsolved))
            return false;
    return true;
}

// Searches by halving, on the assumption that the dimension only rises, or only falls, as the
// variable grows. A value at which it overflows counts as too large.
static bool search(const Signature *dimension, int64_t length, const int64_t *sizes,
                   int64_t *variable, bool rises) {
    for (int64_t low = 0, high = INT64_MAX - 1, found; low <= high;) {
        *variable = low + (high - low) / 2;
        bool measured = signature_measure(dimension, sizes, &found);
        if (measured && found == length)
            return true;
        if (measured && (found < length) == rises)
            low = *variable + 1;
        else
            high = *variable - 1;
    }
    return false;
}

// Whether the dimension equals `length` whatever the variable is, as `0 * 'n` equals 0.
static bool fits_always(const Signature *dimension, int64_t length, const int64_t *sizes,
                        int64_t *variable) {
    int64_t found;
    for (*variable = 0; *variable < 3; ++*variable)
        if (!signature_measure(dimension, sizes, &found) || found != length)
            return false;
    return true;
}

SignatureFit signature_fit(const Signature *dimension, int64_t length, int64_t *sizes) {
    int64_t *variable = NULL, found;
    if (!find_unsolved(dimension, sizes, &variable))
        return SIGNATURE_UNDECIDED;
    if (!variable)
        return signature_measure(dimension, sizes, &found) && found == length ? SIGNATURE_FITS
                                                                              : SIGNATURE_MISFITS;
    if (dimension->kind == SIGNATURE_SIZE_VARIABLE && length >= 0) {
        *variable = length;
        return SIGNATURE_FITS;
    }
    bool always = fits_always(dimension, length, sizes, variable);
    if (!always && (search(dimension, length, sizes, variable, true) ||
                    search(dimension, length, sizes, variable, false)))
        return SIGNATURE_FITS;
    *variable = SIGNATURE_UNSOLVED;
    return always ? SIGNATURE_FITS : SIGNATURE_MISFITS;
}
