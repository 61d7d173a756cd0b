// Finds an operation's rule, and applies it. The rules themselves are in operations.def and rules/.
#include "bytecode/derivative.h"

#include <assert.h>

#include "bytecode/rules/rules.h"

const DerivativeRule derivative_of_flat = {.form = DERIVATIVE_FLAT};

static const DerivativeRule *const tensor_rules[OPCODE_COUNT] = {
#define TENSOR(name, format, pops, result, trait, shape, rule, kernel) \
    [OP_##name] = &derivative_of_##rule,
#include "bytecode/operations.def"
};

DerivativeForm derivative_form(Opcode op) {
    if (tensor_rules[op])
        return tensor_rules[op]->form;
    return derivative_elementwise_traits(op, 0) ? DERIVATIVE_ELEMENTWISE : DERIVATIVE_FLAT;
}

bool derivative_flows(Opcode op, uint32_t operand) {
    if (tensor_rules[op])
        return operand < tensor_rules[op]->flows;
    return derivative_elementwise_traits(op, operand);
}

unsigned derivative_traits(Opcode op, uint32_t operand) {
    if (!derivative_flows(op, operand))
        return 0;
    return tensor_rules[op] ? tensor_rules[op]->traits : derivative_elementwise_traits(op, operand);
}

Term derivative_fill(Algebra *algebra, Term element, Term like) {
    return algebra->rank(like) == 0 ? element : rule_with_sizes(algebra, OP_FILL, element, like);
}

Term derivative_scale(Algebra *algebra, const DerivativeStep *step, uint32_t operand, Term term) {
    Term x = step->operands[0], y = step->operands[step->count - 1], r = step->result, g = term;
    switch ((int)step->op) {
#define F(name, p, q) rule_binary(algebra, OP_##name, p, q)
#define G(name, p) rule_unary(algebra, OP_##name, 0, p)
#define K(number) algebra->real(algebra, number)
#define NONE NULL
#define ELEMENTWISE(name, pops, cost, value, fails, fault, for_x, for_y) \
    case OP_##name:                                                      \
        if (operand == 0)                                                \
            return for_x;                                                \
        return for_y;
#include "bytecode/operations.def"
    default: return NULL;
    }
}

// A float beside a tensor was used at every element, and so gains their sum.
static Term elementwise_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term each = derivative_scale(a, step, operand, g);
    bool was_repeated = a->rank(step->operands[operand]) == 0 && a->rank(each) > 0;
    return was_repeated ? rule_unary(a, OP_SUM, AXIS_ALL, each) : each;
}

Term derivative_accumulate(Algebra *algebra, const DerivativeStep *step, uint32_t operand,
                           Term gradient, Term total) {
    assert(derivative_flows(step->op, operand));
    const DerivativeRule *rule = tensor_rules[step->op];
    if (rule && rule->add) {
        if (!total)
            total = derivative_fill(algebra, algebra->real(algebra, 0), step->operands[0]);
        return rule->add(algebra, step, gradient, total);
    }
    Term gained = (rule ? rule->gain : elementwise_gain)(algebra, step, operand, gradient);
    return total ? rule_binary(algebra, OP_TADD, total, gained) : gained;
}
