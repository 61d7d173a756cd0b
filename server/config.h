// The daemon's settings, from its flags and its environment.
#pragma once

#include <stdio.h>

#include "base/buffer.h"

// The strings are borrowed from argv and the environment.
typedef struct {
    const char *listen;
    const char *cache; // NULL for the default place
    uint32_t cache_mb, workers, queue, time_ms, memory_mb, body_mb, output_mb;
} Config;

typedef enum { CONFIG_RUN, CONFIG_HELP, CONFIG_VERSION, CONFIG_MISUSE } ConfigAction;

// With CONFIG_MISUSE, `error` says what is wrong.
ConfigAction config_read(Config *config, int argc, char **argv, Buffer *error);
void config_print_help(FILE *stream);

// How many CPUs this process can keep busy, given its affinity and its cgroup's quota.
uint32_t config_cpu_count(void);
