// Arithmetic on ints and floats: which op suits the operands, and which pairs of ops are one.
#include "bytecode/derivative.h"
#include "vm/translate/translator.h"

static void swap(Operand *x, Operand *y) {
    Operand first = *x;
    *x = *y;
    *y = first;
}

static void emit_on_registers(Translator *t, SlotKind kind, Handler handler, Operand *x,
                              Operand *y) {
    int32_t b = operand_register(t, x), c = operand_register(t, y);
    emit_result(t, kind, handler, b, c);
}

static Op *emit_with_constant(Translator *t, Handler handler, Operand *x, Value constant) {
    Op *op = emit_result(t, x->kind, handler, operand_register(t, x), 0);
    op->integer = constant.integer;
    return op;
}

static bool divide_by_constant(Translator *t, Opcode op, Operand *x, int64_t divisor) {
    if (divisor < 2)
        return false;
    unsigned bits = 64 - (unsigned)__builtin_clzll((uint64_t)divisor - 1);
    if (divisor == (int64_t)(UINT64_C(1) << bits)) {
        Handler handler = op == OP_IDIV ? DO_IDIV_SHIFT : DO_IMOD_MASK;
        emit_with_constant(t, handler, x, value_int(divisor - 1))->flag = bits;
        return true;
    }
    if (divisor > UINT32_MAX)
        return false;
    uint64_t reciprocal = (uint64_t)(((unsigned __int128)1 << (63 + bits)) / (uint64_t)divisor) + 1;
    Op *division = emit_with_constant(t, op == OP_IDIV ? DO_IDIV_RECIPROCAL : DO_IMOD_RECIPROCAL, x,
                                      value_int((int64_t)reciprocal));
    division->c = (int32_t)divisor;
    division->flag = bits - 1;
    return true;
}

static bool integer_with_constant(Translator *t, Opcode op, Operand *x, Operand *y) {
    if (x->is_constant && (op == OP_IADD || op == OP_IMUL))
        swap(x, y);
    if (x->is_constant && op == OP_ISUB)
        return emit_with_constant(t, DO_K_ISUB, y, x->constant);
    if (!y->is_constant)
        return false;
    int64_t constant = y->constant.integer;
    if (op == OP_IDIV || op == OP_IMOD)
        return divide_by_constant(t, op, x, constant);
    if (op == OP_ISUB)
        return constant != INT64_MIN && emit_with_constant(t, DO_IADD_K, x, value_int(-constant));
    return emit_with_constant(t, op == OP_IADD ? DO_IADD_K : DO_IMUL_K, x, y->constant);
}

void translate_integer(Translator *t, Opcode op) {
    Operand y = operand_pop(t);
    if (op == OP_INEG || op == OP_IABS) {
        operand_require(t, &y, SLOT_INT);
        emit_on_registers(t, SLOT_INT, op == OP_INEG ? DO_INEG : DO_IABS, &y, &y);
        return;
    }
    Operand x = operand_pop_as(t, SLOT_INT);
    operand_require(t, &y, SLOT_INT);
    if (op == OP_IMAX || op == OP_IMIN)
        emit_on_registers(t, SLOT_INT, op == OP_IMAX ? DO_IMAX : DO_IMIN, &x, &y);
    else if (!integer_with_constant(t, op, &x, &y))
        emit_on_registers(t, SLOT_INT, op == OP_IMOD ? DO_IMOD : DO_IADD + op - OP_IADD, &x, &y);
}

static Handler float_handler(Opcode op, bool is_traced) {
    static const uint16_t handlers[OPCODE_COUNT][2] = {
#define ELEMENTWISE(name, ...) [OP_##name] = {DO_##name, DO_TRACED_##name},
#include "bytecode/operations.def"
    };
    return (Handler)handlers[op][is_traced];
}

static bool float_with_constant(Translator *t, Opcode op, Operand *x, Operand *y) {
    if (x->is_constant && (op == OP_TADD || op == OP_TMUL))
        swap(x, y);
    if (x->is_constant && (op == OP_TSUB || op == OP_TDIV))
        return emit_with_constant(t, op == OP_TSUB ? DO_K_SUBTRACT : DO_K_DIVIDE, y, x->constant);
    if (!y->is_constant)
        return false;
    if (op == OP_TADD || op == OP_TMUL)
        return emit_with_constant(t, op == OP_TADD ? DO_ADD_K : DO_MULTIPLY_K, x, y->constant);
    if (op == OP_TSUB)
        return emit_with_constant(t, DO_ADD_K, x, value_float(-y->constant.real));
    return op == OP_TDIV && y->constant.real != 0 &&
           emit_with_constant(t, DO_DIVIDE_K, x, y->constant);
}

// With such a factor or divisor, MTIMES is an ordinary product and MQUOTIENT an ordinary quotient.
static bool is_plain_constant(const Operand *operand) {
    return operand->is_constant && isfinite(operand->constant.real) && operand->constant.real != 0;
}

// The op that does a product and then a sum or difference of it. False if there is none.
static bool combine(const Op *product, const Op *sum, Op *both) {
    bool is_first = sum->b == product->a, is_scaled = product->handler == DO_MULTIPLY_K;
    bool zero_wins = product->handler == DO_MTIMES;
    *both = *product;
    both->a = sum->a;
    if (sum->handler == DO_ADD_K) {
        both->handler = DO_PRODUCT_PLUS_K;
        both->real = sum->real;
        return is_first && !is_scaled && !zero_wins;
    }
    bool subtracts = sum->handler == DO_TSUB;
    if ((sum->handler != DO_TADD && !subtracts) || (!is_first && sum->c != product->a))
        return false;
    *(is_scaled ? &both->c : &both->d) = is_first ? sum->c : sum->b;
    if (zero_wins)
        both->handler = !subtracts ? DO_TIMES_PLUS : is_first ? DO_TIMES_MINUS : DO_MINUS_TIMES;
    else if (!is_scaled)
        both->handler = !subtracts ? DO_PRODUCT_PLUS
                        : is_first ? DO_PRODUCT_MINUS
                                   : DO_MINUS_PRODUCT;
    else
        both->handler = subtracts && is_first ? DO_SCALED_MINUS : DO_SCALED_PLUS;
    if (is_scaled && subtracts && !is_first)
        both->real = -both->real;
    return true;
}

// A temporary is read once, so a product that the next op reads from one need not be stored.
static void merge_with_product(Translator *t) {
    if (t->count < t->barrier + 2)
        return;
    Op *product = &t->ops[t->count - 2], both;
    if ((product->handler == DO_TMUL || product->handler == DO_MTIMES ||
         product->handler == DO_MULTIPLY_K) &&
        product->a >= t->first_temporary && combine(product, product + 1, &both)) {
        *product = both;
        t->count--;
    }
}

void translate_float(Translator *t, Opcode op) {
    bool is_traced = t->routine->is_traced && derivative_flows(op, 0);
    Operand y = operand_pop(t);
    if (opcode_table[op].pops == 1) {
        operand_require(t, &y, SLOT_FLOAT);
        emit_on_registers(t, SLOT_FLOAT, float_handler(op, is_traced), &y, &y);
        return;
    }
    Operand x = operand_pop_as(t, SLOT_FLOAT);
    operand_require(t, &y, SLOT_FLOAT);
    if (op == OP_MTIMES && (is_plain_constant(&x) || is_plain_constant(&y)))
        op = OP_TMUL;
    if (op == OP_MQUOTIENT && is_plain_constant(&y))
        op = OP_TDIV;
    if (is_traced || !float_with_constant(t, op, &x, &y))
        emit_on_registers(t, SLOT_FLOAT, float_handler(op, is_traced), &x, &y);
    merge_with_product(t);
}
