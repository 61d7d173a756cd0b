// The fields of a request, and the reader of each. A field may arrive in a JSON body, a query or a
// form. request.c turns all three into JSON, so each field is checked in one place.
#pragma once

#include "api/request.h"

enum { FIELD_MAX_QUOTED = 64 };

typedef struct {
    Request *request;
    Arena *arena;
    Response *response;
    uint32_t given; // has a bit for each field that was seen, by its place in the table
    bool has_program, names_language;
} FieldReader;

typedef struct {
    const char *name;
    bool is_text; // in a query or a form, its value is plain text and not JSON
    bool (*read)(FieldReader *reader, const Json *value);
} Field;

// Every function here returns false or NULL after it has refused the request.
#define FIELD_REFUSE(reader, ...) \
    response_refuse((reader)->response, RESPONSE_BAD_REQUEST, __VA_ARGS__)
// The two arguments for "%.*s" that quote the start of a client's text.
#define FIELD_QUOTED(text) \
    (int)((text).size < FIELD_MAX_QUOTED ? (text).size : FIELD_MAX_QUOTED), (text).data

const Field *field_find(FieldReader *reader, Text name);
// A null value counts as left out.
bool field_set(FieldReader *reader, const Field *field, const Json *value);

// These two borrow their text.
bool field_set_program(FieldReader *reader, Text program, bool is_bytecode);
bool field_add_library(FieldReader *reader, SourceFile library);

// Checks that the fields agree with each other, and fills in the defaults that depend on them.
bool fields_settle(FieldReader *reader);
