// The parts of an answer that describe a program and grow with it: its bindings and its listings.
//
// `room` is the most that the whole response may hold. A part that would pass it is cut short, and
// says so.
#pragma once

#include "api/response.h"

// Adds what /check tells of a program: its bindings, its parameters and the builtins that it uses.
void listing_add_names(Response *response, const Compilation *compilation, size_t room);

typedef struct {
    Text name;
    const char *type;
    Location span, scope;
} ListedBinding;

// Returns false, having added a warning instead, if the binding does not fit.
bool listing_add_binding(Response *response, const ListedBinding *binding, size_t room);

void listing_add_dump(Response *response, const char *name, Text listing, size_t room);
