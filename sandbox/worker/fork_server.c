#include "sandbox/worker/fork_server.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/protocol.h"
#include "sandbox/sanitizer.h"
#include "sandbox/worker/filter.h"

enum {
    // The program, its stack, and the 128 MiB that OpenBLAS maps for its first large product. If
    // that mapping failed, OpenBLAS would try again for ever.
    FIXED_ADDRESS_SPACE = 256 << 20,
    SPARE_CPU_SECONDS = 2,
    REAPING_INTERVAL_MS = 5,
};

typedef struct {
    ProtocolSettings settings;
    WorkerMain *worker_main;
    pid_t self;
    pid_t *workers;     // by slot; 0 once reaped, so that a pid is never signalled after its reuse
    uint32_t departing; // killed, and not yet reaped
    Filter filter;
} ForkServer;

static CodeLoader *load_code;

void fork_server_accept_code(CodeLoader *loader) {
    load_code = loader;
}

// It never waits: a notice that the daemon has no room for is dropped.
static void notify(ProtocolNoticeKind kind, int detail) {
    ProtocolNotice notice = {kind, detail};
    send(PROTOCOL_FD, &notice, sizeof notice, MSG_DONTWAIT | MSG_NOSIGNAL);
}

// Lowers a limit, unless the operator's is lower already.
static bool restrict_resource(int resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = most < limit.rlim_max ? most : limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

// This stands behind the VM's own meter, with room for a fragmented heap, for buffers that grow by
// doubling, and for the reply's copy of the value and the output.
static rlim_t address_space(const ProtocolSettings *settings) {
    if (SANITIZED)
        return RLIM_INFINITY;
    return FIXED_ADDRESS_SPACE + 2 * settings->memory_bytes + 2 * settings->request_bytes +
           6 * settings->output_bytes;
}

// If the machine runs out of memory, a worker is a better victim than the daemon.
static void volunteer_for_oom_killer(void) {
    int file = open("/proc/self/oom_score_adj", O_WRONLY);
    if (file < 0)
        return;
    __attribute__((unused)) ssize_t ignored = write(file, "1000", 4);
    close(file);
}

// The filter turns a worker's abort into this signal. A forbidden call kills without any handler.
static void on_abort(int signal) {
    (void)signal;
    _exit(PROTOCOL_EXIT_ABORTED);
}

// What workers can inherit is done here, once.
static int restrict_self(const ProtocolSettings *settings) {
    closefrom(PROTOCOL_FD + 1);
    volunteer_for_oom_killer();
    signal(SIGSYS, on_abort);
    bool restricted = chdir("/") == 0 && prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 &&
                      restrict_resource(RLIMIT_CORE, 0) &&
                      restrict_resource(RLIMIT_AS, address_space(settings));
    return restricted ? 0 : errno;
}

// In a new worker. The channel takes the control socket's place. Returns 0 or an errno.
static int confine(const ForkServer *server, int channel) {
    rlim_t seconds = server->settings.time_ms / 1000 + SPARE_CPU_SECONDS;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0 || dup2(channel, PROTOCOL_FD) < 0 ||
        close(channel) != 0 || !restrict_resource(RLIMIT_CPU, seconds))
        return errno;
    if (getppid() != server->self)
        return ESRCH;
    return filter_load(&server->filter);
}

// In a child, so that the heap which workers inherit stays in one piece: each page that libseccomp
// left a free block in would cost every worker a fault.
static int compile_and_try(ForkServer *server, Filter *result) {
    int error = filter_compile(&server->filter);
    *result = server->filter;
    return error ? error : confine(server, dup(STDIN_FILENO));
}

// Gets the filter, and proves that a worker can be confined before the daemon depends on it.
static int prepare_filter(ForkServer *server) {
    Filter *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return errno;
    pid_t child = fork();
    if (child == 0)
        _exit(compile_and_try(server, shared));
    int status;
    int error = child < 0 || waitpid(child, &status, 0) < 0 ? errno
                : WIFEXITED(status)                         ? WEXITSTATUS(status)
                                                            : ENOTSUP;
    server->filter = *shared;
    munmap(shared, sizeof *shared);
    return error;
}

static int set_up(ForkServer *server) {
    ProtocolSettings *settings = &server->settings;
    if (recv(PROTOCOL_FD, settings, sizeof *settings, 0) != sizeof *settings ||
        settings->version != PROTOCOL_VERSION)
        return EPROTO;
    if (!(server->workers = calloc(settings->slots, sizeof *server->workers)))
        return ENOMEM;
    int error = restrict_self(settings);
    return error ? error : prepare_filter(server);
}

// Only a failed worker is waited for at once, since it is rare and its status is wanted.
static void end_worker(ForkServer *server, ProtocolCommand command) {
    pid_t worker = server->workers[command.slot];
    int status;
    if (!worker)
        return;
    server->workers[command.slot] = 0;
    kill(worker, SIGKILL);
    if (command.failed && waitpid(worker, &status, 0) == worker)
        notify(PROTOCOL_WORKER_FAILED, status);
    else
        server->departing++;
}

// With one thread there are no locks to reset, so _Fork will do, and it dirties fewer pages.
static void start_worker(ForkServer *server, uint32_t slot, int channel, int code_file) {
    pid_t child = _Fork();
    if (child == 0 && code_file >= 0) {
        if (load_code)
            load_code(code_file);
        close(code_file);
    }
    if (child == 0)
        _exit(confine(server, channel) == 0 ? server->worker_main() : EXIT_FAILURE);
    if (child < 0)
        notify(PROTOCOL_FORK_FAILED, errno);
    else
        server->workers[slot] = child;
    close(channel);
    if (code_file >= 0)
        close(code_file);
}

// False once the daemon has gone.
static bool obey_command(ForkServer *server) {
    ProtocolCommand command;
    int files[] = {-1, -1}; // the channel, and the machine code
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof files)];
    struct msghdr message = {.msg_iov = &(struct iovec){&command, sizeof command},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(PROTOCOL_FD, &message, 0) != sizeof command)
        return false;
    if (command.slot == PROTOCOL_PING)
        notify(PROTOCOL_ALIVE, 0);
    if (command.slot >= server->settings.slots)
        return command.slot == PROTOCOL_PING;
    const struct cmsghdr *attachment = CMSG_FIRSTHDR(&message);
    end_worker(server, command);
    if (attachment) {
        memcpy(files, CMSG_DATA(attachment), attachment->cmsg_len - CMSG_LEN(0));
        start_worker(server, command.slot, files[0], files[1]);
    }
    return true;
}

// False if the worker had been replaced already.
static bool vacate_slot(ForkServer *server, pid_t worker) {
    for (uint32_t slot = 0; slot < server->settings.slots; slot++)
        if (server->workers[slot] == worker) {
            server->workers[slot] = 0;
            return true;
        }
    return false;
}

// A worker that is still in its slot may be reaped on the way, and then no command can ask for it.
static void reap_workers(ForkServer *server) {
    int status;
    for (pid_t worker; server->departing && (worker = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (!vacate_slot(server, worker))
            server->departing--;
        else if (status != 0)
            notify(PROTOCOL_WORKER_FAILED, status);
    }
}

// A worker that dies closes its channel, and the daemon then has it replaced. So commands tell of
// every death, and SIGCHLD would only be one more waking for each run.
static void serve(ForkServer *server) {
    struct pollfd control = {.fd = PROTOCOL_FD, .events = POLLIN};
    while ((server->departing && poll(&control, 1, REAPING_INTERVAL_MS) <= 0) ||
           obey_command(server))
        reap_workers(server);
}

static void end_workers(ForkServer *server) {
    for (uint32_t slot = 0; slot < server->settings.slots; slot++)
        end_worker(server, (ProtocolCommand){.slot = slot});
    while (wait(NULL) > 0)
        continue;
}

// Any other failure is for the parent to report, and it may have ended before it sent a word.
static bool is_started_by_hand(void) {
    struct stat control;
    return fstat(PROTOCOL_FD, &control) != 0 || !S_ISSOCK(control.st_mode);
}

int fork_server_run(WorkerMain *worker_main) {
    if (is_started_by_hand()) {
        warnx("this program is started by bagld or baglc, not by hand");
        return EXIT_FAILURE;
    }
    ForkServer server = {.worker_main = worker_main, .self = getpid()};
    int error = set_up(&server);
    notify(error ? PROTOCOL_NO_SANDBOX : PROTOCOL_READY, error);
    if (!error) {
        serve(&server);
        end_workers(&server);
    }
    free(server.workers);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
