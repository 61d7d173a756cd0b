// Chooses the stack instructions for one function's IR.
//
// A value that is made just before its one use stays on the stack, and any other is stored in a
// variable. A node's `mark` says which, or else which capture holds it. An arm becomes a jump over
// its code, and a region's parameters and results become variables that its REPEATs and BREAKs
// store to. For example, `let y = x * x in if y > 1.0 then y else 0.0` gives:
//
//     %2 = tmul %1, %1         LOAD x, LOAD x, FMUL, STORE y     y has two uses
//     %3 = fgt %2, 1.0         LOAD y, PUSH 1.0, FGT             %3 stays on the stack
//     when %3 { break %2 }     JUMP_IF_FALSE next, LOAD y, RETURN
//     break 0.0                next: PUSH 0.0, RETURN
#include "bytecode/derivative.h"
#include "compiler/emit/code.h"

#define ON_STACK UINT32_MAX
#define CAPTURED (UINT32_C(1) << 31)

enum { MAX_TREE_HEIGHT = 32 };

// Where a BREAK leads.
typedef struct {
    Opcode leaves; // RETURN or HALT; or else JUMP, to `end`
    Label end;
    Nodes results;
} Exit;

typedef struct {
    const Exit *exit;
    Label start, end;
    Nodes parameters;
} Target;

typedef struct {
    Code *code;
    const Function *function;
    uint32_t arm;
    uint32_t straight_from; // no label or jump stands at or after this position
    uint32_t last_label;    // the position of the latest
} Selector;

static void select_block(Selector *s, Nodes block, const Target *target);
static void push(Selector *s, Node *node, uint32_t below);

static bool is_stuck(const Selector *s) {
    return context_exhausted(s->code->context);
}

// ---- Steps, labels and variables. Once memory runs out, they are all number 0, which exists.

static Step *add(Selector *s, Instruction instruction) {
    Code *code = s->code;
    LIST_PUSH(code->context->arena, &code->steps,
              (Step){.instruction = instruction, .arm = s->arm});
    return &code->steps.items[code->steps.count ? code->steps.count - 1 : 0];
}

static Step *add_numbered(Selector *s, Opcode op, uint32_t number) {
    return add(s, (Instruction){.op = op, .number = (int32_t)number});
}

static Label new_label(Selector *s) {
    return LIST_PUSH(s->code->context->arena, &s->code->labels, 0) ? s->code->labels.count - 1 : 0;
}

static void jump(Selector *s, Opcode op, Label label) {
    add_numbered(s, op, label);
    s->straight_from = s->code->steps.count;
}

static void place(Selector *s, Label label) {
    uint32_t *count = &s->code->steps.count;
    const Instruction *last =
        *count > s->last_label ? &s->code->steps.items[*count - 1].instruction : NULL;
    if (last && last->op == OP_JUMP && (Label)last->number == label)
        --*count;
    s->code->labels.items[label] = s->straight_from = s->last_label = *count;
}

static SlotKind slot_kind(const Node *node) {
    static const SlotKind kinds[KIND_TENSOR + 1] = {
        [KIND_INT] = SLOT_INT, [KIND_FLOAT] = SLOT_FLOAT, [KIND_BOOL] = SLOT_BOOL};
    return kinds[node->kind];
}

// `region` is the one about to be opened, if the node is its parameter.
static void declare(Selector *s, Node *node, const Region *region) {
    Code *code = s->code;
    Variable variable = {.kind = slot_kind(node),
                         .region_depth = code->lingering.count + (region != NULL),
                         .loop_depth = code->loops.count + (region && region->repeats)};
    node->mark =
        LIST_PUSH(code->context->arena, &code->variables, variable) ? code->variables.count - 1 : 0;
}

// NULL unless the node has one.
static Variable *variable_of(const Selector *s, const Node *node) {
    bool has_one = node->mark < CAPTURED && !ir_is_static(node) && node != s->function->self;
    return has_one ? &s->code->variables.items[node->mark] : NULL;
}

static void store(Selector *s, const Node *node) {
    Variable *variable = &s->code->variables.items[node->mark];
    add_numbered(s, OP_STORE_LOCAL, node->mark);
    if (!variable->first_store)
        variable->first_store = s->code->steps.count;
}

static void load(Selector *s, Opcode op, const Node *node) {
    Variable *variable = &s->code->variables.items[node->mark];
    Step *step = add_numbered(s, op, node->mark);
    variable->last_load = s->code->steps.count;
    if (variable->loop_depth < s->code->loops.count) {
        variable->loop_end = s->code->loops.items[variable->loop_depth];
        step->is_reread = true;
    }
}

// A last use inside a region is not on every path, or is in a loop and cannot take the tensor.
static void note_if_lingering(Code *code, uint32_t number) {
    Variable *variable = &code->variables.items[number];
    if (number && variable->region_depth < code->lingering.count) {
        variable->next_expiring = code->lingering.items[variable->region_depth];
        code->lingering.items[variable->region_depth] = number;
    }
}

static void drop(Selector *s, uint32_t variable) {
    add_numbered(s, OP_TAKE_LOCAL, variable);
    add_numbered(s, OP_POP, 0);
}

static bool passes(const Node *terminator, const Node *value) {
    IR_EACH (operand, terminator->operands)
        if (*operand == value)
            return true;
    return false;
}

// Lets go of what a region that has ended was the last to use, and of the state that it left
// behind.
static void drop_lingering(Selector *s, const Region *region, uint32_t first) {
    for (uint32_t at = first; at && !is_stuck(s); at = s->code->variables.items[at].next_expiring)
        drop(s, at);
    const Node *last = ir_last(region->body);
    IR_EACH (parameter, region->parameters)
        if (slot_kind(*parameter) == SLOT_ANY &&
            !(last->op == IR_BREAK && passes(last, *parameter)))
            drop(s, (*parameter)->mark);
}

// ---- Values

static uint32_t index_of(Selector *s, const Node *lambda) {
    Code *code = s->code;
    if (!lambda->function->index && LIST_PUSH(code->context->arena, &code->functions, lambda))
        lambda->function->index = code->functions.count - 1;
    return lambda->function->index;
}

// Tells the loader what it could not work out from the instruction.
static void assert_kind(Selector *s, const Node *node) {
    static const Opcode opcodes[] = {
        [SLOT_INT] = OP_AS_INT, [SLOT_FLOAT] = OP_AS_FLOAT, [SLOT_BOOL] = OP_AS_BOOL};
    if (slot_kind(node) != SLOT_ANY)
        add_numbered(s, opcodes[slot_kind(node)], 0);
}

static void push_all(Selector *s, Nodes nodes, uint32_t below) {
    if (nodes.count > BAGLC_MAX_SLOTS - below)
        context_give_up(s->code->context, s->code->context->focus);
    for (uint32_t i = 0; i < nodes.count && !is_stuck(s); i++)
        push(s, nodes.items[i], below + i);
}

static void push_call(Selector *s, const Node *call, uint32_t below) {
    Nodes arguments = {call->operands.items, call->operands.count - 1};
    const Node *callee = ir_operand(call, arguments.count);
    Instruction instruction = {.op = OP_CALL, .number = (int32_t)arguments.count};
    if (callee == s->function->self) {
        instruction.op = OP_CALL_SELF;
    } else if (callee->op == IR_LAMBDA && ir_is_static(callee)) {
        instruction.op = OP_CALL_FUNCTION;
        instruction.function = index_of(s, callee);
    }
    push_all(s, instruction.op == OP_CALL ? call->operands : arguments, below);
    add(s, instruction)->source = call;
}

static Opcode float_opcode(Opcode op) {
    switch ((int)op) {
    case OP_TADD: return OP_FADD;
    case OP_TSUB: return OP_FSUB;
    case OP_TMUL: return OP_FMUL;
    case OP_TDIV: return OP_FDIV;
    case OP_TNEG: return OP_FNEG;
    default: return op;
    }
}

static Instruction instruction_of(Selector *s, const Node *node) {
    if (node->op == IR_LAMBDA)
        return (Instruction){.op = OP_MAKE_CLOSURE,
                             .number = (int32_t)node->operands.count,
                             .function = index_of(s, node)};
    const OpcodeInfo *info = &opcode_table[node->op];
    Instruction instruction = {.op = node->kind == KIND_FLOAT ? float_opcode(node->op) : node->op};
    if (ir_is_constant(node)) {
        instruction.integer = node->integer;
        if (node->op == OP_PUSH_INT && node->integer != (int32_t)node->integer)
            instruction.op = OP_PUSH_LONG;
    } else if (info->format >= FORMAT_STRING) {
        instruction.payload = node->payload->data;
        instruction.number = (int32_t)node->payload->size;
    } else {
        instruction.number = info->format == FORMAT_COUNT
                                 ? (int32_t)(node->operands.count - info->pops)
                                 : node->number;
    }
    return instruction;
}

// Any tensor may not fit in memory, and the tape blames an instruction for its derivative.
static bool may_be_blamed(const Node *node) {
    return ir_has_effect(node) || node->kind == KIND_TENSOR || ir_is_call(node) ||
           (node->kind == KIND_FLOAT && derivative_traits(node->op, 0) & DERIVATIVE_MAY_FAIL);
}

// Computes a node, with `below` values on the stack already.
static void compute(Selector *s, const Node *node, uint32_t below) {
    if (node->op == OP_CALL) {
        push_call(s, node, below);
        assert_kind(s, node);
        return;
    }
    push_all(s, node->operands, below);
    Step *step = add(s, instruction_of(s, node));
    if (may_be_blamed(node))
        step->source = node;
    OpcodeResult result = opcode_table[step->instruction.op].result;
    if (result == RESULT_ANY || (result == RESULT_NUMBER && !scalar_is_elementwise(node->op)))
        assert_kind(s, node);
}

static void push(Selector *s, Node *node, uint32_t below) {
    if (ir_is_static(node) || node->mark == ON_STACK) {
        compute(s, node, below);
    } else if (node == s->function->self) {
        add_numbered(s, OP_LOAD_SELF, 0);
    } else if (node->mark & CAPTURED) {
        add_numbered(s, OP_LOAD_CAPTURE, node->mark & ~CAPTURED);
        assert_kind(s, node);
    } else {
        load(s, OP_LOAD_LOCAL, node);
        if (node->uses && --node->uses == 0 && slot_kind(node) == SLOT_ANY)
            note_if_lingering(s->code, node->mark);
    }
}

static void select_value(Selector *s, Node *node) {
    compute(s, node, 0);
    if (node->uses) {
        declare(s, node, NULL);
        store(s, node);
    } else if (node->op == IR_LAMBDA || opcode_table[node->op].result != RESULT_NOTHING) {
        add_numbered(s, OP_POP, 0);
    }
}

// Marks the operands that are computed, in order, just before `end`. Returns where they start.
static uint32_t keep_on_stack(Nodes block, uint32_t end, const Node *user, uint32_t height) {
    arena_read_ahead(user, ARENA_BACKWARD);
    for (uint32_t i = user->operands.count; i-- > 0 && height < MAX_TREE_HEIGHT;) {
        while (end > 0 && ir_is_static(block.items[end - 1]))
            end--;
        Node *operand = ir_operand(user, i);
        if (end > 0 && block.items[end - 1] == operand && operand->uses == 1) {
            operand->mark = ON_STACK;
            end = keep_on_stack(block, end - 1, operand, height + 1);
        }
    }
    return end;
}

// ---- Control

static bool can_be_skipped(const Node *node) {
    if (node->mark != ON_STACK)
        return true;
    IR_EACH (operand, node->operands)
        if (!can_be_skipped(*operand))
            return false;
    return !ir_has_effect(node);
}

// `&&` and `||` evaluate both sides, but nothing can tell if a side without effects is skipped.
static void jump_unless(Selector *s, Node *condition, Label otherwise) {
    bool is_logic = condition->op == OP_AND || condition->op == OP_OR;
    if (!is_logic || condition->mark != ON_STACK || !can_be_skipped(ir_operand(condition, 1))) {
        push(s, condition, 0);
        jump(s, OP_JUMP_IF_FALSE, otherwise);
    } else if (condition->op == OP_AND) {
        jump_unless(s, ir_operand(condition, 0), otherwise);
        jump_unless(s, ir_operand(condition, 1), otherwise);
    } else {
        Label second = new_label(s), then = new_label(s);
        jump_unless(s, ir_operand(condition, 0), second);
        jump(s, OP_JUMP, then);
        place(s, second);
        jump_unless(s, ir_operand(condition, 1), otherwise);
        place(s, then);
    }
}

static void select_arm(Selector *s, const Node *when, const Target *target) {
    Code *code = s->code;
    Arm arm = {.end = new_label(s), .region_end = target->end, .outer = s->arm};
    jump_unless(s, ir_operand(when, 0), arm.end);
    s->arm = LIST_PUSH(code->context->arena, &code->arms, arm) ? code->arms.count - 1 : 0;
    select_block(s, *when->arm, target);
    s->arm = arm.outer;
    place(s, arm.end);
}

static void select_break(Selector *s, Nodes values, const Exit *exit) {
    if (exit->leaves == OP_JUMP) {
        for (uint32_t i = 0; i < values.count; i++) {
            push(s, values.items[i], 0);
            store(s, exit->results.items[i]);
        }
        jump(s, OP_JUMP, exit->end);
        return;
    }
    if (values.items[0]->op == OP_CALL && values.items[0]->mark == ON_STACK)
        push_call(s, values.items[0], 0); // a tail call, so nothing may follow it
    else
        push(s, values.items[0], 0);
    jump(s, exit->leaves, 0);
}

// Has a parameter's next value computed in the parameter's own local, if it is free by then.
static bool share_local(Selector *s, Nodes values, uint32_t index, const Node *parameter) {
    Variable *next = variable_of(s, values.items[index]), *old = variable_of(s, parameter);
    if (!next || !old || next->shares || next->kind != old->kind ||
        next->first_store <= s->straight_from || next->first_store <= old->last_load)
        return false;
    IR_EACH (value, values)
        if (*value == parameter)
            return false;
    next->shares = parameter->mark;
    return true;
}

static void select_repeat(Selector *s, Nodes values, const Target *target) {
    Node **parameters = target->parameters.items;
    bool *moved = ARENA_ARRAY(s->code->context->arena, bool, values.count + 1);
    if (!moved)
        return;
    for (uint32_t i = 0; i < values.count; i++)
        moved[i] = values.items[i] != parameters[i] && !share_local(s, values, i, parameters[i]);
    for (uint32_t i = 0; i < values.count; i++)
        if (moved[i])
            push(s, values.items[i], i);
    for (uint32_t i = values.count; i-- > 0;)
        if (moved[i])
            store(s, parameters[i]);
        else
            load(s, OP_KEEP, values.items[i]);
    jump(s, OP_JUMP, target->start);
}

static void select_body(Selector *s, const Region *region, const Exit *exit, Label end) {
    Code *code = s->code;
    Target target = {exit, new_label(s), end, region->parameters};
    uint32_t loop_count = code->loops.count;
    if (region->repeats)
        LIST_PUSH(code->context->arena, &code->loops, end);
    if (!LIST_PUSH(code->context->arena, &code->lingering, 0))
        return;
    place(s, target.start);
    select_block(s, region->body, &target);
    place(s, end);
    code->loops.count = loop_count;
    uint32_t lingering = code->lingering.items[--code->lingering.count];
    if (exit->end == end)
        drop_lingering(s, region, lingering);
}

// With `outer`, the region's results are also those of the one around it.
static void select_region(Selector *s, const Node *node, const Exit *outer) {
    const Region *region = node->region;
    Exit exit = {OP_JUMP, new_label(s), region->results};
    for (uint32_t i = 0; i < region->parameters.count; i++) {
        push(s, ir_operand(node, i), 0);
        declare(s, region->parameters.items[i], region);
        store(s, region->parameters.items[i]);
    }
    IR_EACH (result, region->results)
        declare(s, *result, NULL);
    select_body(s, region, outer ? outer : &exit, exit.end);
}

static bool passes_on(const Node *next, Nodes results) {
    if (next->op != IR_BREAK || next->operands.count != results.count)
        return false;
    for (uint32_t i = 0; i < results.count; i++)
        if (ir_operand(next, i) != results.items[i])
            return false;
    return true;
}

// A branch starts with its first test, so that test's condition can stay on the stack too.
static const Node *first_to_run(const Node *node) {
    bool is_branch = node->op == IR_REGION && !node->region->repeats && !node->operands.count;
    return is_branch && node->region->body.items[0]->op == IR_WHEN ? node->region->body.items[0]
                                                                   : node;
}

static void select_block(Selector *s, Nodes block, const Target *target) {
    // The values of a REPEAT get variables, which share_local can then merge.
    for (uint32_t end = block.count; end-- > 0;)
        if (block.items[end]->op != IR_REPEAT)
            end = keep_on_stack(block, end, first_to_run(block.items[end]), 0);
    for (uint32_t i = 0; i < block.count && !is_stuck(s); i++) {
        Node *node = block.items[i];
        arena_read_ahead(node, ARENA_FORWARD);
        if (node->op == IR_WHEN) {
            select_arm(s, node, target);
        } else if (node->op == IR_BREAK) {
            select_break(s, node->operands, target->exit);
        } else if (node->op == IR_REPEAT) {
            select_repeat(s, node->operands, target);
        } else if (node->op == IR_REGION) {
            bool is_last = passes_on(block.items[i + 1], node->region->results);
            select_region(s, node, is_last ? target->exit : NULL);
            i += is_last;
        } else if (node->mark != ON_STACK && !ir_is_static(node)) {
            select_value(s, node);
        }
    }
}

// A function with a loop reads each capture once, into a local.
static void select_captures(Selector *s, Nodes captures) {
    for (uint32_t i = 0; i < captures.count && !is_stuck(s); i++) {
        Node *capture = captures.items[i];
        capture->mark = CAPTURED | i;
        if (s->function->has_loop) {
            push(s, capture, 0);
            capture->uses = 0; // that count was another function's
            declare(s, capture, NULL);
            store(s, capture);
        }
    }
}

void code_select(Code *code, const Node *lambda) {
    const Region *region = &lambda->function->region;
    Selector s = {.code = code, .function = lambda->function};
    code->steps.count = code->loops.count = code->lingering.count = 0;
    code->variables.count = code->labels.count = code->arms.count = 1;
    IR_EACH (parameter, region->parameters)
        declare(&s, *parameter, region);
    select_captures(&s, lambda->operands);
    Exit exit = {.leaves = lambda == code->functions.items[0] ? OP_HALT : OP_RETURN};
    select_body(&s, region, &exit, new_label(&s));
}
