// Reductions of a tensor in registers, for which a call of the VM's kernel would cost more than the
// work. Each follows its kernel in vm/kernel/.
#include <math.h>

#include "native/generate/generator.h"

// The maximum, or 0 if that is infinite.
static Term find_shift(Generator *g, Term x) {
    Writer *w = g->w;
    Term most = fold_lanes(g, OP_MMAXIMUM, x, 0), size = formula_value(w, OP_MABS, most, most);
    return write_select(w, write_compare_reals(w, LLVMRealOEQ, size, term_real(w, INFINITY)),
                        term_real(w, 0), most);
}

static Term shifted_powers(Writer *w, Term x, Term shift) {
    x = write_binary(w, LLVMFSub, x, shift);
    return formula_value(w, OP_MEXP, x, x);
}

static Term softmax(Generator *g, Term x) {
    Term powers = shifted_powers(g->w, x, find_shift(g, x));
    return write_binary(g->w, LLVMFDiv, powers, fold_lanes(g, OP_TADD, powers, 0));
}

static Term is_between(Writer *w, double low, Term x, double high) {
    return write_binary(w, LLVMAnd, write_compare_reals(w, LLVMRealOGE, x, term_real(w, low)),
                        write_compare_reals(w, LLVMRealOLT, x, term_real(w, high)));
}

// A total just above 1 has lost the digits of its small terms, which shows if the result is near 0.
static Term logsumexp(Generator *g, Term x) {
    Writer *w = g->w;
    Term shift = find_shift(g, x), powers = shifted_powers(w, x, shift);
    Term total = fold_lanes(g, OP_TADD, powers, 0), usual = CALL_IMPORT(w, log, total);
    Detour detour = detour_begin(
        w, write_binary(w, LLVMAnd, is_between(w, -1, shift, 1), is_between(w, 1, total, 1.25)));
    Term others = write_select(w, write_compare_reals(w, LLVMRealOEQ, powers, term_real(w, 1)),
                               term_real(w, 0), powers);
    Term careful = CALL_IMPORT(w, log1p, fold_lanes(g, OP_TADD, others, 0));
    return write_binary(w, LLVMFAdd, shift, detour_end(w, detour, usual, careful));
}

// The kernel is left the cases in which a square may have overflowed or vanished.
static Term norm(Generator *g, Term x) {
    Writer *w = g->w;
    Term squares = fold_lanes(g, OP_TADD, write_binary(w, LLVMFMul, x, x), 0);
    Term usual = formula_value(w, OP_MSQRT, squares, squares);
    Detour detour = detour_begin(w, write_not(w, is_between(w, 1e-200, squares, 1e200)));
    Term slot = write_slot(w, term_width(x) * sizeof(double));
    write_store(w, slot, x);
    return detour_end(w, detour, usual,
                      CALL_IMPORT(w, kernel_norm, slot, term_int(w, term_width(x))));
}

// The first lane that holds the extreme. If there is a NaN, that is the extreme, and equals
// nothing.
static Term find_extreme(Generator *g, Opcode op, Term x) {
    Writer *w = g->w;
    Term wins =
        write_binary(w, LLVMOr, write_compare_reals(w, LLVMRealOEQ, x, fold_lanes(g, op, x, 0)),
                     write_compare_reals(w, LLVMRealUNO, x, x));
    return write_first_lane(w, wins);
}

bool generate_small_reduction(Generator *g, const Node *node) {
    const Node *operand = ir_operand(node, 0);
    if (node->op == OP_SUM || node->op == OP_MEAN || node->op == OP_MAX || node->op == OP_MIN)
        return false;
    Term x = pass_value(g, operand, operand, NULL);
    if (node->op == OP_SOFTMAX)
        bind(node, item_of_lanes(g, operand, softmax(g, x)));
    else if (node->op == OP_ARGMAX || node->op == OP_ARGMIN)
        bind(node,
             item_scalar(g, KIND_INT,
                         find_extreme(g, node->op == OP_ARGMAX ? OP_MMAXIMUM : OP_MMINIMUM, x)));
    else
        bind(node, item_scalar(g, KIND_FLOAT, node->op == OP_NORM ? norm(g, x) : logsumexp(g, x)));
    return true;
}
