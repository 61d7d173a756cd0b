// Writes JSON text straight into a Buffer, with no tree between, because a result can hold millions
// of numbers. Whatever bytes go in, valid JSON in valid UTF-8 comes out.
#pragma once

#include "base/source.h"
#include "value/signature.h"

typedef enum {
    JSON_TENSORS_NESTED, // as arrays of arrays of numbers
    JSON_TENSORS_BINARY, // as {"shape": […], "base64": "…"}
} JsonTensors;

// A byte that is not UTF-8 becomes U+FFFD.
void json_write_string(Buffer *out, Text text);
// `inf`, `-inf` and `nan` are strings.
void json_write_float(Buffer *out, double value);
void json_write_integer(Buffer *out, int64_t value);
// To the microsecond.
void json_write_milliseconds(Buffer *out, int64_t nanoseconds);
void json_write_location(Buffer *out, Location location);
// Writes one whole datum, until `out` fails. The datum must have passed datum_skip. The type may be
// NULL, and is not trusted to fit the datum.
void json_write_datum(Buffer *out, Reader *reader, const Signature *type, JsonTensors tensors);

// Starts a member of an object, after its first.
void json_write_key(Buffer *out, const char *key);
// Adds a whole member, after the first, whose value is a string.
void json_write_member(Buffer *out, const char *key, const char *string);
