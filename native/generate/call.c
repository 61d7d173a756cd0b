// Functions, closures and tuples, and the operations that are left to the VM's kernels.
//
// A closure is a Record of the VM. Its items are its captures, and its `function` is the address of
// code that takes boxed arguments. A call whose callee is known goes straight to the function's
// other entry, which takes each argument in its own type. Either way the callee owns its arguments,
// and borrows the closure.
#include "native/generate/generator.h"
#include "vm/value.h"

enum { MAX_INLINED_NODES = 160 };

// Stores the values one after another, each with a reference of its own.
static void store_all(Generator *g, Term address, Nodes values) {
    for (uint32_t i = 0; i < values.count; i++) {
        Term boxed = pass_boxed(g, values.items[i]);
        store_boxed(g, write_offset(g->w, address, i * sizeof(Value)), boxed);
    }
}

static Term stored_on_stack(Generator *g, Nodes values) {
    Term slot = write_slot(g->w, (values.count + 1) * sizeof(Value));
    store_all(g, slot, values);
    return slot;
}

// ---- Functions

static LLVMTypeRef boxed_entry_type(const Writer *w) {
    return LLVMFunctionType(w->boxed, (LLVMTypeRef[]){w->pointer, w->pointer}, 2, false);
}

static Term declare(Generator *g, LLVMTypeRef type) {
    Term function = add_function(g->w, "function", type);
    LLVMSetFunctionCallConv(function, LLVMFastCallConv);
    return function;
}

// Returns the number of nodes in a block, and adds its calls of `self` to `calls`.
static size_t measure(Nodes block, const Node *self, size_t *calls) {
    size_t size = block.count;
    IR_EACH (node, block) {
        *calls += (*node)->op == OP_CALL && ir_last((*node)->operands) == self;
        size += ir_block(*node) ? measure(*ir_block(*node), self, calls) : 0;
        size += (*node)->kind == KIND_TENSOR || (*node)->op == IR_LOOP || (*node)->op == IR_LAMBDA
                    ? MAX_INLINED_NODES
                    : 0;
    }
    return size;
}

// Most calls of a recursion are near its leaves, so a few levels of inlining remove most of them.
static unsigned count_copies(const Function *function) {
    size_t calls = 0, size = measure(function->region.body, function->self, &calls), total = size;
    unsigned count = 0;
    for (size_t level = size * calls;
         calls && count < MAX_COPIES && (total += level) <= MAX_INLINED_NODES; level *= calls)
        count++;
    return count;
}

// LLVM may then make one call where there are two with the same arguments.
static bool is_function_of_numbers(const Generator *g, const Routine *routine) {
    const Region *region = &routine->function->region;
    bool is_pure =
        !g->prints && !g->catches_calls && !routine->captures.count && routine->copy_count;
    IR_EACH (parameter, region->parameters)
        is_pure &= (*parameter)->kind != KIND_ANY && (*parameter)->kind != KIND_TENSOR;
    const Node *result = region->results.items[0];
    return is_pure && result->kind != KIND_TENSOR &&
           (result->kind != KIND_ANY || tuple_like(result));
}

Routine *routine_of(Generator *g, Function *function, Nodes captures) {
    uint32_t index = function->index;
    if (index < g->routines.count && g->routines.items[index]->function == function)
        return g->routines.items[index];
    Nodes parameters = function->region.parameters;
    LLVMTypeRef *types = ARENA_ARRAY(g->arena, LLVMTypeRef, parameters.count + 1);
    for (uint32_t i = 0; i < parameters.count; i++)
        types[i] = passing_type(g, parameters.items[i]);
    types[parameters.count] = g->w->pointer;
    LLVMTypeRef result = passing_type(g, function->region.results.items[0]);
    LLVMTypeRef type =
        LLVMFunctionType(result, types, parameters.count + (captures.count > 0), false);
    Routine *routine = ARENA_NEW(g->arena, Routine);
    *routine =
        (Routine){function, captures, declare(g, type), .copy_count = count_copies(function)};
    for (unsigned i = 0; i < routine->copy_count; i++)
        add_attribute(g->w, routine->copies[i] = declare(g, type), "alwaysinline");
    if (is_function_of_numbers(g, routine))
        mark_as_pure(g->w, routine->direct);
    function->index = g->routines.count;
    LIST_PUSH(g->arena, &g->routines, routine);
    return routine;
}

// The routine of an IR_LAMBDA or an IR_SELF. The second is inside its function, which is known.
static Routine *routine_named(Generator *g, const Node *node) {
    return routine_of(g, node->function, node->operands);
}

static void check_stack(Generator *g) {
    Writer *w = g->w;
    Term here = write_stack_pointer(w);
    Term limit = write_load(w, w->integer, write_state(w, offsetof(NativeState, stack_limit)));
    Detour detour = detour_begin(w, write_compare(w, LLVMIntULT, here, limit));
    CALL_IMPORT(w, native_grow_stack, here);
    detour_end(w, detour, NULL, NULL);
}

static void write_body(Generator *g, Routine *routine, Term target) {
    Writer *w = g->w;
    Function *function = routine->function;
    Nodes parameters = function->region.parameters;
    plan_function(g->arena, function, routine->captures);
    writer_begin(w, target);
    g->routine = routine;
    g->give_up = NULL;
    Scope scope = {.exit = open_exit(g, &function->region)};
    g->scope = &scope;
    for (uint32_t i = 0; i < parameters.count; i++)
        write_set(w, scope.exit->parameters[i], LLVMGetParam(target, i));
    Term closure = routine->captures.count ? LLVMGetParam(target, parameters.count) : NULL;
    for (uint32_t i = 0; i < routine->captures.count; i++)
        if (!ir_is_static(routine->captures.items[i]))
            receive_boxed(g, routine->captures.items[i], load_boxed(g, record_item(g, closure, i)),
                          false);
    if (function->self && closure)
        receive_boxed(g, function->self, box_object(g, TAG_CLOSURE, closure), false);
    if (target == routine->direct && routine != g->routines.items[0])
        check_stack(g);
    generate_region_body(g, &scope);
    LLVMBuildRet(w->builder, write_get(w, scope.exit->results[0]));
    if (w->frame_size > NATIVE_MAX_FRAME)
        g->refusal = "a function needs too much of the stack";
}

void generate_routine(Generator *g, Routine *routine) {
    for (unsigned i = 0; i <= routine->copy_count; i++) {
        g->self = i < routine->copy_count ? routine->copies[i] : routine->direct;
        write_body(g, routine, i ? routine->copies[i - 1] : routine->direct);
    }
    g->routine = NULL;
}

static Term call_directly(Generator *g, const Routine *routine, Term *arguments, Term closure) {
    uint32_t count = routine->function->region.parameters.count;
    arguments[count] = closure;
    Term call = LLVMBuildCall2(g->w->builder, LLVMGlobalGetValueType(routine->direct),
                               routine == g->routine ? g->self : routine->direct, arguments,
                               count + (routine->captures.count > 0), "");
    LLVMSetInstructionCallConv(call, LLVMFastCallConv);
    return call;
}

static Term has_failed(Writer *w) {
    Term flag = write_load(w, w->integer, write_state(w, offsetof(NativeState, has_failed)));
    return write_compare(w, LLVMIntNE, flag, term_int(w, 0));
}

void generate_boxed_entry(Generator *g, Routine *routine) {
    Writer *w = g->w;
    const Region *region = &routine->function->region;
    Scope scope = {0};
    g->scope = &scope;
    writer_begin(w, routine->boxed);
    Term *arguments = ARENA_ARRAY(g->arena, Term, region->parameters.count + 1);
    for (uint32_t i = 0; i < region->parameters.count; i++) {
        Term address = write_offset(w, LLVMGetParam(routine->boxed, 1), i * sizeof(Value));
        arguments[i] = unbox_passed(g, region->parameters.items[i], load_boxed(g, address));
    }
    Term result = call_directly(g, routine, arguments, LLVMGetParam(routine->boxed, 0));
    LLVMBuildRet(w->builder, box_passed(g, region->results.items[0], result));
    g->scope = NULL;
}

Term boxed_entry(Generator *g, Routine *routine) {
    if (!routine->boxed)
        routine->boxed = add_function(g->w, "closure", boxed_entry_type(g->w));
    return routine->boxed;
}

static Term write_record(Generator *g, Term function, Nodes items) {
    Term record = CALL_IMPORT(g->w, native_new_record, function, term_int(g->w, items.count));
    store_all(g, record_item(g, record, 0), items);
    return box_object(g, LLVMIsNull(function) ? TAG_TUPLE : TAG_CLOSURE, record);
}

Term write_closure(Generator *g, const Node *lambda) {
    Term code = boxed_entry(g, routine_named(g, lambda));
    return write_record(g, LLVMConstBitCast(code, g->w->pointer), lambda->operands);
}

// ---- Calls

static void change_muting(Generator *g, int64_t change) {
    Writer *w = g->w;
    Term address = write_state(w, offsetof(NativeState, muted));
    if (g->node->is_quiet)
        write_store(w, address,
                    write_plus(w, write_load(w, w->integer, address), term_int(w, change)));
}

// A callee that fails gives a result that holds no reference.
static void finish_call(Generator *g) {
    Writer *w = g->w;
    change_muting(g, -1);
    if (!g->catches_calls)
        return;
    Term failed = has_failed(w);
    write_store(w, write_state(w, offsetof(NativeState, has_failed)), term_int(w, false));
    fail_if(g, failed);
}

// Takes the result of the VM's work, which is VALUE_NONE after an error.
static void receive_from_vm(Generator *g, const Node *node, Term result) {
    Term tag = LLVMBuildExtractValue(g->w->builder, result, 0, "");
    fail_if(g, write_compare(g->w, LLVMIntEQ, tag, term_int(g->w, TAG_NONE)));
    receive_boxed(g, node, result, true);
}

static void generate_call(Generator *g, const Node *node) {
    Writer *w = g->w;
    const Node *callee = ir_last(node->operands);
    Nodes values = ir_range(node->operands, 0, node->operands.count - 1);
    if (callee->op == IR_BYTECODE) {
        Text file = *callee->payload;
        receive_from_vm(g, node,
                        CALL_IMPORT(w, native_delegate, term_bytes(w, file.data, file.size),
                                    term_int(w, (int64_t)file.size), stored_on_stack(g, values),
                                    term_int(w, values.count)));
        return;
    }
    change_muting(g, 1);
    if (callee->op == IR_LAMBDA || callee->op == IR_SELF) {
        const Routine *routine = routine_named(g, callee);
        const Region *region = &routine->function->region;
        Term *arguments = ARENA_ARRAY(g->arena, Term, values.count + 1);
        for (uint32_t i = 0; i < values.count; i++)
            arguments[i] = pass_value(g, values.items[i], region->parameters.items[i], NULL);
        Term closure = routine->captures.count ? boxed_object(g, item_of(g, callee)->term) : NULL;
        Term result = call_directly(g, routine, arguments, closure);
        finish_call(g);
        receive(g, node, region->results.items[0], result);
        return;
    }
    Term closure = boxed_object(g, item_of(g, callee)->term);
    Term code = write_load(w, LLVMPointerType(boxed_entry_type(w), 0),
                           write_offset(w, closure, offsetof(Record, function)));
    Term result = LLVMBuildCall2(w->builder, boxed_entry_type(w), code,
                                 (Term[]){closure, stored_on_stack(g, values)}, 2, "");
    finish_call(g);
    receive_boxed(g, node, result, true);
}

// ---- Other objects

static void generate_field(Generator *g, const Node *node) {
    if (operand_item(g, 0)->form == FORM_TUPLE) {
        bind(node, tuple_item(g, operand_item(g, 0), (uint32_t)node->number));
        return;
    }
    Term tuple = boxed_object(g, operand_item(g, 0)->term);
    receive_boxed(g, node, load_boxed(g, record_item(g, tuple, (uint32_t)node->number)), true);
    const Item *item = fact_of(node)->item;
    if (item->form != FORM_SCALAR)
        write_retain(g, item->object ? item->object : item->term);
}

static void generate_show(Generator *g, const Node *node) {
    Writer *w = g->w;
    Text type = node->op == OP_SHOW ? *node->payload : (Text){"", 0};
    Term value = pass_boxed(g, ir_operand(node, 0));
    CALL_IMPORT(w, native_show, LLVMBuildExtractValue(w->builder, value, 0, ""),
                LLVMBuildExtractValue(w->builder, value, 1, ""),
                term_bytes(w, type.data, type.size), term_int(w, (int64_t)type.size));
    receive_boxed(g, node, value, node->kind == KIND_ANY || node->kind == KIND_TENSOR);
}

void generate_kernel_call(Generator *g, const Node *node) {
    Writer *w = g->w;
    int32_t number = opcode_table[node->op].format == FORMAT_NUMBER ? node->number : 0;
    Term result =
        CALL_IMPORT(w, native_operate, term_int(w, node->op), term_int(w, number),
                    stored_on_stack(g, node->operands), term_int(w, node->operands.count));
    receive_from_vm(g, node, result);
}

bool generate_object(Generator *g, Node *node) {
    Writer *w = g->w;
    switch (node->op) {
    case OP_CALL: generate_call(g, node); return true;
    case OP_FIELD: generate_field(g, node); return true;
    case OP_PRINT:
    case OP_SHOW: generate_show(g, node); return true;
    case IR_LAMBDA: receive_boxed(g, node, write_closure(g, node), true); return true;
    case OP_MAKE_TUPLE:
        if (tuple_is_plain(node))
            bind(node, tuple_make(g, node));
        else
            receive_boxed(g, node, write_record(g, LLVMConstNull(w->pointer), node->operands),
                          true);
        return true;
    case OP_PUSH_STRING: {
        Text text = *node->payload;
        Term string = CALL_IMPORT(w, native_new_string, term_bytes(w, text.data, text.size),
                                  term_int(w, (int64_t)text.size));
        receive_boxed(g, node, box_object(g, TAG_STRING, string), true);
        return true;
    }
    default: return false;
    }
}
