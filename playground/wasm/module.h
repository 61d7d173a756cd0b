// The border between the WebAssembly module and bagl.ts, its host.
#pragma once

#include <stdlib.h>

// The linters read these files as the machine's own C.
#ifdef __wasm__
#define EXPORT(name) __attribute__((export_name(#name)))
#define IMPORT(name) __attribute__((import_module("host"), import_name(#name)))
#else
#define EXPORT(name)
#define IMPORT(name)
#endif

// Traps if an allocation failed, which the host reports.
static inline void *module_need(void *allocated) {
    if (!allocated)
        abort();
    return allocated;
}

// Zeroed, with a NUL after it.
void *module_allocate(size_t size);
