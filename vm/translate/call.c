// Closures, calls and returns.
#include "vm/translate/translator.h"

static VmFunction *function_named(const Translator *t, const Instruction *instruction) {
    return &t->function->program->functions[instruction->function];
}

static void push_constant_closure(Translator *t, VmFunction *function) {
    operand_push_constant(t, function_closure(t->machine, function));
}

void translate_closure(Translator *t, const Instruction *instruction) {
    VmFunction *function = function_named(t, instruction);
    uint32_t count = (uint32_t)instruction->number;
    if (function->chunk->capture_count == 0) {
        while (count-- > 0)
            operand_drop(t, operand_pop(t));
        push_constant_closure(t, function);
    } else if (instruction->op == OP_MAKE_CLOSURE) {
        int32_t first = operands_gather(t, count);
        emit_result(t, SLOT_ANY, DO_RECORD, first, (int32_t)count)->function = function;
    } else {
        operand_push_constant(t, VALUE_UNIT);
        int32_t first = operands_gather(t, count + 1);
        Op *op = emit_result(t, SLOT_ANY, DO_RECORD, first, (int32_t)count + 1);
        op->function = function;
        emit(t, DO_TIE, 0, op->a, (int32_t)instruction->self);
    }
}

void translate_self(Translator *t) {
    if (t->chunk->capture_count == 0) {
        push_constant_closure(t, t->function);
        return;
    }
    int32_t home = temporary(t, t->depth);
    operand_push(t, (Operand){.is_owned = true, .at = home});
    emit(t, DO_SELF, home, 0, 0);
}

// A frame that is about to end has nothing on its stack but the top `kept` operands.
static void drop_beneath(Translator *t, uint32_t kept) {
    if (t->depth == kept)
        return;
    operands_flush(t);
    emit(t, DO_DROP, 0, temporary(t, 0), (int32_t)(t->depth - kept));
}

static uint32_t describe_arguments(Translator *t, uint32_t count) {
    uint32_t proves = 0;
    for (uint32_t i = 0; i < count && i < DESCRIBED_PARAMETERS; i++)
        proves |= parameter_bit(i, operand_at(t, count - 1 - i)->kind);
    return proves;
}

// The callee is on top of its arguments. The caller of this frame checks the result's kind.
static void call_in_tail(Translator *t, uint32_t count) {
    drop_beneath(t, count + 1);
    int32_t callee = operands_gather(t, 1);
    uint32_t proves = describe_arguments(t, count);
    operands_gather(t, count);
    if (t->reference_count)
        emit(t, DO_DROP_LOCALS, 0, 0, t->reference_count)->registers = t->references;
    Op *op = emit(t, DO_TAIL_CALL, (int32_t)t->function->arity, callee, callee);
    op->argument_count = count;
    op->proves = proves;
    t->is_live = false;
}

static void call_closure(Translator *t, uint32_t count) {
    Operand callee = operand_pop(t);
    int32_t at = operand_register(t, &callee);
    uint32_t proves = describe_arguments(t, count);
    operands_gather(t, count);
    Op *op = emit_result(t, SLOT_ANY, callee.is_owned ? DO_CALL_TAKING : DO_CALL, callee.home, at);
    op->argument_count = count;
    op->proves = proves;
}

// The function is this one, or else captures nothing.
static void call_directly(Translator *t, VmFunction *function) {
    for (uint32_t i = 0; i < function->arity; i++)
        operand_require(t, operand_at(t, function->arity - 1 - i),
                        chunk_slot_kind(function->chunk, i));
    int32_t base = temporary(t, t->depth);
    operands_gather(t, function->arity);
    Handler handler = function->chunk->capture_count ? DO_CALL_SELF : DO_CALL_FUNCTION;
    emit_result(t, SLOT_ANY, handler, base, 0)->routine =
        &function->routines[t->routine->is_traced];
}

void translate_call(Translator *t, const Instruction *instruction) {
    uint32_t count = (uint32_t)instruction->number;
    bool is_tail = t->fates[t->next].what == FATE_RETURNS_TOP;
    if (instruction->op != OP_CALL) {
        bool is_self = instruction->op == OP_CALL_SELF;
        VmFunction *function = is_self ? t->function : function_named(t, instruction);
        if (!is_tail && function->arity == count) {
            call_directly(t, function);
            return;
        }
        if (is_self)
            translate_self(t);
        else
            push_constant_closure(t, function);
    }
    (is_tail ? call_in_tail : call_closure)(t, count);
}

// Nothing is proved of the arguments, since they become leaves after the translator has seen them.
void translate_grad(Translator *t, uint32_t count) {
    int32_t callee = operands_gather(t, 1), first = operands_gather(t, count);
    emit(t, DO_BEGIN_GRAD, 0, first, (int32_t)count);
    emit(t, DO_CALL_TAKING, first, callee, callee)->argument_count = count;
    emit_result(t, SLOT_ANY, DO_END_GRAD, first, 0);
}

// See attempt.h.
void translate_attempt(Translator *t) {
    int32_t callee = operands_gather(t, 1), fallback = operands_gather(t, 1);
    emit(t, DO_BEGIN_ATTEMPT, 0, callee, 0);
    emit(t, DO_CALL_TAKING, callee, callee, callee);
    emit(t, DO_END_ATTEMPT, fallback, callee, 0);
    operand_push(t, (Operand){.is_owned = true, .at = fallback});
}

void translate_return(Translator *t, SlotKind kind) {
    operand_require(t, operand_at(t, 0), kind);
    drop_beneath(t, 1);
    Operand result = operand_pop(t);
    int32_t at = operand_register(t, &result);
    bool is_plain = result.kind != SLOT_ANY && t->reference_count == 0;
    emit(t, is_plain ? DO_RETURN_SCALAR : DO_RETURN, 0, at, t->reference_count)->registers =
        t->references;
    t->is_live = false;
}
