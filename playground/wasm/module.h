// The border between the WebAssembly module and bagl.ts, its host.
#pragma once

// The linters read these files as the machine's own C.
#ifdef __wasm__
#define EXPORT(name) __attribute__((export_name(#name)))
#define IMPORT(name) __attribute__((import_module("host"), import_name(#name)))
#else
#define EXPORT(name)
#define IMPORT(name)
#endif
