// The way back along a segment of the tape, which turns recorded steps into gradients.
//
// The *adjoint* of a node is the derivative of the function's result with respect to that node's
// value. The result's own adjoint is 1. The sweep visits the nodes from last to first, and each one
// adds to its operands' adjoints what its rule says that they gain. For `fn x -> x * sin(x)`:
//
//     node               its adjoint          what its operands gain
//     3 = TMUL 1, 2      1                    node 2 gains x, and node 1 gains sin(x)
//     2 = MSIN 1         x                    node 1 gains x * cos(x)
//     1 = LEAF           sin(x) + x * cos(x), which is the gradient
//
// A segment is *closed* if it refers to no node before its mark. No outer `grad` can then depend on
// it, so its sweep computes plain numbers, and the segment is dropped. Otherwise it is *open*: its
// sweep is itself recorded, and all of it stays for the outer `grad` to differentiate.
#include <string.h>

#include "vm/grad/rules.h"
#include "vm/grad/tape.h"
#include "vm/tensor/tensor.h"

typedef struct {
    Machine *machine;
    uint32_t mark, first_step, end;
    uint32_t *adjoint_nodes; // for an open segment, the node of each node's adjoint; else NULL
} Sweep;

// Tracing moves the tape, so a pointer to a node does not outlive a computation.
static TapeNode *node_at(const Sweep *s, uint32_t index) {
    return &s->machine->tape.nodes[index];
}

static bool wants(const Sweep *s, uint32_t index) {
    return index > s->mark && node_at(s, index)->is_wanted;
}

// A unit if there is none.
static Value take_adjoint(const Sweep *s, uint32_t index) {
    TapeNode *node = node_at(s, index);
    if (node->adjoint_kind == ADJOINT_NONE)
        return VALUE_UNIT;
    Value adjoint = node->adjoint_kind == ADJOINT_FLOAT ? value_float(node->adjoint.real)
                                                        : value_tensor(node->adjoint.tensor);
    node->adjoint_kind = ADJOINT_NONE;
    adjoint.node = s->adjoint_nodes ? s->adjoint_nodes[index - s->mark] : 0;
    return adjoint;
}

static bool put_adjoint(const Sweep *s, uint32_t index, Value adjoint) {
    if (value_failed(adjoint))
        return false;
    TapeNode *node = node_at(s, index);
    node->adjoint_kind = adjoint.tag == TAG_TENSOR ? ADJOINT_TENSOR : ADJOINT_FLOAT;
    if (adjoint.tag == TAG_TENSOR)
        node->adjoint.tensor = adjoint.tensor;
    else
        node->adjoint.real = adjoint.real;
    if (s->adjoint_nodes)
        s->adjoint_nodes[index - s->mark] = adjoint.node;
    return true;
}

static Origin origin_of(const Sweep *s, uint32_t index) {
    const TapeNode *before = node_at(s, index - 1);
    return before->kind == NODE_ORIGIN ? (Origin){before->origin_op, before->origin_location}
                                       : (Origin){0};
}

// Points the run's failure at a node's step. If that is not known, it will point at the `grad`.
static bool fail_at(const Sweep *s, uint32_t index) {
    s->machine->culprit = origin_of(s, index);
    return false;
}

// ---- Which nodes matter

static bool depends(const Sweep *s, uint32_t operand, bool *is_open) {
    *is_open |= operand && operand < s->mark;
    return wants(s, operand);
}

// Finds the nodes that depend on this segment's own leaves, and not only on those of an outer or
// an inner `grad`: a rule that is applied needlessly could fail. Returns whether it is open.
static bool find_wanted(const Sweep *s) {
    bool is_open = false;
    for (uint32_t index = s->mark + 1; index < s->end; index++) {
        TapeNode *node = node_at(s, index);
        bool is_wanted = index < s->first_step;
        if (node->kind == NODE_RECORD) {
            const Record *record = (const Record *)node->object;
            for (uint32_t i = 0; i + 1 < record->object.count; i++)
                if (derivative_flows(node->op, i))
                    is_wanted |= depends(s, record->items[i].node, &is_open);
        } else if (node->kind != NODE_MARK) {
            is_wanted |= depends(s, node->left, &is_open);
            is_wanted |= depends(s, node->right, &is_open);
        }
        node->is_wanted = is_wanted;
    }
    return is_open;
}

// ---- Any node, by the general rules

static Value with_node(Value value, uint32_t node) {
    value.node = node;
    return value;
}

// Spells out a compact node's step, with `operands` for storage.
static RecordedStep step_of(const TapeNode *node, uint32_t index, Value operands[3]) {
    static const uint8_t opcodes[] = {
        [NODE_INDEX] = OP_INDEX, [NODE_INDEX_ADD] = OP_INDEX_ADD, [NODE_INDEX_SET] = OP_INDEX_SET,
        [NODE_LEAF] = OP_TADD,   [NODE_RECORD] = OP_NOP,
#define ELEMENTWISE(name, ...) [NODE_##name] = OP_##name,
#include "bytecode/operations.def"
    };
    RecordedStep step = {opcodes[node->kind], .operands = operands, .count = 2};
    if (node->kind == NODE_RECORD) {
        const Record *record = (const Record *)node->object;
        uint32_t count = record->object.count - 1;
        return (RecordedStep){node->op, node->number, record->items, count,
                              .result = record->items[count]};
    }
    if (node->kind == NODE_LEAF) { // a copy, which is a sum with a constant
        operands[0] = with_node(node->object ? VALUE_UNIT : value_float(0), node->left);
        operands[1] = value_float(0);
    } else if (node->kind == NODE_INDEX) {
        operands[0] = with_node(value_object(node->object), node->left);
        operands[1] = value_int((int64_t)node->position);
    } else if (node->kind == NODE_INDEX_ADD || node->kind == NODE_INDEX_SET) {
        operands[0] = with_node(VALUE_UNIT, node->left);
        operands[1] = with_node(value_float(0), node->right);
        operands[step.count++] = value_int((int64_t)node->position);
    } else {
        step.count = opcode_table[step.op].pops;
        operands[0] = with_node(value_float(node->x), node->left);
        operands[1] = with_node(value_float(node->y), node->right);
        double result = step.count == 2 ? scalar_value(step.op, node->x, node->y) : node->y;
        step.result = with_node(value_float(result), index);
    }
    return step;
}

static bool gains(const Sweep *s, const RecordedStep *step, uint32_t operand) {
    return wants(s, step->operands[operand].node) && derivative_flows(step->op, operand);
}

// Operands go from last to first, and the first to gain takes the gradient's reference. That lets
// the gradient of a tensor which a loop fills pass down the loop without being copied.
static bool propagate(const Sweep *s, uint32_t index) {
    Value storage[3], gradient = take_adjoint(s, index);
    RecordedStep step = step_of(node_at(s, index), index, storage);
    step.is_traced = s->adjoint_nodes;
    s->machine->tape.origin = origin_of(s, index);
    uint32_t first = 0;
    while (first < step.count && !gains(s, &step, first))
        first++;
    if (first == step.count)
        value_release(&s->machine->heap, gradient);
    for (uint32_t i = step.count; i-- > first;) {
        if (i > first && !gains(s, &step, i))
            continue;
        uint32_t target = step.operands[i].node;
        Value share = i > first ? value_retain(gradient) : gradient;
        Value total = rules_accumulate(s->machine, &step, i, share, take_adjoint(s, target));
        if (!put_adjoint(s, target, total)) {
            if (i > first)
                value_release(&s->machine->heap, gradient);
            return fail_at(s, index);
        }
    }
    return true;
}

// ---- The commonest nodes of a closed segment, without a call

ALWAYS_INLINE void add_float(TapeNode *node, double gain) {
    if (node->adjoint_kind) {
        node->adjoint.real += gain;
        return;
    }
    // The sweep soon reads all the bit-fields as one word, and would stall on a narrower store.
    uint64_t fields, is_float;
    memcpy(&fields, node, sizeof fields);
    memcpy(&is_float, &(TapeNode){.adjoint_kind = ADJOINT_FLOAT}, sizeof is_float);
    fields |= is_float;
    __asm__("" : "+r"(fields));
    memcpy(node, &fields, sizeof fields);
    node->adjoint.real = gain;
}

ALWAYS_INLINE bool takes_float(const TapeNode *nodes, uint32_t index) {
    return index && nodes[index].is_wanted && nodes[index].adjoint_kind != ADJOINT_TENSOR;
}

ALWAYS_INLINE double compute(Opcode op, double x, double y, Failure *failure) {
    if (UNLIKELY(scalar_fault(op, x, y)) && !failure->fault)
        *failure = (Failure){scalar_fault(op, x, y), x, y};
    return scalar_value(op, x, y);
}

// False if the node is of another kind.
ALWAYS_INLINE bool propagate_scalar(TapeNode *nodes, const TapeNode *node, Failure *failure) {
    double g = node->adjoint.real, x = node->x, y = node->y;
    uint32_t left = node->left, right = node->right;
    switch ((int)node->kind) {
#define F(name, p, q) compute(OP_##name, p, q, failure)
#define G(name, p) compute(OP_##name, p, 0, failure)
#define K(number) (number)
#define NONE 0
#define ELEMENTWISE(name, pops, cost, value, fails, fault, for_x, for_y)                    \
    case NODE_##name: {                                                                     \
        __attribute__((unused)) double r = (pops) == 2 ? scalar_value(OP_##name, x, y) : y; \
        if (derivative_elementwise_traits(OP_##name, 1) && takes_float(nodes, right))       \
            add_float(&nodes[right], for_y);                                                \
        if (takes_float(nodes, left))                                                       \
            add_float(&nodes[left], for_x);                                                 \
        return true;                                                                        \
    }
#include "bytecode/operations.def"
    default: return false;
    }
}

// The element that a subscript named, in a node's adjoint. NULL if there is no such thing yet.
ALWAYS_INLINE double *adjoint_element(const TapeNode *node, size_t position) {
    bool exists = node->adjoint_kind == ADJOINT_TENSOR && position < node->adjoint.tensor->count;
    return exists ? &node->adjoint.tensor->elements[position] : NULL;
}

ALWAYS_INLINE bool propagate_index(TapeNode *nodes, const TapeNode *node) {
    double *element = adjoint_element(&nodes[node->left], node->position);
    if (!element || !tensor_is_spare(nodes[node->left].adjoint.tensor))
        return false;
    *element += node->adjoint.real;
    return true;
}

// The adjoint passes from the updated tensor to the one before the update, without a copy.
ALWAYS_INLINE bool propagate_update(TapeNode *nodes, TapeNode *node) {
    double *element = adjoint_element(node, node->position);
    TapeNode *before = &nodes[node->left];
    bool overwrites = node->kind == NODE_INDEX_SET;
    if (!element || !node->left || !before->is_wanted || before->adjoint_kind ||
        (overwrites && !tensor_is_spare(node->adjoint.tensor)))
        return false;
    if (takes_float(nodes, node->right))
        add_float(&nodes[node->right], *element);
    if (overwrites)
        *element = 0;
    before->adjoint = node->adjoint;
    before->adjoint_kind = ADJOINT_TENSOR;
    node->adjoint_kind = ADJOINT_NONE;
    return true;
}

static bool sweep_closed(const Sweep *s) {
    enum { READ_AHEAD = 128 }; // a long tape has left the cache by the time that it is swept
    TapeNode *nodes = s->machine->tape.nodes; // nothing is traced, so they stay where they are
    Failure failure = {0};
    for (TapeNode *node = nodes + s->end; node-- > nodes + s->first_step;) {
        __builtin_prefetch(node - nodes > READ_AHEAD ? node - READ_AHEAD : node, 1);
        bool is_float = node->adjoint_kind == ADJOINT_FLOAT;
        if (is_float && propagate_scalar(nodes, node, &failure)) {
            if (LIKELY(!failure.fault))
                continue;
            machine_fault(s->machine, failure.fault, failure.x, failure.y);
            return fail_at(s, (uint32_t)(node - nodes));
        }
        bool is_update = node->kind == NODE_INDEX_ADD || node->kind == NODE_INDEX_SET;
        bool is_done = !node->adjoint_kind ||
                       (node->kind == NODE_INDEX && is_float && propagate_index(nodes, node)) ||
                       (is_update && propagate_update(nodes, node));
        if (!is_done && !propagate(s, (uint32_t)(node - nodes)))
            return false;
        tape_release_object(&s->machine->heap, node);
    }
    return true;
}

static bool sweep_open(const Sweep *s) {
    for (uint32_t index = s->end; index-- > s->first_step;)
        if (node_at(s, index)->adjoint_kind && !propagate(s, index))
            return false;
    return true;
}

// ---- The end of a segment

static Value gradient_of(const Sweep *s, uint32_t leaf) {
    Value adjoint = take_adjoint(s, leaf);
    const Tensor *outline = (const Tensor *)node_at(s, leaf)->object;
    if (adjoint.tag != TAG_UNIT)
        return adjoint;
    if (!outline)
        return value_float(0);
    Tensor *zeros = tensor_new_like(s->machine, outline);
    if (zeros)
        memset(zeros->elements, 0, zeros->count * sizeof(double));
    return value_tensor(zeros);
}

static Value collect(const Sweep *s, Value result) {
    Record *tuple = record_new(&s->machine->heap, NULL, s->first_step - s->mark);
    if (!tuple)
        return machine_stop(s->machine, VM_MEMORY_LIMIT);
    tuple->items[0] = result;
    for (uint32_t leaf = s->mark + 1; leaf < s->first_step; leaf++)
        if (value_failed(tuple->items[leaf - s->mark] = gradient_of(s, leaf)))
            return VALUE_NONE;
    return value_object(&tuple->object);
}

static void seed(const Sweep *s, Value result) {
    if (wants(s, result.node))
        put_adjoint(s, result.node, value_float(1));
}

static Value finish_closed(const Sweep *s, Value result) {
    Machine *m = s->machine;
    seed(s, result);
    if (!sweep_closed(s))
        return VALUE_NONE;
    Value tuple = collect(s, with_node(result, result.node < s->mark ? result.node : 0));
    for (uint32_t leaf = s->mark + 1; leaf < s->first_step; leaf++)
        tape_release_object(&m->heap, node_at(s, leaf));
    m->tape.count = s->mark;
    return tuple;
}

static Value finish_open(Sweep *s, Value result) {
    Machine *m = s->machine;
    size_t size = (s->end - s->mark) * sizeof *s->adjoint_nodes;
    if (!(s->adjoint_nodes = heap_allocate(&m->heap, size)))
        return machine_stop(m, VM_MEMORY_LIMIT);
    seed(s, result);
    Value tuple = sweep_open(s) ? collect(s, result) : VALUE_NONE;
    heap_free(&m->heap, s->adjoint_nodes, size);
    m->tape.has_inner_grads = true;
    return tuple;
}

// The next `grad` will reuse the tape's memory, unless that is too much to keep from other uses.
static void stop_recording(Machine *m) {
    enum { KEPT_SHARE = 4 };
    Tape *tape = &m->tape;
    tape->is_recording = tape->has_inner_grads = false;
    if (tape->capacity * sizeof(TapeNode) > m->heap.limit / KEPT_SHARE) {
        heap_free_array(&m->heap, tape->nodes, tape->capacity, sizeof(TapeNode));
        tape->nodes = NULL;
        tape->capacity = 0;
    }
}

Value tape_finish(Machine *m, Value result) {
    if (!machine_check(m, result, TAG_FLOAT)) {
        value_release(&m->heap, result);
        return VALUE_NONE;
    }
    Tape *tape = &m->tape;
    TapeNode mark = tape->nodes[tape->mark];
    Sweep s = {m, tape->mark, tape->mark + 1 + (uint32_t)mark.position, .end = tape->count};
    bool is_nested = s.mark > 0;
    bool is_open = (is_nested || tape->has_inner_grads) && find_wanted(&s);
    Value tuple = is_open ? finish_open(&s, result) : finish_closed(&s, result);
    if (value_failed(tuple))
        return VALUE_NONE;
    tape->mark = mark.left;
    if (!is_nested)
        stop_recording(m);
    return tuple;
}
