#include "uir/graph.h"

enum { BOOL = 1 << DTYPE_BOOL, I32 = 1 << DTYPE_I32, F32 = 1 << DTYPE_F32 };

const UopInfo uir_ops[UOP_COUNT] = {
    [UOP_CONST] = {"const", 1, 0, false},
    [UOP_PARAM] = {"param", 1, 0, false},
    [UOP_CALL] = {"call", 0, 0, false},
    [UOP_STACK] = {"stack", 0, 0, false},
    [UOP_INDEX] = {"index", 2, 0, false},
    [UOP_ASSERT] = {"assert", 2, 0, false},
    [UOP_CAST] = {"cast", 1, BOOL | I32 | F32, false},
    [UOP_RECIP] = {"recip", 1, F32, false},
    [UOP_ADD] = {"add", 2, I32 | F32, true},
    [UOP_MUL] = {"mul", 2, I32 | F32, true},
    [UOP_MAX] = {"max", 2, I32 | F32, true},
    [UOP_XOR] = {"xor", 2, BOOL | I32, true},
    [UOP_CMPLT] = {"cmplt", 2, I32 | F32, false},
    [UOP_SHL] = {"shl", 2, I32, false},
    [UOP_DIV] = {"div", 2, I32, false},
    [UOP_MOD] = {"mod", 2, I32, false},
    [UOP_WHERE] = {"where", 3, BOOL | I32 | F32, false},
};

const char *const uir_dtype_names[DTYPE_COUNT] = {"void", "bool", "i32", "f32"};

const char *uir_type_name(Arena *arena, ValueType type) {
    const char *dtype = uir_dtype_names[type.dtype];
    return type.length ? arena_format(arena, "%s[%u]", dtype, type.length) : dtype;
}

static uint32_t hash_key(const NodeKey *key) {
    uint32_t hash = table_mix(key->op * DTYPE_COUNT + key->type.dtype, key->arg);
    hash = table_mix(hash, key->type.length);
    for (uint32_t i = 0; i < key->count; i++)
        hash = table_mix(hash, key->sources[i]->id);
    return hash;
}

static bool has_key(const void *item, const void *wanted) {
    const Node *node = item;
    const NodeKey *key = wanted;
    return node->op == key->op && type_equal(node->type, key->type) && node->arg == key->arg &&
           node->count == key->count &&
           (!key->count || !memcmp(node->sources, key->sources, key->count * sizeof(Node *)));
}

Node *uir_intern(Graph *graph, NodeKey key) {
    uint32_t hash = hash_key(&key);
    graph->budget.steps_left -= 1 + key.count;
    Node *node = table_find(&graph->table, &graph->budget.steps_left, hash, has_key, &key);
    if (node)
        return node;
    Arena *arena = graph->budget.arena;
    size_t size = sizeof(Node) + key.count * sizeof(Node *);
    node = size <= ARENA_MAX_OBJECT ? arena_object(arena, size) : arena_array(arena, size, 1);
    if (!node)
        return NULL;
    *node = (Node){key.op, key.type, key.arg, key.count, .id = graph->node_count++};
    for (uint32_t i = 0; i < key.count; i++)
        node->sources[i] = key.sources[i];
    table_add(&graph->table, graph->budget.arena, hash, node);
    return node;
}
