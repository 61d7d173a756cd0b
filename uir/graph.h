// Operations, their types, and the hash-consed graph that holds them.
#pragma once

#include "base/source.h"
#include "uir/budget.h"

typedef enum { DTYPE_VOID, DTYPE_BOOL, DTYPE_I32, DTYPE_F32, DTYPE_COUNT } Dtype;

typedef struct {
    Dtype dtype;
    uint32_t length; // 0 for a scalar
} ValueType;

typedef enum {
    UOP_CONST,
    UOP_PARAM,
    UOP_CALL,
    UOP_STACK,
    UOP_INDEX,
    UOP_ASSERT,
    // The rest are arithmetic: they take scalars and give one.
    UOP_CAST,
    UOP_RECIP,
    UOP_ADD,
    UOP_MUL,
    UOP_MAX,
    UOP_XOR,
    UOP_CMPLT,
    UOP_SHL,
    UOP_DIV,
    UOP_MOD,
    UOP_WHERE,
} Uop;

enum { UOP_COUNT = UOP_WHERE + 1, UOP_MAX_ARITY = 3 };

typedef struct {
    const char *name;
    uint8_t arity;  // 0 for one or more operands
    uint8_t dtypes; // a bit for each dtype that arithmetic accepts
    bool commutative;
} UopInfo;

extern const UopInfo uir_ops[UOP_COUNT];
extern const char *const uir_dtype_names[DTYPE_COUNT];

typedef struct Node Node;
struct Node {
    Uop op;
    ValueType type;
    uint32_t arg;                // a constant's bits, or a param's slot
    uint32_t count;              // of sources; a call's first is its body
    uint32_t id;                 // greater than those of its sources
    Span span;                   // of the first statement that made it
    const struct Params *params; // the checker's; NULL if it depends on none
    struct Notes *notes;         // the simplifier's
    Node *sources[];
};

typedef LIST(Node *) Nodes;

// What makes a node the node that it is.
typedef struct {
    Uop op;
    ValueType type;
    uint32_t arg, count;
    Node *const *sources;
} NodeKey;

typedef struct {
    Budget budget;
    Table table;
    uint32_t node_count;
} Graph;

// The one node with this key. NULL only if it has too many sources for arena_object, and the arena
// is exhausted.
Node *uir_intern(Graph *graph, NodeKey key);

const char *uir_type_name(Arena *arena, ValueType type);

static inline bool type_equal(ValueType a, ValueType b) {
    return a.dtype == b.dtype && a.length == b.length;
}

static inline bool uop_is_arithmetic(Uop op) {
    return op >= UOP_CAST;
}

// Whether it counts towards a program's size.
static inline bool uop_is_counted(Uop op) {
    return op != UOP_CONST && op != UOP_PARAM;
}
