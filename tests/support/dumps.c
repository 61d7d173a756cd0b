#include "tests/support/dumps.h"

#include <string.h>

int dumps_count(const char *source, CompilerDump dump, const char *word) {
    CompilerOptions options = {.optimize = true, .verify_ir = true};
    options.dump[dump] = true;
    Compilation *compilation = compiler_compile(text_of(source), &options);
    int count = compilation->diagnostics.count ? -1 : 0;
    for (const char *at = buffer_text(&compilation->dumps[dump]).data;
         count >= 0 && (at = strstr(at, word)); at++)
        count++;
    compiler_free(compilation);
    return count;
}
