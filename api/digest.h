// SHA-256 in hex, as sha256sum prints it.
#pragma once

#include "base/text.h"

typedef struct {
    char hex[65];
} Digest;

Digest digest_of(Text bytes);
// Of several texts, as if they were joined.
Digest digest_of_all(const Text *texts, size_t count);
