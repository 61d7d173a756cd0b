// The forms that random programs are made of. Testing a new construct takes a row in forms.c.
//
// A form's text is Bagl with holes in braces. S is a pattern (sort.h), and x is one of x, y and z:
//
//   {S}       an expression of that sort       {x}       a name, which often shadows another
//   {:S}      the sort, as an annotation       {+x:S}    from here on, holes may use x
//   {#n}      a size, or for {#M} a shape      {-}       undoes the last {+…}
//   {~}       a small float that is not round
//
// Any other name that a form binds is its own: holes never use it.
#pragma once

#include "base/text.h"

typedef enum {
    // The two levels may round it differently: it sums, differentiates or calls vector math.
    FORM_INEXACT = 1 << 0,
    // The last bit of an operand can change its result by a lot, as in `x < y` or `exp(x)`. Other
    // forms keep their jumps away from likely values with {~}.
    FORM_SENSITIVE = 1 << 1,
    FORM_MAY_FAIL = 1 << 2,
    // It hides a slope from the derivative, so finite differences cannot check it.
    FORM_STOPS_GRADIENT = 1 << 3,
    FORM_LOOP = 1 << 4,
    // A loop of tens of turns. None stands inside another, or programs would take too long.
    FORM_LONG = 1 << 5,
} FormTrait;

typedef struct {
    uint32_t weight;
    unsigned traits;
    const char *sort; // a pattern for its result
    const char *text;
} Form;

extern const Form forms[];
extern const size_t form_count;

// Whether each builtin is in a form that may stand under grad. Names any that is not on stderr.
bool forms_use_every_builtin(void);
