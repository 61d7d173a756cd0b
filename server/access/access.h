// Who a client is, and what it may do: the token, the allowed origins, the trusted proxies and the
// rate limit. One thread uses it.
#pragma once

#include "server/access/address.h"
#include "server/config.h"

typedef struct Access Access;

// NULL, with the cause logged, if a setting cannot be used. The caller frees it.
Access *access_create(const Config *config);

bool access_is_proxy(const Access *access, Address address);

// Follows X-Forwarded-For. Start with the peer as `client`, and give each such header in order.
// The client is the last hop that is no trusted proxy, since it may have made up those before it.
void access_follow_hops(const Access *access, Text hops, Address *client);

bool access_allows_rate(Access *access, Address client);
// `authorization` is that header's value. True also if no token is set.
bool access_accepts_token(const Access *access, const char *authorization);
// The value for Access-Control-Allow-Origin, or NULL if the origin is not allowed.
const char *access_allowed_origin(const Access *access, const char *origin);
