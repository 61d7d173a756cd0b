// Linear algebra on tensors in registers. The VM's kernel still does the work, but on the stack,
// since putting its operands on the heap would cost as much again.
#include "native/generate/generator.h"
#include "vm/kernel/kernel.h"

bool generate_small_matrix(Generator *g, const Node *node) {
    Writer *w = g->w;
    if ((node->op != OP_SOLVE && node->op != OP_LOGDET && node->op != OP_CHOLESKY) ||
        !plan_fits_registers(ir_operand(node, 0)) || (node->rank && !plan_fits_registers(node)))
        return false;
    const Node *a = ir_operand(node, 0);
    int64_t order = ir_known_size(a, 0), count = ir_known_count(node);
    Term matrix = write_spill(w, pass_value(g, a, a, NULL));
    Term out = write_slot(w, (size_t)count * sizeof(double));
    if (node->op == OP_SOLVE)
        write_store(w, out, pass_value(g, ir_operand(node, 1), node, NULL));
    Term scratch = write_slot(w, kernel_solve_scratch((size_t)order) * sizeof(double));
    Term is_done = CALL_IMPORT(w, native_factor, term_int(w, node->op), out, matrix,
                               term_int(w, order), term_int(w, count / order), scratch);
    fail_if(g, write_compare(w, LLVMIntEQ, is_done, term_int(w, 0)));
    Term value = write_read(w, out, term_int(w, 0), node->rank ? (unsigned)count : 0);
    bind(node, node->rank ? item_of_lanes(g, node, value) : item_scalar(g, KIND_FLOAT, value));
    return true;
}
