// Operations on ints, floats and bools. Each works on one value or on a vector of lanes.
#include "bytecode/scalar.h"

#include "native/generate/generator.h"

void check_index(Generator *g, Term index, Term size) {
    fail_if(g, write_compare(g->w, LLVMIntUGE, index, size));
}

void check_slice(Generator *g, Term start, Term length, Term size) {
    Writer *w = g->w;
    Term room = write_binary(w, LLVMSub, size, start);
    fail_if(g, write_binary(w, LLVMOr, write_compare(w, LLVMIntUGT, start, size),
                            write_compare(w, LLVMIntUGT, length, room)));
}

// IADD, ISUB or IMUL.
static Term checked_arithmetic(Generator *g, Opcode op, Term x, Term y) {
    Writer *w = g->w;
    int64_t known_x, known_y, value;
    if (term_is_known(x, &known_x) && term_is_known(y, &known_y) &&
        !scalar_integer(op, known_x, known_y, &value))
        return term_int(w, value);
    const char *name = op == OP_IADD   ? "llvm.sadd.with.overflow"
                       : op == OP_ISUB ? "llvm.ssub.with.overflow"
                                       : "llvm.smul.with.overflow";
    Term pair = write_intrinsic(w, name, x, y);
    fail_if(g, LLVMBuildExtractValue(w->builder, pair, 1, ""));
    return LLVMBuildExtractValue(w->builder, pair, 0, "");
}

Term check_shape(Generator *g, const Term *sizes, uint32_t rank) {
    Writer *w = g->w;
    Term zero = term_int(w, 0), one = term_int(w, 1), count = one, nonzero_count = one;
    for (uint32_t axis = 0; axis < rank; axis++) {
        fail_if(g, write_compare(w, LLVMIntSLT, sizes[axis], zero));
        Term factor =
            write_select(w, write_compare(w, LLVMIntEQ, sizes[axis], zero), one, sizes[axis]);
        nonzero_count = axis ? checked_arithmetic(g, OP_IMUL, nonzero_count, factor) : factor;
        count = write_times(w, count, sizes[axis]);
    }
    return count;
}

static Term arithmetic(Generator *g, Opcode op, Term x, Term y) {
    if (ir_has_effect(g->node))
        return checked_arithmetic(g, op, x, y);
    return write_binary(g->w, op == OP_IADD ? LLVMAdd : op == OP_ISUB ? LLVMSub : LLVMMul, x, y);
}

// The processor traps on a divisor of 0, and on the least int over -1. So it is never given either,
// even in a lane that is not active.
static Term divide(Generator *g, Opcode op, Term x, Term y) {
    Writer *w = g->w;
    const Node *dividend = ir_operand(g->node, 0), *divisor = ir_operand(g->node, 1);
    LLVMOpcode signed_op = op == OP_IDIV ? LLVMSDiv : LLVMSRem;
    int64_t known;
    if (term_is_known(y, &known) && known != 0 && known != -1) {
        bool is_natural = known > 0 && dividend->kind == KIND_INT && ir_bounds(dividend).low >= 0;
        return write_binary(w, !is_natural ? signed_op : op == OP_IDIV ? LLVMUDiv : LLVMURem, x, y);
    }
    if (!g->mask && divisor->kind == KIND_INT && ir_bounds(divisor).low > 0)
        return write_binary(w, signed_op, x, y);
    Term is_zero = write_compare(w, LLVMIntEQ, y, term_int(w, 0));
    Term overflows = write_binary(w, LLVMAnd, write_compare(w, LLVMIntEQ, y, term_int(w, -1)),
                                  write_compare(w, LLVMIntEQ, x, term_int(w, INT64_MIN)));
    Term traps = write_binary(w, LLVMOr, is_zero, overflows);
    fail_if(g, op == OP_IDIV ? traps : is_zero);
    return write_binary(w, signed_op, x, write_select(w, traps, term_int(w, 1), y));
}

static Term truncate_float(Generator *g, Term x) {
    Writer *w = g->w;
    Term is_outside =
        write_binary(w, LLVMOr, write_compare_reals(w, LLVMRealULT, x, term_real(w, -0x1p63)),
                     write_compare_reals(w, LLVMRealUGE, x, term_real(w, 0x1p63)));
    fail_if(g, is_outside);
    if (g->mask)
        x = write_select(w, is_outside, term_real(w, 0), x);
    return write_cast(w, LLVMFPToSI, x, w->integer);
}

static Term compare(Generator *g, Opcode op, Kind kind) {
    static const struct {
        LLVMIntPredicate ints;
        LLVMRealPredicate reals;
    } tests[OPCODE_COUNT] = {
        [OP_IEQ] = {LLVMIntEQ, LLVMRealOEQ},  [OP_INEQ] = {LLVMIntNE, LLVMRealUNE},
        [OP_ILT] = {LLVMIntSLT, LLVMRealOLT}, [OP_FLT] = {LLVMIntSLT, LLVMRealOLT},
        [OP_IGT] = {LLVMIntSGT, LLVMRealOGT}, [OP_FGT] = {LLVMIntSGT, LLVMRealOGT},
        [OP_ILE] = {LLVMIntSLE, LLVMRealOLE}, [OP_FLE] = {LLVMIntSLE, LLVMRealOLE},
        [OP_IGE] = {LLVMIntSGE, LLVMRealOGE}, [OP_FGE] = {LLVMIntSGE, LLVMRealOGE},
    };
    Term x = operand_term(g, 0, kind), y = operand_term(g, 1, kind);
    return kind == KIND_FLOAT ? write_compare_reals(g->w, tests[op].reals, x, y)
                              : write_compare(g->w, tests[op].ints, x, y);
}

// The kind of what is compared, or KIND_ANY if the VM must look at the values.
static Kind compared_kind(Generator *g) {
    Kind first = operand_item(g, 0)->kind;
    return first != KIND_ANY ? first : operand_item(g, 1)->kind;
}

static Term integer_operation(Generator *g, Opcode op, Term x) {
    Writer *w = g->w;
    Term zero = term_int(w, 0), y = g->node->operands.count > 1 ? operand_term(g, 1, KIND_INT) : x;
    switch ((int)op) {
    case OP_IDIV:
    case OP_IMOD: return divide(g, op, x, y);
    case OP_INEG: return arithmetic(g, OP_ISUB, zero, x);
    case OP_IABS:
        return write_select(w, write_compare(w, LLVMIntSLT, x, zero),
                            arithmetic(g, OP_ISUB, zero, x), x);
    case OP_IMAX: return write_select(w, write_compare(w, LLVMIntSGT, x, y), x, y);
    case OP_IMIN: return write_select(w, write_compare(w, LLVMIntSLT, x, y), x, y);
    case OP_REQUIRE_STEPS: fail_if(g, write_compare(w, LLVMIntSLE, x, zero)); return x;
    case OP_CHECK_INDEX:
        if (!g->node->is_safe)
            check_index(g, x, y);
        return x;
    case OP_CHECK_SLICE:
        if (!g->node->is_safe)
            check_slice(g, x, y, operand_term(g, 2, KIND_INT));
        return x;
    default: return arithmetic(g, op, x, y);
    }
}

// The value in lane 0 of an int that is the same in every lane or rises in even steps; else NULL.
static Term first_lane(const Item *item) {
    return item->first || item->form != FORM_SCALAR || term_width(item->term) ? item->first
                                                                              : item->term;
}

// A subscript such as `2 * i + 1` rises in even steps, so its elements can be read together.
static void follow_steps(Generator *g, Opcode op, Item *result) {
    const Item *x = operand_item(g, 0), *y = operand_item(g, g->node->operands.count > 1);
    if (op == OP_CHECK_INDEX || op == OP_CHECK_SLICE) {
        result->first = x->first;
        result->step = x->step;
        return;
    }
    if (!first_lane(x) || !first_lane(y) || (op != OP_IADD && op != OP_ISUB && op != OP_IMUL))
        return;
    int64_t other_step = y->step, step = x->step;
    if (op == OP_IMUL &&
        !term_is_known(x->first ? y->term : x->term, x->first ? &other_step : &step))
        return;
    if (!scalar_integer(op, step, other_step, &result->step))
        result->first = write_binary(g->w,
                                     op == OP_IADD   ? LLVMAdd
                                     : op == OP_ISUB ? LLVMSub
                                                     : LLVMMul,
                                     first_lane(x), first_lane(y));
}

static void generate_integer(Generator *g, Node *node) {
    Term value = integer_operation(g, node->op, operand_term(g, 0, KIND_INT));
    Item *item = item_new(g, (Item){FORM_SCALAR, KIND_INT, .term = value});
    if (term_width(value))
        follow_steps(g, node->op, item);
    bind(node, item);
}

static Term elementwise(Generator *g, const Node *node) {
    Term x = operand_term(g, 0, KIND_FLOAT);
    Term y = node->operands.count > 1 ? operand_term(g, 1, KIND_FLOAT) : x;
    if (ir_has_effect(node))
        fail_if(g, formula_fails(g->w, node->op, x, y));
    return formula_value(g->w, node->op, x, y);
}

static Term shape_check(Generator *g, const Node *node) {
    Term sizes[SHAPE_MAX_RANK] = {term_int(g->w, 0)};
    for (uint32_t axis = 0; axis < node->operands.count; axis++)
        sizes[axis] = operand_term(g, axis, KIND_INT);
    check_shape(g, sizes, node->operands.count);
    return sizes[0];
}

// Gives NULL for a node of some other file.
static Term other_operation(Generator *g, const Node *node) {
    Writer *w = g->w;
    switch (node->op) {
    case OP_IEQ:
    case OP_INEQ:
        return compared_kind(g) == KIND_ANY ? NULL : compare(g, node->op, compared_kind(g));
    case OP_ILT:
    case OP_IGT:
    case OP_ILE:
    case OP_IGE: return compare(g, node->op, KIND_INT);
    case OP_FLT:
    case OP_FGT:
    case OP_FLE:
    case OP_FGE: return compare(g, node->op, KIND_FLOAT);
    case OP_AND:
    case OP_OR:
        return write_binary(w, node->op == OP_AND ? LLVMAnd : LLVMOr, operand_term(g, 0, KIND_BOOL),
                            operand_term(g, 1, KIND_BOOL));
    case OP_NOT: return write_not(w, operand_term(g, 0, KIND_BOOL));
    case OP_AS_INT:
    case OP_AS_FLOAT:
    case OP_AS_BOOL:
    case OP_PACK:
    case OP_UNPACK: return operand_term(g, 0, node->kind);
    case OP_TO_FLOAT: return write_cast(w, LLVMSIToFP, operand_term(g, 0, KIND_INT), w->real);
    case OP_TO_INT: return truncate_float(g, operand_term(g, 0, KIND_FLOAT));
    case OP_ASSERT:
        fail_if(g, write_not(w, operand_term(g, 0, KIND_BOOL)));
        return term_bool(w, true);
    case OP_CHECK_SHAPE: return shape_check(g, node);
    default: return scalar_is_elementwise(node->op) && !node->rank ? elementwise(g, node) : NULL;
    }
}

bool generate_scalar(Generator *g, Node *node) {
    switch (node->op) {
    case OP_IADD:
    case OP_ISUB:
    case OP_IMUL:
    case OP_IDIV:
    case OP_IMOD:
    case OP_INEG:
    case OP_IABS:
    case OP_IMAX:
    case OP_IMIN:
    case OP_REQUIRE_STEPS:
    case OP_CHECK_INDEX:
    case OP_CHECK_SLICE: generate_integer(g, node); return true;
    default: break;
    }
    Term value = other_operation(g, node);
    if (value)
        bind(node, item_scalar(g, node->kind, value));
    return value;
}
