// What a client asks for, read from a body and a query string. docs/api.md gives the fields.
#pragma once

#include <jansson.h>

#include "api/response.h"

enum { REQUEST_MAX_QUERY_FIELDS = 16 };

typedef struct {
    Text name, value; // percent-decoded
} QueryField;

// The request as it arrived. It is borrowed, and outlives the Request that is read from it.
typedef struct {
    Text body;
    bool declared_json; // by its Content-Type
    bool expects_uir;   // its route takes no other language
    QueryField query[REQUEST_MAX_QUERY_FIELDS];
    size_t query_count;
} RequestInput;

typedef struct {
    Text program;
    bool is_bytecode;
    Language language;
    bool optimize;
    bool dump[COMPILER_DUMP_COUNT];
    const char *filename;
    Limits limits;
    const json_t *args; // an array, or NULL

    // These own what the others point to.
    json_t *fields;
    Buffer decoded;
} Request;

// `most` holds the server's limits. False if the request is bad, which `response` then says.
// Either way, the caller calls request_free.
bool request_read(Request *request, const RequestInput *input, Limits most, Response *response);
void request_free(Request *request);

// Frees the arguments, and the other array, early: a tree is many times the size of its text.
void request_drop_args(Request *request);
bool request_wants_dump(const Request *request);
