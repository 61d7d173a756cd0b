// A job's steps for the .uir language. A graph is checked here and evaluated, from its source, in a
// worker; there is no bytecode, and so nothing to cache.
#pragma once

#include "server/job.h"

// Adds what the job's kind asks for to its response. True if the source should now be run.
bool graph_job_prepare(Job *job, size_t memory_limit);
