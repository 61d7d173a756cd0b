// Values to and from data (value/datum.h): arguments, results and what PRINT writes.
#pragma once

#include "vm/machine.h"

Value exchange_read(Machine *m, Reader *reader);
// Borrows the value. Fails the run if `out` overflows.
bool exchange_write(Machine *m, Buffer *out, Value value);
bool exchange_print(Machine *m, Value value);

// Decodes big-endian floats.
void exchange_read_elements(double *elements, Text bytes);
