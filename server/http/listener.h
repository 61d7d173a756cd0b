// The daemon's listening socket.
#pragma once

#include "base/buffer.h"

// Listens on `HOST:PORT` or `[IPV6]:PORT`, and writes the address that it got to `actual`, in the
// same form. Returns the socket, or -1 with the cause logged.
int listener_open(const char *address, Buffer *actual);
