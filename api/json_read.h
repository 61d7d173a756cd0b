// Reads JSON text into a tree that takes 16 bytes for each value.
//
// Requests are read here and not by a library, for three reasons. A tensor can have millions of
// numbers, and the daemon must know beforehand how much memory they take. The WebAssembly build has
// to read exactly what the service reads. And clients write two things that strict readers refuse:
// Python's bare NaN, Infinity and -Infinity, and JavaScript's 1e20 with all of its digits.
#pragma once

#include "base/buffer.h"

enum {
    JSON_MAX_DEPTH = 2048,
    JSON_MAX_SIZE = 1 << 30,
    // Reading takes at most this many bytes for each byte of text, whatever the text is, and 32 KB
    // more for brackets that are never closed.
    JSON_MEMORY_PER_BYTE = 10,
};

typedef enum {
    JSON_KIND_NULL,
    JSON_KIND_BOOL,
    JSON_KIND_INT, // a number without a point or an exponent, if it fits in 64 bits
    JSON_KIND_FLOAT,
    JSON_KIND_STRING,
    JSON_KIND_ARRAY,
    JSON_KIND_OBJECT,
    JSON_KIND_FILE, // no text gives this kind: it is an argument that came as a file
} JsonKind;

typedef struct {
    Text name, bytes; // the name may be empty
} JsonFile;

// A zeroed value is null.
typedef struct Json Json;
struct Json {
    JsonKind kind;
    uint32_t count; // of a string's bytes, an array's items or an object's members
    union {
        bool truth;
        int64_t integer;
        double real;
        const char *string; // it has a NUL after it, and may hold others
        const Json *items;  // an object has two for each member: its name, then its value
        const JsonFile *file;
    };
};

// A value and everything in it. The tree borrows nothing from the text that it was read from.
typedef struct {
    Json root;
    void *memory;
    size_t size; // of the memory
} JsonTree;

// Reads one value, after a byte order mark if there is one. An object may not have a name twice.
// On failure it returns false and adds the cause, with its line and column, to `error`.
// Either way, the caller calls json_free.
bool json_read(JsonTree *tree, Text text, Buffer *error);
void json_free(JsonTree *tree);

// The functions below accept NULL, and values of any kind.

static inline bool json_is(const Json *value, JsonKind kind) {
    return value && value->kind == kind;
}

// The number of an array's items, and 0 for anything else.
static inline size_t json_length(const Json *array) {
    return json_is(array, JSON_KIND_ARRAY) ? array->count : 0;
}

// An array's item, or NULL if there is none at that index.
static inline const Json *json_item(const Json *array, size_t index) {
    return index < json_length(array) ? &array->items[index] : NULL;
}

// A string's bytes, which are empty for anything else.
static inline Text json_text(const Json *string) {
    return json_is(string, JSON_KIND_STRING) ? (Text){string->string, string->count} : text_of("");
}

// Returns false unless the value is an int or a float.
static inline bool json_number(const Json *value, double *number) {
    bool is_int = json_is(value, JSON_KIND_INT), is_float = json_is(value, JSON_KIND_FLOAT);
    *number = is_int ? (double)value->integer : is_float ? value->real : 0;
    return is_int || is_float;
}

// These two take an object, and an index below its count.
static inline Text json_member_name(const Json *object, size_t index) {
    return json_text(&object->items[2 * index]);
}

static inline const Json *json_member_value(const Json *object, size_t index) {
    return &object->items[2 * index + 1];
}

// The value of the member with this name, or NULL. It looks at each member in turn.
const Json *json_member(const Json *object, Text name);
