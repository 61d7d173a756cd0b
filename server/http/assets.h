// The playground's files, which are compiled into the daemon, each with the headers to send.
#pragma once

#include "base/text.h"

enum { ASSET_MAX_HEADERS = 8 };

typedef struct {
    const char *name, *value;
} AssetHeader;

// Everything that it points to is static.
typedef struct {
    unsigned http_status; // 200, or 304 if the client's copy is current
    // Also with 304, whose Content-Length must be that of the 200. The HTTP layer leaves the bytes
    // out there, as it does for HEAD.
    Text body;
    AssetHeader headers[ASSET_MAX_HEADERS]; // Content-Type among them
    size_t header_count;
} AssetReply;

// `/` always exists: in a daemon built without the playground, it says how to add it.
bool assets_has(const char *path);

// `path` must exist. The others are the request's headers, or "" where it has none.
AssetReply assets_reply(const char *path, const char *accept_encoding, const char *if_none_match);
