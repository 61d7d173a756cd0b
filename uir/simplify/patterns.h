// Rules as data. rules.c lists them, and patterns.c reads and applies them.
//
// A rule is `pattern -> replacement` in prefix form. The op `i32`, `f32` or `bool` is a cast to
// that dtype. Commutative operands match in either order. A variable's letter says what it matches:
//
//     a b c d   anything      p q r   a bool      k l m   a constant
//     x y z     an i32        f g h   an f32
#pragma once

#include "uir/simplify/simplifier.h"

typedef struct {
    Node *nodes['z' - 'a' + 1];
} Match;

static inline Node *bound(const Match *match, char variable) {
    return match->nodes[variable - 'a'];
}

typedef struct {
    const char *text;
    bool (*guard)(const Match *); // NULL if the rule always holds
} RuleText;

// Each ends with a NULL text. A reduction's replacement has at most one operation once its
// constants are folded.
extern const RuleText uir_reduction_rules[], uir_alternative_rules[];
