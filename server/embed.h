// Files that are compiled into the daemon.
#pragma once

// Defines `name` as the file's bytes with a NUL after them. The path is from the project's root.
#define EMBED(name, path)                                                                    \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))
