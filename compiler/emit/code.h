// One function's stack code, on its way out. Until code_assign_locals, its loads and stores name
// *variables*, of which there is one for each value, and its jumps name labels.
#pragma once

#include "bytecode/chunk.h"
#include "compiler/emit/emit.h"

// Variables, labels and arms count from 1, so that 0 is none.
typedef uint32_t Label;

// Not a real instruction: it reads its variable, which the next turn of a loop goes on using.
#define OP_KEEP OP_NOP

typedef struct {
    Instruction instruction;
    const Node *source;     // what to point at if it fails; NULL if it cannot
    uint32_t arm : 31;      // the innermost around it
    uint32_t is_reread : 1; // a load, in a loop, of a variable from outside the loop
    uint32_t expiring;      // the first variable that is finished after it
    uint32_t next_load;     // for a load, the position of its variable's next one, or 0
} Step;

typedef struct {
    uint8_t kind; // a SlotKind
    bool has_local;
    uint16_t region_depth, loop_depth; // where it is defined
    Label loop_end;                    // of the last loop that rereads it
    uint32_t first_store, last_load;   // positions, counting from 1
    uint32_t shares;                   // the variable whose local it uses
    // For code_assign_locals.
    uint32_t next_load, end, next_expiring, local;
} Variable;

// Once an arm is entered, nothing between its end and its region's end can run.
typedef struct {
    Label end, region_end;
    uint32_t outer;
} Arm;

typedef struct {
    Context *context;
    LIST(const Node *) functions; // the IR_LAMBDAs of the whole file, by index
    LIST(Step) steps;
    LIST(Variable) variables; // the parameters come first
    LIST(uint32_t) labels;    // their positions
    LIST(Arm) arms;
    LIST(Label) loops; // the ends of those that are open
    // For each open region, the references defined just outside it whose last use is inside. They
    // are linked through `next_expiring`.
    LIST(uint32_t) lingering;
    LIST(uint8_t) kinds; // of the locals
} Code;

typedef struct {
    uint32_t steps, variables;
} CodeSize;

// captures.c: gives each IR_LAMBDA its captures, and each node its uses within its own function.
// Returns a guess at what the largest function will need.
CodeSize code_find_captures(Context *context, Node *entry);

// select.c: replaces the code with this IR_LAMBDA's, and queues the functions that it names.
void code_select(Code *code, const Node *lambda);

// locals.c: gives variables their locals, and makes each last load of a reference a TAKE_LOCAL.
void code_assign_locals(Code *code, uint32_t parameter_count);
