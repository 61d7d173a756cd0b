// baglc: runs and compiles Bagl programs, with the compiler and the VM that the service uses.
#include <malloc.h>
#include <sys/resource.h>

#include "base/version.h"
#include "cli/format.h"
#include "cli/perform.h"
#include "cli/repl/repl.h"

// The compiler runs on this thread, whose stack `ulimit -s` may have made too small for it.
static void make_room_for_compiler(void) {
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) != 0 || stack.rlim_cur >= COMPILER_STACK_SIZE)
        return;
    stack.rlim_cur = stack.rlim_max < COMPILER_STACK_SIZE ? stack.rlim_max : COMPILER_STACK_SIZE;
    setrlimit(RLIMIT_STACK, &stack);
}

// Fresh pages cost more than most of what is done with them, so freed memory is kept for reuse.
static void keep_freed_memory(void) {
    enum { MMAP_THRESHOLD = 32 << 20, TRIM_THRESHOLD = 512 << 20 };
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD);
}

int main(int argc, char **argv) {
    Options options;
    if (!options_parse(&options, argc, argv))
        return EXIT_MISUSE;
    make_room_for_compiler();
    keep_freed_memory();
    ExitStatus status = EXIT_OK;
    if (options.help)
        report_output(text_of(options_help));
    else if (options.version)
        report_output(text_of("baglc " BAGL_VERSION "\n"));
    else if (options.format)
        status = format_run(&options);
    else if (options.input || options.expression)
        status = perform_program(&options);
    else
        status = repl_run(&options);
    return report_finish() ? (int)status : EXIT_MISUSE;
}
