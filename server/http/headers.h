// The rules of RFC 9110 and RFC 9112 on a request's headers that the HTTP library does not keep.
#pragma once

#include "server/http/exchange.h"

enum {
    HEADERS_MAX_SIZE = 32 << 10, // with the request's first line
    // The library's memory for one connection. It holds the request's headers, a copy of its
    // cookies, a note of each field, and the headers of the answer.
    HEADERS_MEMORY = 80 << 10,
};

// If the headers have left the library no memory for any answer, this writes a refusal to the
// socket itself, shuts it down and returns true.
bool headers_refuse_unanswerable(Exchange *exchange);
// The same for the first line, after which the library may give up without another call.
void headers_refuse_unanswerable_target(Exchange *exchange, const char *target);

// Refuses a request whose headers break a rule. Returns false if the answer must go out at once,
// because it is not known where the body ends.
bool headers_check(Exchange *exchange, const char *version);

// Whether the request's Content-Type is this one, with any parameters.
bool headers_declare(const Exchange *exchange, const char *media_type);
