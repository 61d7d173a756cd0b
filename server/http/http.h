// The HTTP server, on libmicrohttpd. One thread polls every connection, and never waits for a job:
// the connection is suspended until the service has the answer.
#pragma once

#include "server/access/access.h"
#include "server/schedule/scheduler.h"

typedef struct Http Http;

// It takes over the listening socket, and borrows the rest. NULL, with the cause logged, on
// failure.
Http *http_start(const Config *config, int listener, Scheduler *scheduler, Access *access);
// Refuses new jobs, finishes the requests in hand, and closes the service. What is unfinished 20
// seconds after the longest run could have ended is cancelled.
void http_stop(Http *http);
