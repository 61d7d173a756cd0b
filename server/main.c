// bagld: runs Bagl programs in a sandbox, over HTTP.
#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/version.h"
#include "sandbox/launcher.h"
#include "server/http/http.h"
#include "server/http/listener.h"
#include "server/observe/log.h"

enum {
    EXIT_MISUSE = 2,
    // Fixed, since the allocator would otherwise raise them after one large request, and keep that
    // much for good. They lie above an arena's reserve, so that a small request maps nothing.
    MMAP_THRESHOLD = 4 << 20,
    TRIM_THRESHOLD = 8 << 20,
    LOG_FLUSH_INTERVAL_MS = 100,
};

static sigset_t awaited_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGCHLD);
    return signals;
}

// Before any thread starts, so that all inherit the signal mask.
static void prepare_process(void) {
    sigset_t signals = awaited_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); // a cache that cannot grow is an error to work around
    umask(S_IRWXG | S_IRWXO); // the cache holds clients' programs
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD);
}

// Meanwhile this thread writes the log lines that their reader was not ready for. It also reaps
// children: as process 1 of a container, the daemon inherits the workers of a killed fork server.
static void await_termination(void) {
    sigset_t signals = awaited_signals();
    struct timespec interval = clock_timespec(LOG_FLUSH_INTERVAL_MS * CLOCK_MILLISECOND);
    for (int signal = 0; signal != SIGTERM && signal != SIGINT;) {
        signal = sigtimedwait(&signals, NULL, &interval);
        while (signal == SIGCHLD && waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        log_flush();
    }
}

static bool serve(const Config *config, Access *access, int listener, const char *address) {
    char worker[PATH_MAX], native[PATH_MAX];
    if (!launcher_find(worker, "bagl-worker")) {
        log_message("cannot find bagl-worker beside this program, or in ../libexec/bagl from it");
        return false;
    }
    Scheduler *scheduler =
        scheduler_create(config, worker, launcher_find(native, "bagl-native") ? native : NULL);
    if (!scheduler)
        return false;
    Http *http = http_start(config, listener, scheduler, access);
    if (http) {
        log_message("listening on http://%s", address);
        await_termination();
        http_stop(http);
    }
    scheduler_destroy(scheduler);
    return http != NULL;
}

static int run(const Config *config) {
    prepare_process();
    Buffer address = {0};
    Access *access = access_create(config);
    int listener = access ? listener_open(config->listen, &address) : -1;
    bool served = listener >= 0 && serve(config, access, listener, buffer_text(&address).data);
    buffer_free(&address);
    free(access);
    log_flush();
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    Config config;
    Buffer error = {0};
    switch (config_read(&config, argc, argv, &error)) {
    case CONFIG_RUN: return run(&config);
    case CONFIG_HELP: config_print_help(stdout); return EXIT_SUCCESS;
    case CONFIG_VERSION: puts("bagld " BAGL_VERSION); return EXIT_SUCCESS;
    case CONFIG_MISUSE: log_message("%s; see bagld --help", buffer_text(&error).data); break;
    }
    buffer_free(&error);
    return EXIT_MISUSE;
}
