// Other ways to write an i32 sum or product: collected, multiplied out, factored, or with its
// quotients and remainders traded for each other. All are identities modulo 2^32.
#include "uir/simplify/sum.h"

enum { MAX_FACTORS = 16, MAX_NESTING = 4, MAX_CROSS_TERMS = 36 };

// In order of id.
typedef struct {
    Node *nodes[MAX_FACTORS];
    uint32_t count;
} Factors;

static bool is_product(const Node *node) {
    return node->op == UOP_MUL && !has_constant(node, UOP_MUL);
}

// Adds the node as at most `room` factors.
static void add_factors(Factors *factors, Node *node, uint32_t room) {
    if (is_product(node) && room >= 2) {
        uint32_t before = factors->count;
        add_factors(factors, node->sources[0], room - 1);
        add_factors(factors, node->sources[1], room - (factors->count - before));
    } else {
        factors->nodes[factors->count++] = node;
        sort_last(factors->nodes, factors->count);
    }
}

static Factors factors_of(Node *node) {
    Factors factors = {0};
    add_factors(&factors, node, MAX_FACTORS);
    return factors;
}

// Powers are made by squaring.
static Node *multiply(Simplifier *s, const Factors *factors) {
    Factors root = {0};
    Node *product = uir_integer(s, 1);
    for (uint32_t i = 0; i < factors->count; i++)
        if (i + 1 < factors->count && factors->nodes[i] == factors->nodes[i + 1])
            root.nodes[root.count++] = factors->nodes[i++];
        else
            product = uir_binary(s, UOP_MUL, product, factors->nodes[i]);
    if (!root.count)
        return product;
    Node *half = multiply(s, &root);
    return uir_binary(s, UOP_MUL, product, uir_binary(s, UOP_MUL, half, half));
}

static void add_product(Simplifier *s, Sum *sum, const Sum *a, const Sum *b, int64_t coefficient) {
    Sum product = {0};
    uir_sum_add_all(&product, a, b->constant);
    uir_sum_add_all(&product, b, a->constant);
    product.constant = (int32_t)(uint32_t)(a->constant * b->constant);
    for (const Term *x = a->terms; x < a->terms + a->count; x++)
        for (const Term *y = b->terms; y < b->terms + b->count; y++) {
            Factors factors = {0};
            add_factors(&factors, x->node, MAX_FACTORS / 2);
            add_factors(&factors, y->node, MAX_FACTORS / 2);
            uir_sum_add(&product, multiply(s, &factors), x->coefficient * y->coefficient);
        }
    uir_sum_add_all(sum, &product, coefficient);
}

static Sum multiply_out(Simplifier *s, Node *node, uint32_t nesting) {
    Sum linear = uir_sum_of(s, node, SUM_MAX_EXPANSIONS), sum = {.constant = linear.constant};
    for (const Term *term = linear.terms; term < linear.terms + linear.count; term++) {
        if (is_product(term->node) && nesting && !must_stop(s)) {
            Sum a = multiply_out(s, term->node->sources[0], nesting - 1);
            Sum b = multiply_out(s, term->node->sources[1], nesting - 1);
            if (a.count * b.count <= MAX_CROSS_TERMS) {
                add_product(s, &sum, &a, &b, term->coefficient);
                continue;
            }
        }
        uir_sum_add(&sum, term->node, term->coefficient);
    }
    return sum;
}

// False if it is not among them.
static bool remove_factor(Factors *factors, const Node *factor) {
    for (uint32_t i = 0; i < factors->count; i++)
        if (factors->nodes[i] == factor) {
            factors->count--;
            memmove(&factors->nodes[i], &factors->nodes[i + 1],
                    (factors->count - i) * sizeof(Node *));
            return true;
        }
    return false;
}

// The factor of the most terms, or NULL if no two share one.
static Node *commonest_factor(Simplifier *s, const Sum *sum) {
    Node *all[SUM_MAX_TERMS * MAX_FACTORS], *best = NULL;
    uint32_t count = 0, most = 1;
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        Factors factors = factors_of(term->node);
        for (uint32_t i = 0; i < factors.count; i++)
            if (!i || factors.nodes[i] != factors.nodes[i - 1]) {
                all[count++] = factors.nodes[i];
                sort_last(all, count);
                s->steps_left -= 1 + count / 16;
            }
    }
    for (uint32_t i = 1, run = 1; i < count; i++) {
        run = all[i] == all[i - 1] ? run + 1 : 1;
        if (run > most) {
            most = run;
            best = all[i];
        }
    }
    return best;
}

// Horner's rule, on the commonest factor first.
static Node *emit_factored(Simplifier *s, const Sum *sum, uint32_t depth) {
    Node *factor = sum->overflowed || !depth || must_stop(s) ? NULL : commonest_factor(s, sum);
    if (!factor)
        return uir_sum_emit(s, sum);
    Sum inside = {0}, outside = {.constant = sum->constant};
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        Factors factors = factors_of(term->node);
        if (remove_factor(&factors, factor))
            uir_sum_add(&inside, multiply(s, &factors), term->coefficient);
        else
            uir_sum_add(&outside, term->node, term->coefficient);
    }
    // Neither has more terms than `sum`, so neither overflowed.
    Node *product = uir_binary(s, UOP_MUL, factor, emit_factored(s, &inside, depth - 1));
    return uir_binary(s, UOP_ADD, product, emit_factored(s, &outside, depth - 1));
}

// For a term that is a multiple of `base div modulus`, tries (base - base mod modulus) / modulus.
static bool try_remainder(Simplifier *s, Sum *sum, Term term, Node *base, int64_t modulus) {
    if (term.coefficient % modulus)
        return false;
    Sum traded = *sum, whole = uir_sum_without_remainders(s, base);
    uir_sum_add(&traded, term.node, -term.coefficient);
    uir_sum_add_all(&traded, &whole, term.coefficient / modulus);
    uir_sum_add(&traded, uir_with_integer(s, UOP_MOD, base, modulus), -term.coefficient / modulus);
    if (uir_sum_cost(&traded) >= uir_sum_cost(sum))
        return false;
    *sum = traded;
    return true;
}

static int64_t divisor_of(const Node *node) {
    return has_constant(node, UOP_DIV) ? integer_of(node->sources[1]) : 0;
}

// x div ab is also a quotient of x div a, if that is another term.
static bool trade_quotient(Simplifier *s, Sum *sum, Term term) {
    int64_t divisor = divisor_of(term.node);
    if (divisor <= 1)
        return false;
    Node *dividend = term.node->sources[0];
    for (uint32_t i = 0; i < sum->count; i++) {
        Node *other = sum->terms[i].node;
        int64_t part = divisor_of(other);
        if (part > 1 && part < divisor && divisor % part == 0 && other->sources[0] == dividend &&
            try_remainder(s, sum, term, other, divisor / part))
            return true;
    }
    return try_remainder(s, sum, term, dividend, divisor);
}

static void propose_traded(Simplifier *s, Sum *sum) {
    uir_propose(s, uir_sum_emit(s, sum));
    for (uint32_t at = sum->count; at && !must_stop(s);)
        if (trade_quotient(s, sum, sum->terms[--at])) {
            uir_propose(s, uir_sum_emit(s, sum));
            at = sum->count;
        }
}

void uir_propose_sums(Simplifier *s, Node *node) {
    if (!is_i32(node) || (node->op != UOP_ADD && node->op != UOP_MUL && node->op != UOP_XOR))
        return;
    // Opening less leaves more of what other nodes may share.
    static const uint32_t limits[] = {2, 3, 5, SUM_MAX_EXPANSIONS};
    Sum sum;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        sum = uir_sum_of(s, node, limits[i]);
        uir_propose(s, uir_sum_emit(s, &sum));
    }
    uir_propose(s, emit_factored(s, &sum, MAX_FACTORS));
    sum = multiply_out(s, node, MAX_NESTING);
    uir_propose(s, emit_factored(s, &sum, MAX_FACTORS));
    sum = uir_sum_without_remainders(s, node);
    propose_traded(s, &sum);
}
