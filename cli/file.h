// Whole files. A function that can fail returns 0, or the errno value that says why.
#pragma once

#include "base/buffer.h"

// True for `-`, which stands for standard input or output. The path may be NULL.
bool file_is_standard(const char *path);

bool file_has_suffix(const char *path, const char *suffix);

// Appends the file to `out`. EFBIG if it passes the buffer's limit.
int file_read(const char *path, Buffer *out);

// Gives a regular file all of the new contents or leaves it as it was. A device or a pipe is
// simply written to.
int file_replace(const char *path, Text contents);

// True if both paths lead to one existing file.
bool file_is_same(const char *a, const char *b);
