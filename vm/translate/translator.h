// From a verified chunk to register code, in one pass over its instructions.
//
// The translator runs the chunk's stack on descriptions of values. Pushing a local or a constant
// emits nothing: the op that pops it names the local's register, or holds the constant. An op whose
// result is stored next writes to the local directly.
#pragma once

#include "vm/code.h"

// A value on the stack.
typedef struct {
    SlotKind kind; // what is proved of it
    bool is_constant;
    // Its user must take or release the reference in its register. Otherwise the register is a
    // local that goes on holding it, or holds a scalar.
    bool is_owned;
    int32_t at;   // its register, unless it is a constant
    int32_t home; // the temporary of its place on the stack
    Value constant;
} Operand;

// What an instruction leads to, if that is a return with nothing done on the way.
typedef struct {
    enum { FATE_UNSEEN, FATE_OTHER, FATE_RETURNS_TOP, FATE_RETURNS_LOCAL } what : 8;
    SlotKind kind : 8; // that the value is checked for on the way
    uint32_t local;
} Fate;

typedef struct {
    Machine *machine;
    Routine *routine;
    VmFunction *function;
    const Chunk *chunk;

    uint32_t source; // the instruction being translated
    uint32_t next;   // the first that is not yet translated
    bool is_live;    // control can fall into `next`
    Fate *fates;
    uint32_t *labels; // for each jump target, the index of its first op

    Op *ops;
    size_t count, capacity;
    size_t barrier; // ops before this are not merged with later ones, because of a label
    Op discarded;   // stands for an op that there was no memory for

    Operand *stack;
    uint32_t depth, most_depth;
    uint32_t settled;   // operands below this are in their homes
    uint32_t forgotten; // and below this, nothing else is known of them

    int32_t first_local, first_temporary; // registers; the first local that is no parameter
    int32_t *references;                  // the registers that a return must empty
    int32_t reference_count;
} Translator;

// ---- translate.c

// Emits an op that always fails, and so ends the path.
void emit_failure(Translator *t, const char *message);

// ---- flow.c

// Fills in `fates`. It overwrites `labels`.
void flow_find_fates(Translator *t);

enum { FLOW_TRACKED_LOCALS = 64 };

// A bit for each of the first locals after the parameters, set if it may be read before a store.
uint64_t flow_find_unset_reads(Translator *t);

// ---- operands.c

// The pointer is good until the next op is emitted.
Op *emit(Translator *t, Handler handler, int32_t a, int32_t b, int32_t c);
// The last op if the next one may be merged with it, or else NULL.
Op *last_op(Translator *t);

int32_t local_register(const Translator *t, uint32_t local);
int32_t temporary(const Translator *t, uint32_t place);

// The next instruction, if only the current one leads to it and it has this opcode.
const Instruction *peek_next(const Translator *t, Opcode op);

Operand *operand_at(Translator *t, uint32_t from_top);
Operand operand_pop(Translator *t);
void operand_push(Translator *t, Operand operand);
void operand_push_constant(Translator *t, Value value);
void operand_push_local(Translator *t, uint32_t local, bool takes);
void operand_store_local(Translator *t, uint32_t local);
void operand_duplicate(Translator *t);
void operand_drop(Translator *t, Operand operand);

// Puts the operand in its home, with a reference of its own.
void operand_settle(Translator *t, Operand *operand);
// Its register, after putting a constant in one.
int32_t operand_register(Translator *t, Operand *operand);
// Emits a check, unless the kind is proved.
void operand_require(Translator *t, Operand *operand, SlotKind kind);
Operand operand_pop_as(Translator *t, SlotKind kind);

// Settles the top operands and pops them. Returns the first one's register.
int32_t operands_gather(Translator *t, uint32_t count);
// Puts the whole stack in the state that every path into a label has.
void operands_flush(Translator *t);
// Starts from that state.
void operands_reset(Translator *t, uint32_t depth);

// Emits an op whose register `a` is the current instruction's result: a local if that is where it
// goes next, and otherwise the new top of the stack. With SLOT_ANY the op must deliver (see
// handlers.def), and takes on a check of its kind that follows.
Op *emit_result(Translator *t, SlotKind kind, Handler handler, int32_t b, int32_t c);

// ---- arithmetic.c

void translate_integer(Translator *t, Opcode op);
void translate_float(Translator *t, Opcode op);

// ---- branch.c

void translate_test(Translator *t, Opcode op);
void translate_branch(Translator *t, uint32_t target);
void translate_jump(Translator *t, uint32_t target);
// Turns each branch's target into a distance.
void link_branches(Translator *t);

// ---- call.c

void translate_closure(Translator *t, const Instruction *instruction);
void translate_self(Translator *t);
void translate_call(Translator *t, const Instruction *instruction);
void translate_grad(Translator *t, uint32_t count);
void translate_attempt(Translator *t);
void translate_return(Translator *t, SlotKind kind);

// ---- objects.c

void translate_constant(Translator *t, const Instruction *instruction);
void translate_field(Translator *t, int32_t index);
// Any instruction that `operate` does.
void translate_operation(Translator *t, Opcode op, int32_t number, uint32_t count);
void translate_shaped(Translator *t, const Instruction *instruction);
void translate_fused(Translator *t, const Instruction *instruction);
void translate_print(Translator *t, const Instruction *instruction);
void translate_assert(Translator *t, Text message);

// ---- subscripts.c

void translate_index(Translator *t, uint32_t count);
// INDEX_ADD or INDEX_SET.
void translate_update(Translator *t, Opcode op, uint32_t count);
void translate_size(Translator *t, int32_t axis);
// CHECK_INDEX, CHECK_SLICE or CHECK_SHAPE, with `count` operands.
void translate_check(Translator *t, Opcode op, uint32_t count);
