// Instructions on strings, tuples and tensors.
#include <string.h>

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
    tensor->elements = (double *)(tensor + 1);
    tensor->count = elements.size / sizeof(double);
    Reader reader = reader_of(elements);
    for (size_t i = 0; i < tensor->count; i++)
        tensor->elements[i] = reader_double(&reader);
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

void translate_print(Translator *t, const Instruction *instruction) {
    const Signature *type = NULL;
    if (instruction->op == OP_SHOW) {
        type =
            program_read_type(t->machine, t->function->program, instruction_payload(instruction));
        if (!type) {
            emit_failure(t, "The type that SHOW holds is damaged");
            return;
        }
    }
    int32_t at = operand_register(t, operand_at(t, 0));
    emit(t, DO_PRINT, 0, at, 0)->type = type;
}

void translate_assert(Translator *t, Text message) {
    Operand condition = operand_pop_as(t, SLOT_BOOL);
    int32_t at = operand_register(t, &condition);
    emit(t, DO_ASSERT, 0, at, (int32_t)message.size)->message = message.data;
    operand_push_constant(t, value_bool(true));
}
