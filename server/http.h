// The routes, on libmicrohttpd. One thread polls every connection, and never waits for a job: the
// connection is suspended until the service has the answer.
#pragma once

#include "server/service.h"

typedef struct Http Http;

// It takes over the listening socket. NULL, with the cause logged, on failure.
Http *http_start(const Config *config, int listener, Service *service);
// After service_drain. It gives the last answers a moment to reach their clients.
void http_stop(Http *http);
