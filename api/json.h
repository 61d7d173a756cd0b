// JSON text. It is read by jansson, and written straight into a Buffer, because a result can hold
// millions of numbers. Whatever bytes go in, valid JSON in valid UTF-8 comes out.
#pragma once

#include <jansson.h>

#include "base/source.h"

// Enough for a column of one-digit numbers, `[[0],[1]]`, the densest tensor in real use.
enum { JSON_BASE_MEMORY = 16 << 20, JSON_MEMORY_PER_BYTE = 44 };

// Parses any JSON value, after a byte order mark if there is one. The caller calls json_decref.
// An integer beyond 64 bits is read as a float. A text whose tree would take more than
// JSON_BASE_MEMORY, and JSON_MEMORY_PER_BYTE for each of its bytes, is refused unparsed.
// On failure it returns NULL and adds the cause, with its position, to `error`.
json_t *json_parse(Text text, Buffer *error);

// The bytes of a JSON string.
Text json_text(const json_t *string);

// A byte that is not UTF-8 becomes U+FFFD.
void json_write_string(Buffer *out, Text text);
// `inf`, `-inf` and `nan` are strings.
void json_write_float(Buffer *out, double value);
// To the microsecond.
void json_write_milliseconds(Buffer *out, int64_t nanoseconds);
void json_write_location(Buffer *out, Location location);
// Writes one whole datum, until `out` fails. The datum must have passed datum_skip.
void json_write_datum(Buffer *out, Reader *reader);

// Starts a member of an object, after its first.
void json_write_key(Buffer *out, const char *key);
// Adds a whole member, after the first, whose value is a string.
void json_write_member(Buffer *out, const char *key, const char *string);
