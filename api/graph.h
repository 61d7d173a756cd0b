// The compile stage for the .uir language. A graph is checked here and evaluated from its source,
// so it has no bytecode and nothing to cache.
#pragma once

#include "api/request.h"

// Checks or simplifies the request's graph, and adds to the response what its action asks for.
void graph_examine(const Request *request, size_t memory_limit, Response *response);
