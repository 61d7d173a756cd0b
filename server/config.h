// The daemon's settings, from its flags and its environment.
#pragma once

#include <stdio.h>

#include "base/buffer.h"

enum { CONFIG_MAX_ITEMS = 64 };

typedef struct {
    Text items[CONFIG_MAX_ITEMS]; // none is empty
    size_t count;
} ConfigList;

// The strings are borrowed from argv and the environment.
typedef struct {
    const char *listen;
    const char *cache;      // NULL for the default place
    const char *token_file; // or NULL
    ConfigList cors_origins, trusted_proxies;
    uint32_t rate; // 0 for no limit
    uint32_t cache_mb, workers, queue, time_ms, batch_ms, memory_mb, body_mb, output_mb;
} Config;

typedef enum { CONFIG_RUN, CONFIG_HELP, CONFIG_VERSION, CONFIG_MISUSE } ConfigAction;

// With CONFIG_MISUSE, `error` says what is wrong.
ConfigAction config_read(Config *config, int argc, char **argv, Buffer *error);
void config_print_help(FILE *stream);
