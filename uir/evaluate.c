// Each node has one cell, which holds its value in one frame. A call overwrites the cells of its
// body and restores them when it returns, so finding a value costs no search at any depth. A node
// that depends on no param has the same value in every frame, and is computed once.
#include "uir/evaluate.h"

#include <assert.h>

#include "uir/scalar.h"

// A scalar's bits, or the number of a vector's tuple.
typedef uint32_t Value;

// Interned words: a vector's elements, or a call's body and arguments. So equal vectors are equal
// values, and equal calls share one result.
typedef struct {
    const Value *words;
    uint32_t count, number;
    Value result;
    bool returned;
} Tuple;

typedef struct {
    Value value;
    uint32_t frame; // 0 if it has no value
} Cell;

enum { OUTERMOST = 1 }; // frames are numbered by their depth

typedef struct {
    uint32_t node_id;
    Cell cell;
} SavedCell;

typedef struct {
    Tuple *call;
    uint32_t saved_count;
} Frame;

typedef struct {
    const Node *node;
    uint32_t next_source; // past the last, once a call has been entered
} Task;

typedef struct {
    Budget *budget;
    Arena *arena;
    Diagnostics *diagnostics;
    Cell *cells;
    LIST(Task) tasks;
    LIST(Frame) frames;
    LIST(SavedCell) saved;
    LIST(Value) operands;
    LIST(Tuple *) tuples;
    Table tuple_table;
} Machine;

// Reports an error, and is false.
#define FAIL(machine, ...) (diagnostic_report((machine)->diagnostics, __VA_ARGS__), false)

static uint32_t frame_of(const Machine *machine, const Node *node) {
    return node->params ? OUTERMOST + machine->frames.count : OUTERMOST;
}

static bool is_known(const Machine *machine, const Node *node) {
    return node->op == UOP_CONST || machine->cells[node->id].frame == frame_of(machine, node);
}

static Value value_of(const Machine *machine, const Node *node) {
    return node->op == UOP_CONST ? node->arg : machine->cells[node->id].value;
}

// Ends the top task.
static bool finish(Machine *machine, Value value) {
    const Node *node = machine->tasks.items[--machine->tasks.count].node;
    Cell *cell = &machine->cells[node->id];
    uint32_t frame = frame_of(machine, node);
    if (frame != OUTERMOST &&
        !LIST_PUSH(machine->arena, &machine->saved, (SavedCell){node->id, *cell}))
        return false;
    *cell = (Cell){value, frame};
    return true;
}

static bool demand(Machine *machine, const Node *node) {
    return is_known(machine, node) ||
           LIST_PUSH(machine->arena, &machine->tasks, (Task){node, node->op == UOP_CALL});
}

static bool has_words(const void *item, const void *key) {
    const Tuple *a = item, *b = key;
    return a->count == b->count && !memcmp(a->words, b->words, a->count * sizeof(Value));
}

// NULL if memory runs out.
static Tuple *intern_operands(Machine *machine) {
    Tuple key = {machine->operands.items, machine->operands.count, .number = machine->tuples.count};
    uint32_t hash = 0;
    LIST_EACH (word, machine->operands)
        hash = table_mix(hash, *word);
    Tuple *tuple =
        table_find(&machine->tuple_table, &machine->budget->steps_left, hash, has_words, &key);
    if (tuple)
        return tuple;
    Value *words = ARENA_ARRAY(machine->arena, Value, key.count);
    if (!words)
        return NULL;
    tuple = ARENA_NEW(machine->arena, Tuple);
    *tuple = key;
    tuple->words = memcpy(words, key.words, key.count * sizeof(Value));
    table_add(&machine->tuple_table, machine->budget->arena, hash, tuple);
    return LIST_PUSH(machine->arena, &machine->tuples, tuple) ? tuple : NULL;
}

static Tuple *tuple_of_sources(Machine *machine, const Node *node) {
    machine->operands.count = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        const Node *source = node->sources[i];
        Value word = node->op == UOP_CALL && i == 0 ? source->id : value_of(machine, source);
        if (!LIST_PUSH(machine->arena, &machine->operands, word))
            return NULL;
    }
    return intern_operands(machine);
}

static bool enter_call(Machine *machine, Task *task) {
    Tuple *call = tuple_of_sources(machine, task->node);
    if (!call)
        return false;
    if (call->returned)
        return finish(machine, call->result);
    task->next_source++;
    return LIST_PUSH(machine->arena, &machine->frames, (Frame){call, machine->saved.count}) &&
           demand(machine, task->node->sources[0]);
}

static bool leave_call(Machine *machine, const Node *node) {
    Frame frame = machine->frames.items[--machine->frames.count];
    frame.call->result = value_of(machine, node->sources[0]);
    frame.call->returned = true;
    while (machine->saved.count > frame.saved_count) {
        SavedCell saved = machine->saved.items[--machine->saved.count];
        machine->cells[saved.node_id] = saved.cell;
    }
    return finish(machine, frame.call->result);
}

static bool run_param(Machine *machine, const Node *node) {
    if (!machine->frames.count)
        return FAIL(machine, "unbound-param", node->span, "Param %u is evaluated outside any call",
                    node->arg);
    return finish(machine,
                  machine->frames.items[machine->frames.count - 1].call->words[node->arg + 1]);
}

static Value element_of(const Machine *machine, const Node *node, uint32_t index) {
    Value value = value_of(machine, node);
    assert(!node->type.length || (machine->tuples.items && value < machine->tuples.count));
    return node->type.length ? machine->tuples.items[value]->words[index] : value;
}

static bool run_index(Machine *machine, const Node *node) {
    uint32_t index = value_of(machine, node->sources[1]), length = node->sources[0]->type.length;
    if (index >= length)
        return FAIL(machine, "index-out-of-range", node->span,
                    "Index %d is out of range for a vector of %u", (int32_t)index, length);
    return finish(machine, element_of(machine, node->sources[0], index));
}

static const char *spell(Machine *machine, Dtype dtype, Value value) {
    Buffer literal = {0};
    uir_write_literal(&literal, (Scalar){dtype, value});
    const char *spelling = arena_text(machine->arena, buffer_text(&literal)).data;
    buffer_free(&literal);
    return spelling;
}

static bool run_arithmetic(Machine *machine, const Node *node) {
    Value operands[UOP_MAX_ARITY] = {0}, result;
    for (uint32_t i = 0; i < node->count; i++)
        operands[i] = value_of(machine, node->sources[i]);
    if (uir_compute(node->op, node->sources[0]->type.dtype, node->type.dtype, operands, &result))
        return finish(machine, result);
    if (node->op == UOP_CAST)
        return FAIL(machine, "invalid-cast", node->span, "%s does not fit in an i32",
                    spell(machine, DTYPE_F32, operands[0]));
    if (node->op == UOP_SHL)
        return FAIL(machine, "invalid-shift", node->span, "A shift is by 0 to 31 bits, not %d",
                    (int32_t)operands[1]);
    return FAIL(machine, "division-by-zero", node->span, "Division by zero");
}

static bool step(Machine *machine) {
    Task *task = &machine->tasks.items[machine->tasks.count - 1];
    const Node *node = task->node;
    if (task->next_source < node->count)
        return demand(machine, node->sources[task->next_source++]);
    if (uop_is_arithmetic(node->op))
        return run_arithmetic(machine, node);
    if (node->op == UOP_CALL)
        return task->next_source == node->count ? enter_call(machine, task)
                                                : leave_call(machine, node);
    if (node->op == UOP_PARAM)
        return run_param(machine, node);
    if (node->op == UOP_INDEX)
        return run_index(machine, node);
    const Tuple *vector = tuple_of_sources(machine, node);
    return vector && finish(machine, vector->number);
}

static bool evaluate(Machine *machine, const Node *node) {
    bool running = demand(machine, node);
    while (running && machine->tasks.count)
        running = step(machine);
    return running;
}

static bool values_equal(Dtype dtype, Value a, Value b) {
    return a == b || (dtype == DTYPE_F32 && f32_of(a) == f32_of(b));
}

static bool holds(Machine *machine, const Statement *assertion) {
    const Node *left = assertion->node->sources[0], *right = assertion->node->sources[1];
    ValueType type = left->type;
    if (value_of(machine, left) == value_of(machine, right))
        return true;
    for (uint32_t i = 0; i == 0 || i < type.length; i++) {
        Value a = element_of(machine, left, i), b = element_of(machine, right, i);
        if (!values_equal(type.dtype, a, b))
            return FAIL(machine, "assert-failed", assertion->span,
                        "Assert %%%.*s failed: %s is not %s%s", TEXT_ARG(assertion->name),
                        spell(machine, type.dtype, a), spell(machine, type.dtype, b),
                        type.length ? arena_format(machine->arena, " at index %u", i) : "");
    }
    return true;
}

UirStatus uir_evaluate(Program *program, UirResult *result) {
    Budget *budget = &program->graph.budget;
    Machine machine = {budget, budget->arena, program->diagnostics,
                       .cells = ARENA_ARRAY(budget->arena, Cell, program->graph.node_count)};
    if (!machine.cells)
        return UIR_MEMORY_LIMIT;
    for (const Statement *statement = program->first; statement; statement = statement->next) {
        const Node *node = statement->node;
        if (node->op != UOP_ASSERT)
            continue;
        if (!evaluate(&machine, node->sources[0]) || !evaluate(&machine, node->sources[1]))
            return budget->arena->exhausted ? UIR_MEMORY_LIMIT : UIR_RUNTIME_ERROR;
        if (!holds(&machine, statement)) {
            result->failed_assert = statement->name;
            return UIR_ASSERT_FAILED;
        }
        result->asserts_passed++;
    }
    return UIR_OK;
}
