// Questions about nodes that every pass asks.
#include "compiler/ir/ir.h"

int64_t ir_known_size(const Node *tensor, uint32_t axis) {
    const Node *size = axis < tensor->rank && tensor->sizes ? tensor->sizes[axis] : NULL;
    return size && size->op == OP_PUSH_INT && size->integer >= 0 ? size->integer : -1;
}

int64_t ir_known_count(const Node *node) {
    int64_t count = 1;
    for (uint32_t axis = 0; axis < node->rank; axis++) {
        int64_t size = ir_known_size(node, axis);
        if (size < 0 || __builtin_mul_overflow(count, size, &count))
            return -1;
    }
    return count;
}

uint32_t ir_position(const Node *variable) {
    const Region *region = variable->region;
    Nodes all = variable->op == IR_PARAMETER ? region->parameters : region->results;
    uint32_t position = 0;
    while (position < all.count && all.items[position] != variable)
        position++;
    return position;
}

bool ir_holds(Nodes block, const Node *node) {
    for (uint32_t i = block.count; i-- > 0;)
        if (block.items[i] == node)
            return true;
    return false;
}

static uint32_t list_from(const Calls *calls, Span *spans, uint32_t count) {
    for (; calls && count < IR_MAX_CALLS; calls = calls->outer) {
        if (calls->inner)
            count = list_from(calls->inner, spans, count);
        else
            spans[count++] = calls->span;
    }
    return count;
}

uint32_t ir_list_calls(const Calls *calls, Span spans[IR_MAX_CALLS]) {
    return list_from(calls, spans, 0);
}

const Calls *ir_join_calls(Arena *arena, const Calls *inner, const Calls *outer) {
    if (!inner || !outer || inner->count >= IR_MAX_CALLS)
        return inner ? inner : outer;
    Calls *both = ARENA_NEW(arena, Calls);
    *both = (Calls){.count = inner->count + outer->count, .inner = inner, .outer = outer};
    return both;
}

Text ir_literal_shape(const Node *literal, Shape *shape) {
    Instruction instruction = {.op = literal->op,
                               .number = (int32_t)literal->payload->size,
                               .payload = literal->payload->data};
    *shape = (Shape){0};
    return literal->payload->size ? instruction_shape(&instruction, shape) : *literal->payload;
}
