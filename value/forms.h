// The *forms* of a request's arguments are what machine code is made for: each argument's kind,
// each tensor's shape, and the value of each `size`. They hold nothing else of the arguments.
//
// As bytes, they are the arguments' data (value/datum.h) without the contents: for each, a byte for
// the kind, and then a tuple's count, a tensor's shape, or whether an int is a size and its value.
#pragma once

#include "value/datum.h"
#include "value/signature.h"

// There is no machine code for arguments with more parts than this.
enum { FORMS_MAX_COUNT = 256 };

typedef struct {
    DatumKind kind;
    uint32_t count; // of a tuple's items, whose forms follow
    Shape shape;
    bool is_size;
    int64_t size;
} ArgumentShape;

// Writes the forms of the arguments that a program of this type is applied to. Returns false if
// there are too many.
bool forms_describe(Buffer *out, const Signature *type, Text arguments);

// Returns false at the end, and with the reader failed if the bytes are malformed.
bool forms_read(Reader *reader, ArgumentShape *form);
