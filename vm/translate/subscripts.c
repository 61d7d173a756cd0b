// Reading and changing single elements, sizes, and the checks that stand in for a subscript.
#include "vm/translate/translator.h"

// An op has room for this many ints. An instruction with more goes through `operate`.
enum { MOST_INTS = 3 };

typedef struct {
    int32_t at[MOST_INTS];
} Ints;

// Pops some ints into registers.
static Ints pop_ints(Translator *t, uint32_t count) {
    Ints ints = {0};
    while (count-- > 0) {
        Operand operand = operand_pop_as(t, SLOT_INT);
        ints.at[count] = operand_register(t, &operand);
    }
    return ints;
}

void translate_index(Translator *t, uint32_t count) {
    if (count < 1 || count > MOST_INTS) {
        translate_operation(t, OP_INDEX, 0, 1 + count);
        return;
    }
    Ints indices = pop_ints(t, count);
    Operand tensor = operand_pop(t);
    int32_t at = operand_register(t, &tensor);
    Op *op = emit_result(t, SLOT_FLOAT, DO_INDEX_1 + count - 1, at, indices.at[0]);
    op->d = indices.at[1];
    op->e = indices.at[2];
    op->flag = tensor.is_owned;
}

// The tensor stays in its register, so one that is taken from a local and stored back never moves.
void translate_update(Translator *t, Opcode op, uint32_t count) {
    if (count < 1 || count > MOST_INTS) {
        translate_operation(t, op, 0, 2 + count);
        return;
    }
    Ints indices = pop_ints(t, count);
    Operand element = operand_pop_as(t, SLOT_FLOAT), tensor = operand_pop(t);
    int32_t at = operand_register(t, &element);
    if (!tensor.is_owned)
        operand_settle(t, &tensor);
    Handler first = op == OP_INDEX_ADD ? DO_INDEX_ADD_1 : DO_INDEX_SET_1;
    Op *update = emit(t, first + count - 1, tensor.at, at, indices.at[0]);
    update->d = indices.at[1];
    update->e = indices.at[2];
    operand_push(t, tensor);
}

void translate_size(Translator *t, int32_t axis) {
    Operand tensor = operand_pop(t);
    int32_t at = operand_register(t, &tensor);
    emit_result(t, SLOT_INT, DO_SIZE, at, axis)->flag = tensor.is_owned;
}

// The result is the first operand, which therefore stays on the stack.
void translate_check(Translator *t, Opcode op, uint32_t count) {
    if (op == OP_CHECK_SHAPE && count != 1) {
        translate_operation(t, op, 0, count);
        return;
    }
    Ints others = pop_ints(t, count - 1);
    operand_require(t, operand_at(t, 0), SLOT_INT);
    int32_t first = operand_register(t, operand_at(t, 0));
    Handler handler = op == OP_CHECK_INDEX   ? DO_CHECK_INDEX
                      : op == OP_CHECK_SLICE ? DO_CHECK_SLICE
                                             : DO_CHECK_LENGTH;
    emit(t, handler, 0, first, others.at[0])->d = others.at[1];
}
