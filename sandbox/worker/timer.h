// Measures a case, and stops it at its limits on wall time and on processor time.
//
// At a limit a signal's handler sends the case's reply and ends the process. So the VM polls for
// nothing, and a case is stopped even in the middle of a matrix product. The daemon does not depend
// on this: it kills a worker that lets its time limit pass.
#pragma once

#include "sandbox/protocol.h"

// Installs the handlers. The fork server calls it, since a confined worker cannot.
void timer_prepare(void);

// The reply at a limit has the first lines of `output`, which the case is about to print to.
void timer_start(const ProtocolRequest *request, const Buffer *output);
// Fills in the reply's two times.
void timer_stop(ProtocolReply *reply);
