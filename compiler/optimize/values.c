#include "compiler/optimize/values.h"

// A miss only loses a saving, so a search gives up early, and no choice of constants can slow it.
// In a long function only the latest few thousand values are found, which keeps the table in cache.
enum { BUCKETS = 8192, MAX_PROBES = 4, REACH = 4096, TENSOR_REACH = 24 };

bool values_init(Values *values, Arena *arena) {
    *values = (Values){.arena = arena, .buckets = ARENA_ARRAY(arena, uint32_t, BUCKETS)};
    return values->buckets;
}

static bool commutes(const Node *node) {
    return node->op == OP_TADD || node->op == OP_TMUL || node->op == OP_IADD || node->op == OP_IMUL;
}

// It ignores the operands' order.
static uint32_t hash_of(const Node *node) {
    uint64_t hash = (uint64_t)(uint32_t)node->number << 8 | node->op;
    IR_EACH (operand, node->operands)
        hash += ir_mix(ir_is_constant(*operand) ? ~(uint64_t)(*operand)->integer : (*operand)->id);
    return (uint32_t)ir_mix(hash);
}

static bool does_the_same(const Node *a, const Node *b) {
    if (a->op != b->op || a->number != b->number || a->operands.count != b->operands.count)
        return false;
    if (commutes(a) && ir_same(ir_operand(a, 0), ir_operand(b, 1)))
        return ir_same(ir_operand(a, 1), ir_operand(b, 0));
    for (uint32_t i = 0; i < a->operands.count; i++)
        if (!ir_same(ir_operand(a, i), ir_operand(b, i)))
            return false;
    return true;
}

Node *values_find_or_add(Values *values, Node *node) {
    uint32_t hash = hash_of(node), *bucket = &values->buckets[hash % BUCKETS];
    uint32_t count = values->entries.count;
    uint32_t floor = count - values->floor > REACH ? count - REACH : values->floor;
    for (uint32_t at = *bucket, probes = 0; at > floor && probes < MAX_PROBES; probes++) {
        const ValueEntry *entry = &values->entries.items[at - 1];
        bool is_near =
            at > values->tensor_floor && count - at < TENSOR_REACH && !entry->node->is_spent;
        if (entry->hash == hash && (is_near || entry->node->kind != KIND_TENSOR) &&
            does_the_same(entry->node, node))
            return entry->node;
        at = entry->older;
    }
    if (LIST_PUSH(values->arena, &values->entries, (ValueEntry){node, hash, *bucket}))
        *bucket = values->entries.count;
    return node;
}

void values_forget(Values *values, uint32_t first_id) {
    uint32_t *count = &values->entries.count;
    while (*count && values->entries.items[*count - 1].node->id >= first_id) {
        const ValueEntry *entry = &values->entries.items[--*count];
        values->buckets[entry->hash % BUCKETS] = entry->older;
    }
    if (values->tensor_floor > *count)
        values->tensor_floor = *count;
}
