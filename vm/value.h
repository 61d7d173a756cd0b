// Run-time values. Scalars are unboxed; the rest are immutable objects that count their references.
// A tensor with one reference may be overwritten by its owner, since nobody can tell.
#pragma once

#include "value/shape.h"
#include "vm/heap.h"

typedef enum {
    TAG_UNIT,
    TAG_INT, // these three equal their SlotKind
    TAG_FLOAT,
    TAG_BOOL,
    TAG_NONE, // no value: what a function returns once it has recorded a failure
    TAG_STRING,
    TAG_TENSOR,
    TAG_TUPLE,
    TAG_CLOSURE,
} Tag;

typedef struct VmFunction VmFunction;
typedef struct Op Op;
typedef struct Object Object;
typedef struct String String;
typedef struct Tensor Tensor;
typedef struct Record Record;

typedef struct {
    union {
        struct {
            uint32_t tag;
            uint32_t node; // of the tape, if `grad` is following this float or tensor; else 0
        };
        uint64_t head; // both at once
    };
    union {
        int64_t integer; // a bool too, as 0 or 1
        double real;
        Object *object;
        String *string;
        Tensor *tensor;
        Record *record;
        const Op *call; // in a frame's link
    };
} Value;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a head without a node equals its tag");

// The count of a constant, which lives in its program's arena. No run can bring it to 0 or 1.
#define OBJECT_IMMORTAL (UINT64_C(1) << 62)

struct Object {
    union {
        uint64_t references;
        Record *next_dead;
    };
    uint32_t tag;
    uint32_t count; // a string's bytes, or a record's items; see also Tensor
};

struct String {
    Object object;
    char bytes[];
};

// Row-major, and of rank 1 or more. A tensor usually holds its elements itself, just after these
// fields. Two other sorts hold none:
//
// - A *view* reads adjacent elements of its `owner`, which holds its own, and keeps that one alive.
// - An *outline* is only a shape, and its `elements` is NULL. Only the tape has these.
struct Tensor {
    Object object; // its `count` is 1 if this tensor holds its elements, and otherwise 0
    double *elements;
    size_t count;
    Tensor *owner;
    Shape shape;
};

// The elements of a tensor that has this many start a cache line, for the sake of vector loops.
enum { TENSOR_ALIGNED_FROM = 64, TENSOR_ALIGNMENT = 64 };

// The bytes of a tensor that holds `count` elements.
ALWAYS_INLINE size_t tensor_bytes(size_t count) {
    return sizeof(Tensor) + count * sizeof(double) +
           (count >= TENSOR_ALIGNED_FROM ? TENSOR_ALIGNMENT : 0);
}

// Whether the holder of a reference may overwrite the elements, since nobody else can see them.
ALWAYS_INLINE bool tensor_is_spare(const Tensor *tensor) {
    const Tensor *owner = tensor->owner;
    return tensor->object.references == 1 &&
           (LIKELY(!owner) || (owner->object.references == 1 && owner->count == tensor->count));
}

// A tuple, or a closure and its captures. An item that is the closure itself is not counted.
struct Record {
    Object object;
    VmFunction *function;
    Value items[];
};

#define VALUE_UNIT ((Value){.head = TAG_UNIT})
#define VALUE_NONE ((Value){.head = TAG_NONE})

ALWAYS_INLINE Value value_int(int64_t integer) {
    return (Value){.head = TAG_INT, .integer = integer};
}

ALWAYS_INLINE Value value_float(double real) {
    return (Value){.head = TAG_FLOAT, .real = real};
}

ALWAYS_INLINE Value value_bool(bool truth) {
    return (Value){.head = TAG_BOOL, .integer = truth};
}

// Takes over the caller's reference. NULL gives VALUE_NONE.
ALWAYS_INLINE Value value_tensor(Tensor *tensor) {
    return (Value){.head = tensor ? TAG_TENSOR : TAG_NONE, .tensor = tensor};
}

ALWAYS_INLINE Value value_object(Object *object) {
    return (Value){.head = object->tag, .object = object};
}

ALWAYS_INLINE bool value_failed(Value value) {
    return value.tag == TAG_NONE;
}

ALWAYS_INLINE bool value_is_object(Value value) {
    return value.tag > TAG_NONE;
}

ALWAYS_INLINE bool value_is_number(Value value) {
    return value.tag == TAG_FLOAT || value.tag == TAG_TENSOR;
}

ALWAYS_INLINE bool value_is_spare_tensor(Value value) {
    return value.tag == TAG_TENSOR && tensor_is_spare(value.tensor);
}

ALWAYS_INLINE Value value_retain(Value value) {
    if (value_is_object(value))
        value.object->references++;
    return value;
}

// Frees an object and whatever only it refers to, in constant stack.
void object_free(Heap *heap, Object *object);

ALWAYS_INLINE void object_release(Heap *heap, Object *object) {
    if (--object->references == 0)
        object_free(heap, object);
}

ALWAYS_INLINE void value_release(Heap *heap, Value value) {
    if (value_is_object(value))
        object_release(heap, value.object);
}

// The caller fills in the items. A tuple has no function. NULL if it does not fit.
ALWAYS_INLINE Record *record_new(Heap *heap, VmFunction *function, uint32_t count) {
    Record *record = heap_allocate(heap, sizeof(Record) + count * sizeof(Value));
    if (LIKELY(record)) {
        record->object = (Object){{1}, function ? TAG_CLOSURE : TAG_TUPLE, count};
        record->function = function;
    }
    return record;
}

const char *tag_name(Tag tag);
