// The system call filter that confines a worker: its own channel, plain memory, its timers, and
// exit.
#pragma once

#include <linux/filter.h>

enum { FILTER_MAX_INSTRUCTIONS = 256 };

// Compiled once in the fork server, so that each worker has only to load it.
typedef struct {
    struct sock_filter code[FILTER_MAX_INSTRUCTIONS];
    unsigned short length;
} Filter;

// Both return 0 or an errno.
int filter_compile(Filter *filter);
// From here on, a system call that the filter does not allow kills the process with SIGSYS.
int filter_load(const Filter *filter);

// For bagl-native, before filter_compile: a few more calls are then ignored, where they would kill.
void filter_suit_compiler(void);
