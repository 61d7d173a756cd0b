#include "uir/simplify/sum.h"

enum { COLLECTED_TERMS = 4, COLLECTED_EXPANSIONS = 32 };

static int64_t wrap(int64_t value) {
    return (int32_t)(uint32_t)value;
}

void uir_sum_add(Sum *sum, Node *node, int64_t coefficient) {
    coefficient = wrap(coefficient);
    if (is_constant(node) || !coefficient) {
        sum->constant = wrap(sum->constant + coefficient * integer_of(node));
        return;
    }
    Term *end = sum->terms + sum->count, *term = end;
    while (term > sum->terms && term[-1].node->id >= node->id)
        term--;
    if (term < end && term->node == node) {
        term->coefficient = wrap(term->coefficient + coefficient);
        if (!term->coefficient) {
            memmove(term, term + 1, (size_t)(end - term - 1) * sizeof *term);
            sum->count--;
        }
    } else if (sum->count == SUM_MAX_TERMS) {
        sum->overflowed = true;
    } else {
        memmove(term + 1, term, (size_t)(end - term) * sizeof *term);
        *term = (Term){node, coefficient};
        sum->count++;
    }
}

void uir_sum_add_all(Sum *sum, const Sum *other, int64_t coefficient) {
    sum->overflowed |= other->overflowed;
    sum->constant = wrap(sum->constant + other->constant * wrap(coefficient));
    for (uint32_t i = 0; i < other->count; i++)
        uir_sum_add(sum, other->terms[i].node, other->terms[i].coefficient * wrap(coefficient));
}

static bool open_remainder(Simplifier *s, Sum *sum, Term term) {
    Node *node = term.node;
    // (x mod ab) div a is (x div a) mod b.
    if (has_constant(node, UOP_DIV) && has_constant(node->sources[0], UOP_MOD)) {
        int64_t a = integer_of(node->sources[1]), ab = integer_of(node->sources[0]->sources[1]);
        if (a <= 0 || ab <= 0 || ab % a)
            return false;
        Node *x = node->sources[0]->sources[0];
        uir_sum_add(sum, uir_with_integer(s, UOP_DIV, x, a), term.coefficient);
        uir_sum_add(sum, uir_with_integer(s, UOP_DIV, x, ab), -term.coefficient * (ab / a));
        return true;
    }
    if (!has_constant(node, UOP_MOD) || !integer_of(node->sources[1]))
        return false;
    uir_sum_add(sum, node->sources[0], term.coefficient);
    uir_sum_add(sum, uir_binary(s, UOP_DIV, node->sources[0], node->sources[1]),
                -term.coefficient * integer_of(node->sources[1]));
    return true;
}

// Adds the term's parts to the sum. False if it has none.
static bool open_linear(Sum *sum, Term term) {
    Node *const *sources = term.node->sources;
    if (term.node->op == UOP_ADD) {
        uir_sum_add(sum, sources[0], term.coefficient);
        uir_sum_add(sum, sources[1], term.coefficient);
    } else if (has_constant(term.node, UOP_MUL)) {
        uir_sum_add(sum, sources[0], term.coefficient * integer_of(sources[1]));
    } else if (has_constant(term.node, UOP_XOR) && integer_of(sources[1]) == -1) {
        uir_sum_add(sum, sources[0], -term.coefficient);
        uir_sum_add(sum, sources[1], term.coefficient);
    } else {
        return false;
    }
    return true;
}

// The newest term goes first, so that a node shared by several others is opened only once.
static Sum expand(Simplifier *s, Node *node, uint32_t limit, bool remainders) {
    Sum sum = {0};
    uir_sum_add(&sum, node, 1);
    for (uint32_t at = sum.count; at && limit && sum.count + 2 <= SUM_MAX_TERMS;) {
        Term term = sum.terms[--at];
        s->steps_left--;
        if (open_linear(&sum, term) || (remainders && open_remainder(s, &sum, term))) {
            uir_sum_add(&sum, term.node, -term.coefficient);
            at = sum.count;
            limit--;
        }
    }
    return sum;
}

Sum uir_sum_of(Simplifier *s, Node *node, uint32_t limit) {
    return expand(s, node, limit, false);
}

Sum uir_sum_without_remainders(Simplifier *s, Node *node) {
    return expand(s, node, SUM_MAX_EXPANSIONS, true);
}

static bool starts_group(const Sum *sum, uint32_t position) {
    for (uint32_t i = 0; i < position; i++)
        if (sum->terms[i].coefficient == sum->terms[position].coefficient)
            return false;
    return true;
}

uint32_t uir_sum_cost(const Sum *sum) {
    if (sum->overflowed)
        return UINT32_MAX;
    uint32_t cost = sum->count ? sum->count - 1 + (sum->constant != 0) : 0;
    for (uint32_t i = 0; i < sum->count; i++)
        cost += sum->terms[i].coefficient != 1 && starts_group(sum, i);
    return cost;
}

static Node *plus(Simplifier *s, Node *total, Node *node) {
    return total ? uir_binary(s, UOP_ADD, total, node) : node;
}

// Terms with one coefficient share a multiplication.
Node *uir_sum_emit(Simplifier *s, const Sum *sum) {
    if (sum->overflowed)
        return NULL;
    Node *total = NULL;
    int64_t constant = sum->constant;
    for (uint32_t i = 0; i < sum->count; i++) {
        if (!starts_group(sum, i))
            continue;
        int64_t coefficient = sum->terms[i].coefficient;
        Node *group = sum->terms[i].node;
        for (uint32_t j = i + 1; j < sum->count; j++)
            if (sum->terms[j].coefficient == coefficient)
                group = plus(s, group, sum->terms[j].node);
        // -x - 1 is one xor.
        bool complement = coefficient == -1 && constant == -1;
        constant += complement;
        group = uir_with_integer(s, complement ? UOP_XOR : UOP_MUL, group, coefficient);
        total = plus(s, total, group);
    }
    return plus(s, total, uir_integer(s, constant));
}

Bounds uir_sum_bounds(const Sum *sum) {
    const double largest = 0x1p46; // so that a double adds them all exactly
    const Bounds unknown = {-INFINITY, INFINITY};
    Bounds bounds = {sum->constant, sum->constant};
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        double a = facts_of(term->node)->low * term->coefficient;
        double b = facts_of(term->node)->high * term->coefficient;
        if (fabs(a) > largest || fabs(b) > largest)
            return unknown;
        bounds.low += fmin(a, b);
        bounds.high += fmax(a, b);
    }
    return sum->overflowed ? unknown : bounds;
}

Node *uir_collect(Simplifier *s, Node *node) {
    if (!is_i32(node) || (node->op != UOP_ADD && node->op != UOP_MUL))
        return node;
    Sum sum = uir_sum_of(s, node, COLLECTED_EXPANSIONS);
    return sum.count <= COLLECTED_TERMS ? uir_sum_emit(s, &sum) : node;
}
