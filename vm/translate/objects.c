// Instructions on strings, tuples and tensors.
#include <string.h>

#include "vm/exchange.h"
#include "vm/tensor/tensor.h"
#include "vm/translate/translator.h"

static Object *new_constant(Translator *t, Tag tag, size_t size) {
    Object *object = program_allocate(t->machine, t->function->program, 1, size);
    if (object)
        *object = (Object){{OBJECT_IMMORTAL}, tag, 0};
    return object;
}

static Value string_constant(Translator *t, Text text) {
    String *string = (String *)new_constant(t, TAG_STRING, sizeof(String) + text.size);
    if (!string)
        return VALUE_UNIT;
    string->object.count = (uint32_t)text.size;
    memcpy(string->bytes, text.data, text.size);
    return value_object(&string->object);
}

static Value tensor_constant(Translator *t, const Instruction *instruction) {
    Shape shape;
    Text elements = instruction_shape(instruction, &shape);
    Tensor *tensor = (Tensor *)new_constant(t, TAG_TENSOR, sizeof(Tensor) + elements.size);
    if (!tensor)
        return VALUE_UNIT;
    tensor->shape = shape;
    tensor->count = elements.size / sizeof(double);
    exchange_read_elements(tensor->elements, elements);
    return value_tensor(tensor);
}

void translate_constant(Translator *t, const Instruction *instruction) {
    operand_push_constant(t, instruction->op == OP_PUSH_TENSOR
                                 ? tensor_constant(t, instruction)
                                 : string_constant(t, instruction_payload(instruction)));
}

void translate_field(Translator *t, int32_t index) {
    Operand tuple = operand_pop(t);
    int32_t at = operand_register(t, &tuple);
    emit_result(t, SLOT_ANY, DO_FIELD, at, index)->integer = tuple.is_owned;
}

static bool is_borrowed(const Operand *operand) {
    return !operand->is_constant && !operand->is_owned;
}

void translate_operation(Translator *t, Opcode op, int32_t number, uint32_t count) {
    Op *operation;
    if (count == 2 && is_borrowed(operand_at(t, 0)) && is_borrowed(operand_at(t, 1))) {
        Operand y = operand_pop(t), x = operand_pop(t);
        operation = emit_result(t, SLOT_ANY, DO_OPERATE_ON_TWO, x.at, y.at);
    } else {
        operation = emit_result(t, SLOT_ANY, DO_OPERATE, operands_gather(t, count), (int32_t)count);
    }
    operation->opcode = op;
    operation->number = number;
}

// TENSOR_CREATE makes a vector first. Both then go on as RESHAPE.
void translate_shaped(Translator *t, const Instruction *instruction) {
    Shape shape;
    instruction_shape(instruction, &shape);
    if (instruction->op == OP_TENSOR_CREATE) {
        uint32_t count = (uint32_t)instruction_pops(instruction);
        if (shape.rank == 1) {
            translate_operation(t, OP_TENSOR_CREATE, 0, count);
            return;
        }
        int32_t first = operands_gather(t, count);
        operand_push(t, (Operand){.is_owned = true, .at = first});
        emit(t, DO_OPERATE, first, first, (int32_t)count)->opcode = OP_TENSOR_CREATE;
    }
    for (uint32_t axis = 0; axis < shape.rank; axis++)
        operand_push_constant(t, value_int(shape.dims[axis]));
    translate_operation(t, OP_RESHAPE, 0, 1 + shape.rank);
}

void translate_fused(Translator *t, const Instruction *instruction) {
    const FusionPlan *plan =
        fusion_plan(t->machine, t->function->program, instruction_payload(instruction));
    int32_t first = operands_gather(t, (uint32_t)instruction_pops(instruction));
    emit_result(t, SLOT_ANY, DO_FUSED, first, 0)->plan = plan;
}

// Pops one index or two into registers.
static void pop_indices(Translator *t, uint32_t count, int32_t registers[2]) {
    while (count-- > 0) {
        Operand index = operand_pop_as(t, SLOT_INT);
        registers[count] = operand_register(t, &index);
    }
}

void translate_index(Translator *t, uint32_t count) {
    if (count != 1 && count != 2) {
        translate_operation(t, OP_INDEX, 0, 1 + count);
        return;
    }
    int32_t indices[2] = {0};
    pop_indices(t, count, indices);
    Operand tensor = operand_pop(t);
    int32_t at = operand_register(t, &tensor);
    Op *op = emit_result(t, SLOT_FLOAT, count == 1 ? DO_INDEX : DO_INDEX_TWO, at, indices[0]);
    op->d = indices[1];
    op->flag = tensor.is_owned;
}

// The tensor stays in its register, so one that is taken from a local and stored back never moves.
void translate_index_add(Translator *t, uint32_t count) {
    if (count != 1 && count != 2) {
        translate_operation(t, OP_INDEX_ADD, 0, 2 + count);
        return;
    }
    int32_t indices[2] = {0};
    pop_indices(t, count, indices);
    Operand addend = operand_pop_as(t, SLOT_FLOAT), tensor = operand_pop(t);
    int32_t at = operand_register(t, &addend);
    if (!tensor.is_owned)
        operand_settle(t, &tensor);
    emit(t, count == 1 ? DO_INDEX_ADD : DO_INDEX_ADD_TWO, tensor.at, at, indices[0])->d =
        indices[1];
    operand_push(t, tensor);
}
