// Values as bytes: how arguments enter the VM and results leave it, within a process or between
// two. A datum is a kind byte and its contents; a tuple's items follow it, in order.
#pragma once

#include "value/shape.h"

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
    Text bytes;      // a string, which need not be UTF-8; or a tensor's elements, for reader_double
    Shape shape;     // of rank 1 or more
    uint32_t count;  // of a tuple's items
} Datum;

// The caller goes on to add a tuple's items, or a tensor's elements with buffer_add_double.
void datum_write(Buffer *out, const Datum *datum);

// False, with the reader failed, on malformed bytes.
bool datum_read(Reader *reader, Datum *datum);

// Passes over one whole value. False if it is malformed or deeper than DATUM_MAX_DEPTH.
bool datum_skip(Reader *reader);

// Writes one whole value as source text would spell it, until `out` fails. With `shorten`, the
// middle of a large tensor gives way to `…`. Malformed bytes fail the reader.
void datum_display(Buffer *out, Reader *reader, bool shorten);
