// Writes a value as CSV, for a spreadsheet to open.
#pragma once

#include "value/signature.h"

// Adds the rows of one whole datum. `type` gives the headings, and may be NULL. Returns NULL, or
// why the value has no such form, as a clause that can follow a colon.
const char *sheet_write(Buffer *out, Text datum, const Signature *type, char separator);
