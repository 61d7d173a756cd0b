// The time limit of a process that runs one program. As in the service, it ends the process: so the
// VM polls for nothing, and a run is stopped even in the middle of a matrix product.
#pragma once

#include "base/text.h"

// Unless it is cancelled in time, writes `message` to `descriptor` and exits with
// EXIT_PROGRAM_ERROR. It borrows the message until then.
void deadline_set(uint32_t milliseconds, int descriptor, Text message);
void deadline_cancel(void);
