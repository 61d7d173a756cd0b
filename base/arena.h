// Memory that is freed all at once, under a cap. What it hands out is zeroed, but for arena_take.
//
// Running out does not unwind the stack. The arena sets `exhausted` and goes on serving small
// objects, from a reserve if malloc itself fails, so that callers need no test after each one.
// In return, every loop that allocates stops once `exhausted` is set. Anything whose size the
// input chooses comes from arena_array, which can return NULL.
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

enum { ARENA_MAX_OBJECT = 4096, ARENA_ALIGNMENT = 8 };

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    char *next;
    size_t left; // in the block that `next` points into
    ArenaBlock *blocks, *reserve;
    size_t reserve_size, used, limit;
    bool exhausted;
} Arena;

// False if there is no memory to start with. arena_free is safe either way.
bool arena_init(Arena *arena, size_t limit);
void arena_free(Arena *arena);

// For an arena that is kept for long, and from now on serves arena_array alone. The full reserve
// would pin down whichever used pages malloc cut it from.
void arena_shrink_reserve(Arena *arena);

// For arena_take.
void arena_refill(Arena *arena);

// Like arena_object, but not zeroed, for a caller that writes every byte.
static inline void *arena_take(Arena *arena, size_t size) {
    size = (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    if (size >= arena->left)
        arena_refill(arena);
    arena->next += size;
    arena->left -= size;
    return arena->next - size;
}

// At most ARENA_MAX_OBJECT bytes. Never NULL.
static inline void *arena_object(Arena *arena, size_t size) {
    return memset(arena_take(arena, size), 0, size);
}
#define ARENA_NEW(arena, Type) ((Type *)arena_object(arena, sizeof(Type)))

// Objects lie in the order that they were made. A walk in about that order, or against it, calls
// this at each one, so that a large program's next page is on its way before it is needed.
typedef enum { ARENA_FORWARD = 4096, ARENA_BACKWARD = -4096 } ArenaDirection;
static inline __attribute__((always_inline)) void arena_read_ahead(const void *object,
                                                                   ArenaDirection direction) {
    // As an integer, because the address may lie outside any object.
    const char *ahead = (const char *)((uintptr_t)object + (uintptr_t)(intptr_t)direction);
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + 64);
}

// NULL, with `exhausted` set, if the array does not fit.
void *arena_array(Arena *arena, size_t count, size_t item_size);
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_array(arena, count, sizeof(Type)))

// NUL-terminated copies. They are empty if they do not fit.
Text arena_text(Arena *arena, Text text);
const char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *arena_vformat(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

// A growable array in an arena, empty when zeroed.
#define LIST(Type)                \
    struct {                      \
        Type *items;              \
        uint32_t count, capacity; \
    }

// Appends an item, which is evaluated first. False, with the list unchanged, if it does not fit.
#define LIST_PUSH(arena, list, ...)                                                     \
    ({                                                                                  \
        __typeof__(list) list_ = (list);                                                \
        __typeof__(*list_->items) item_ = __VA_ARGS__;                                  \
        bool fits_ = list_->count < list_->capacity ||                                  \
                     arena_grow(arena, &list_->items, &list_->capacity, sizeof(item_)); \
        if (fits_)                                                                      \
            list_->items[list_->count++] = item_;                                       \
        fits_;                                                                          \
    })

// Gives an empty list room for `wanted` items, sparing the copies that growth would leave behind.
#define LIST_RESERVE(arena, list, wanted)                                        \
    do {                                                                         \
        __typeof__(list) list_ = (list);                                         \
        void *room_ = arena_array(arena, wanted, sizeof *list_->items);          \
        if (room_)                                                               \
            *list_ = (__typeof__(*list_)){.items = room_, .capacity = (wanted)}; \
    } while (0)

// Loops with `item` pointing at each element in turn.
#define LIST_EACH(item, list)                                                        \
    for (__typeof__(&*(list).items) item = (list).count ? (list).items : NULL; item; \
         item = item + 1 < (list).items + (list).count ? item + 1 : NULL)

// Doubles the array that `items` is the address of. For LIST_PUSH.
bool arena_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size);
