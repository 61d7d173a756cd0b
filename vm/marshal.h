// Values to and from data (value/datum.h): arguments, results and what PRINT writes.
#pragma once

#include "value/signature.h"
#include "vm/machine.h"

Value marshal_read(Machine *m, Reader *reader);
// Borrows the value. Fails the run if `out` overflows.
bool marshal_write(Machine *m, Buffer *out, Value value);
// The type, which may be NULL and need not fit, gives the names in tuples.
bool marshal_print(Machine *m, Value value, const Signature *type);
