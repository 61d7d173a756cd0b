// bagl-lsp: the language server.
#include <pthread.h>
#include <signal.h>

#include "base/version.h"
#include "compiler/compiler.h"
#include "lsp/session.h"

enum { EXIT_UNASKED = 1, EXIT_MISUSE = 2 };

static const char usage[] =
    "Usage: bagl-lsp [--stdio]\n"
    "\n"
    "The Bagl language server. An editor starts it, and speaks the Language Server\n"
    "Protocol on its standard input and output.\n"
    "\n"
    "  --stdio     accepted because some editors pass it; there is no other mode\n"
    "  --help      show this text\n"
    "  --version   show the version\n"
    "\n"
    "The exit status is 0 after a shutdown request, 1 without one, and 2 for misuse.\n";

static void *serve(void *was_shut_down) {
    *(bool *)was_shut_down = session_run(stdin, stdout);
    return NULL;
}

// On a thread, because the main stack is whatever size the editor's limits make it.
static int run(void) {
    bool was_shut_down = false;
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, COMPILER_STACK_SIZE);
    int error = pthread_create(&thread, &attributes, serve, &was_shut_down);
    pthread_attr_destroy(&attributes);
    if (error)
        fprintf(stderr, "bagl-lsp: cannot start: %s\n", strerror(error));
    else
        pthread_join(thread, NULL);
    return was_shut_down ? 0 : EXIT_UNASKED;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h")) {
            fputs(usage, stdout);
            return 0;
        }
        if (!strcmp(argv[i], "--version")) {
            puts("bagl-lsp " BAGL_VERSION);
            return 0;
        }
        if (strcmp(argv[i], "--stdio") != 0) {
            fprintf(stderr, "bagl-lsp: unknown argument '%s'; try --help\n", argv[i]);
            return EXIT_MISUSE;
        }
    }
    signal(SIGPIPE, SIG_IGN);
    return run();
}
