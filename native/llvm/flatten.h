// Links the object file that LLVM makes into a block that runs at any address.
#pragma once

#include "base/buffer.h"

// Appends the block, as native/runtime/abi.h lays it out, to an empty buffer. Returns NULL, or the
// reason why the object cannot be made into one.
const char *flatten_object(Buffer *block, Text object);
