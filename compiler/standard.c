// The standard library. The build turns each file of std/ into an entry of `files`.
#include "compiler/compiler.h"

// clang-format off
#define STANDARD_FILE(name, text) {{name, sizeof(name) - 1}, {text, sizeof(text) - 1}},
static SourceFile files[] = {
#include "standard_files.inc"
    {{0}, {0}},
};
// clang-format on

SourceFiles compiler_standard_library(void) {
    return (SourceFiles){.items = files, .count = COUNT_OF(files) - 1};
}
