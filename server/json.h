// JSON text. It is read by jansson, and written straight into a Buffer, because a result can hold
// millions of numbers. Whatever bytes go in, valid JSON in valid UTF-8 comes out.
#pragma once

#include <jansson.h>

#include "base/source.h"

// Parses any JSON value, after a byte order mark if there is one. The caller calls json_decref.
// On failure it returns NULL and adds the cause, with its position, to `error`.
json_t *json_parse(Text text, Buffer *error);

// The bytes of a JSON string.
Text json_text(const json_t *string);

// A byte that is not UTF-8 becomes U+FFFD.
void json_write_string(Buffer *out, Text text);
// `inf`, `-inf` and `nan` are strings.
void json_write_float(Buffer *out, double value);
void json_write_location(Buffer *out, Location location);
// Writes one whole datum, until `out` fails. The datum must have passed datum_skip.
void json_write_datum(Buffer *out, Reader *reader);

// Starts a member of an object, after its first.
void json_write_key(Buffer *out, const char *key);
