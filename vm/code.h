// Register code: what the translator makes of a chunk, and the interpreter runs.
//
// A register is a Value, named by its distance in bytes from the frame's base:
//
//     parameters… | link | closure | other locals… | a temporary for each place on the stack…
//                 ^ base
//
// A callee's parameters are the caller's topmost temporaries, so a call copies nothing. The link is
// a unit whose `call` is the op to return to, and whose `node` is the distance to the caller's
// base. Only a function with captures has the closure register; it is tagged as a unit when the
// closure is borrowed from the caller.
//
// The invariant that makes scalar code cheap: a register that is not in use, or whose kind is
// known, holds no reference. So it is overwritten without a look, and forgotten on return.
#pragma once

#include "vm/program.h"

enum { REGISTER_SIZE = sizeof(Value), REGISTER_CLOSURE = REGISTER_SIZE };

#define COMPARISONS(X) X(EQ, ==) X(LT, <) X(GT, >) X(LE, <=) X(GE, >=)

typedef enum {
#define HANDLER(name) DO_##name,
#include "vm/handlers.def"
    HANDLER_COUNT
} Handler;

typedef struct FusionPlan FusionPlan;

// handlers.def says what each handler makes of the fields.
struct Op {
    union {
        const void *address; // of its handler
        Handler handler;     // while it is being translated
    };
    int32_t a, b, c;
    uint32_t flag : 8;
    uint32_t source : 24; // the instruction that it came from
    union {
        int64_t integer;
        double real;
        struct {
            int32_t d, e;
        };
        const Signature *type;
        Routine *routine;
        VmFunction *function;
        const FusionPlan *plan;
        const int32_t *registers;
        const char *message;
        struct {
            uint32_t argument_count, proves; // see parameter_bit
        };
        struct {
            Opcode opcode;
            int32_t number;
        };
    };
};

_Static_assert(BAGLC_MAX_INSTRUCTIONS <= 1 << 24, "an op has 24 bits for its source");

// Gives the routine its code. `addresses` has one for each Handler.
bool translate(Machine *m, Routine *routine, const void *const *addresses);

// Calls a function with no argument or one, and takes over the references to both.
Value interpret(Machine *m, Value callee, const Value *argument);
