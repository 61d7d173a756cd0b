// Values as bytes: how arguments enter the VM and results leave it, within a process or between
// two. A datum is a kind byte and its contents; a tuple's items follow it, in order.
#pragma once

#include <string.h>

#include "value/signature.h"

enum { DATUM_MAX_DEPTH = 2048 }; // of tuples within tuples

typedef enum {
    DATUM_UNIT,
    DATUM_BOOL,
    DATUM_INT,
    DATUM_FLOAT,
    DATUM_STRING,
    DATUM_TENSOR,
    DATUM_TUPLE,
    DATUM_FUNCTION,
} DatumKind;

// One decoded datum, without a tuple's items. It borrows from the bytes that it was read from.
typedef struct {
    DatumKind kind;
    int64_t integer; // DATUM_INT and DATUM_BOOL
    double real;     // DATUM_FLOAT
    Text bytes;      // a string, which need not be UTF-8; or a tensor's elements
    Shape shape;     // of rank 1 or more
    uint32_t count;  // of a tuple's items
} Datum;

// The caller goes on to add a tuple's items, or a tensor's elements.
void datum_write(Buffer *out, const Datum *datum);

// Floats are little-endian, and a tensor's go row by row. That is how they lie in memory, in a
// binary tensor of JSON and in most .npy files, so a whole tensor is moved with one memcpy.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Bagl needs a little-endian processor");

static inline void datum_add_element(Buffer *out, double element) {
    buffer_add(out, (Text){(const char *)&element, sizeof element});
}

static inline double datum_element(Text elements, size_t index) {
    double element;
    memcpy(&element, elements.data + index * sizeof element, sizeof element);
    return element;
}

// False, with the reader failed, on malformed bytes.
bool datum_read(Reader *reader, Datum *datum);

// Passes over one whole value. False if it is malformed or deeper than DATUM_MAX_DEPTH.
bool datum_skip(Reader *reader);

// The number of a tensor's elements, or if it has none, of its empty rows.
int64_t datum_entry_count(const Datum *tensor);

// The types of a tuple's items, which hold their names. Returns NULL if the type is NULL, or is not
// that of such a tuple.
const Signature *datum_item_types(const Datum *tuple, const Signature *type);

// Writes one whole value as source text would spell it, until `out` fails. With `shorten`, the
// middle of a large tensor gives way to `…`. Malformed bytes fail the reader.
void datum_display(Buffer *out, Reader *reader, bool shorten);
// The same, with the names that `type` gives to the items of tuples. The type may be NULL.
void datum_display_as(Buffer *out, Reader *reader, const Signature *type, bool shorten);
