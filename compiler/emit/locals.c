// Lifetimes. Taking a reference at its last use lets the VM update a tensor in place, and free it
// early. Reusing locals keeps frames small, which is what limits the depth of recursion.
#include "compiler/emit/code.h"

enum { MAX_SEARCHED = 256 }; // arms and later loads, for each load

static bool names_variable(const Step *step) {
    Opcode op = step->instruction.op;
    return op == OP_LOAD_LOCAL || op == OP_TAKE_LOCAL || op == OP_STORE_LOCAL || op == OP_KEEP;
}

static Variable *variable_at(const Code *code, const Step *step) {
    return &code->variables.items[step->instruction.number];
}

// The variable whose local a step uses.
static Variable *holder_at(const Code *code, const Step *step) {
    Variable *variable = variable_at(code, step);
    return variable->shares ? &code->variables.items[variable->shares] : variable;
}

// True if every later load stands where this one's arms cannot lead. In a loop whose turn is
// `if c then update(t, i, x) else t`, the update's load of t is the last: the inner arm skips the
// load in the `else`, and the arm that holds the turn skips the load at the loop's exit.
static bool is_last_load(const Code *code, const Step *step, const Variable *variable) {
    if (step->is_reread)
        return false;
    const uint32_t *positions = code->labels.items;
    uint32_t next = step->next_load, at = step->arm;
    for (uint32_t searched = 0; next && at && searched < MAX_SEARCHED; searched++) {
        const Arm *arm = &code->arms.items[at];
        if (next <= positions[arm->end])
            return false;
        if (variable->last_load <= positions[arm->region_end])
            return true;
        if (next <= positions[arm->region_end])
            next = code->steps.items[next - 1].next_load;
        else
            at = arm->outer;
    }
    return !next;
}

static void take_at_last_loads(Code *code) {
    for (uint32_t position = code->steps.count; position > 0; position--) {
        Step *step = &code->steps.items[position - 1];
        // A TAKE_LOCAL that is already there only empties the local, and needs nothing in it.
        if (step->instruction.op != OP_LOAD_LOCAL && step->instruction.op != OP_KEEP)
            continue;
        Variable *variable = variable_at(code, step);
        step->next_load = variable->next_load;
        if (step->instruction.op == OP_LOAD_LOCAL && variable->kind == SLOT_ANY &&
            is_last_load(code, step, variable))
            step->instruction.op = OP_TAKE_LOCAL;
        variable->next_load = position;
    }
}

// Lists each variable at the step after which its local is free.
static void find_ends(Code *code) {
    for (uint32_t position = 1; position <= code->steps.count; position++) {
        const Step *step = &code->steps.items[position - 1];
        if (!names_variable(step))
            continue;
        uint32_t loop_end = code->labels.items[variable_at(code, step)->loop_end];
        uint32_t end = position > loop_end ? position : loop_end;
        Variable *variable = holder_at(code, step);
        variable->end = end > variable->end ? end : variable->end;
    }
    for (uint32_t i = 1; i < code->variables.count; i++) {
        Variable *variable = &code->variables.items[i];
        if (variable->end) {
            variable->next_expiring = code->steps.items[variable->end - 1].expiring;
            code->steps.items[variable->end - 1].expiring = i;
        }
    }
}

// `spare` lists, for each kind, the finished variables whose locals are not yet reused.
static void give_local(Code *code, Variable *variable, uint32_t *spare) {
    const Variable *finished = &code->variables.items[spare[variable->kind]];
    variable->has_local = true;
    if (spare[variable->kind]) {
        variable->local = finished->local;
        spare[variable->kind] = finished->next_expiring;
    } else {
        variable->local = code->kinds.count;
        LIST_PUSH(code->context->arena, &code->kinds, (uint8_t)variable->kind);
    }
}

static void release_locals(Code *code, uint32_t first, uint32_t *spare) {
    for (uint32_t at = first, next; at; at = next) {
        Variable *variable = &code->variables.items[at];
        next = variable->next_expiring;
        variable->next_expiring = spare[variable->kind];
        spare[variable->kind] = at;
    }
}

void code_assign_locals(Code *code, uint32_t parameter_count) {
    uint32_t spare[SLOT_BOOL + 1] = {0};
    take_at_last_loads(code);
    find_ends(code);
    code->kinds.count = 0;
    for (uint32_t i = 1; i <= parameter_count; i++)
        give_local(code, &code->variables.items[i], spare);
    LIST_EACH (step, code->steps) {
        if (names_variable(step)) {
            Variable *variable = holder_at(code, step);
            if (!variable->has_local)
                give_local(code, variable, spare);
            step->instruction.number = (int32_t)variable->local;
        }
        release_locals(code, step->expiring, spare);
    }
}
