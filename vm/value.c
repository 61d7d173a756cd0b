#include "vm/value.h"

ALWAYS_INLINE void free_tensor(Heap *heap, Tensor *tensor) {
    Tensor *owner = tensor->owner;
    heap_free(heap, tensor, tensor_bytes(tensor->object.count ? tensor->count : 0));
    if (UNLIKELY(owner) && --owner->object.references == 0)
        heap_free(heap, owner, tensor_bytes(owner->count));
}

// Frees a string or a tensor, and puts any other object on the list of the dead.
ALWAYS_INLINE Record *bury(Heap *heap, Object *object, Record *dead) {
    if (object->tag >= TAG_TUPLE) {
        object->next_dead = dead;
        return (Record *)object;
    }
    if (object->tag == TAG_TENSOR)
        free_tensor(heap, (Tensor *)object);
    else
        heap_free(heap, object, sizeof(String) + object->count);
    return dead;
}

static __attribute__((noinline)) void free_any(Heap *heap, Object *object) {
    for (Record *dead = bury(heap, object, NULL); dead;) {
        Record *record = dead;
        dead = record->object.next_dead;
        for (uint32_t i = 0; i < record->object.count; i++) {
            const Value *item = &record->items[i];
            if (value_is_object(*item) && item->record != record && --item->object->references == 0)
                dead = bury(heap, item->object, dead);
        }
        heap_free(heap, record, sizeof(Record) + record->object.count * sizeof(Value));
    }
}

void object_free(Heap *heap, Object *object) {
    if (object->tag == TAG_TENSOR)
        free_tensor(heap, (Tensor *)object);
    else
        free_any(heap, object);
}

const char *tag_name(Tag tag) {
    switch (tag) {
    case TAG_UNIT:
    case TAG_NONE: break;
    case TAG_INT: return "int";
    case TAG_FLOAT: return "float";
    case TAG_BOOL: return "bool";
    case TAG_STRING: return "string";
    case TAG_TENSOR: return "tensor";
    case TAG_TUPLE: return "tuple";
    case TAG_CLOSURE: return "function";
    }
    return "unit";
}
