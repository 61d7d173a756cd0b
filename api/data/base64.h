// Base64. This is the only part of the data formats that calls nettle, so that the WebAssembly
// build can stand in for it.
#pragma once

#include "base/buffer.h"

// Adds the bytes that the text stands for, ignoring white space. False if it is malformed.
bool base64_read(Buffer *out, Text text);
void base64_write(Buffer *out, Text bytes);
