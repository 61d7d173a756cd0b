// Stands in for bagl-worker as if a program had taken control of the VM. The fork server and the
// filter are the real ones. A run's first argument, a string, names what the worker does; if it
// lives through that, it replies with the same string.
//
// Each deed is aimed at the worker's own file, memory or process group, and is a raw system call,
// so that nothing the C library does on the way can be what gets it killed.
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox/sanitizer.h"
#include "sandbox/worker/channel.h"
#include "sandbox/worker/fork_server.h"
#include "value/datum.h"

enum { PAGE = 4096, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS, X32_CALL = 0x40000000 };

static const char self[] = "/proc/self/exe";
static char *const no_words[] = {NULL};

#if SANITIZED
const char *__asan_default_options(void) {
    return "detect_leaks=0";
}
#endif

static long map(long protection, long flags, long file) {
    return syscall(SYS_mmap, NULL, (long)PAGE, protection, flags, file, 0L);
}

static bool send_all(Text bytes) {
    return write(PROTOCOL_FD, bytes.data, bytes.size) == (ssize_t)bytes.size;
}

static bool send_length(uint64_t length) {
    Buffer header = {0};
    buffer_add_u64(&header, length);
    return send_all(buffer_text(&header));
}

static bool spin(void) {
    for (volatile bool going = true; going;)
        continue;
    return false;
}

static bool has_only_blas_variables(void) {
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(text_of(*variable), "OPENBLAS_"))
            return false;
    return true;
}

// A forbidden deed counts as done if it returns at all, even with an error.
#define FORBIDDEN(name, call)            \
    if (text_equal(deed, text_of(name))) \
    return (call), true
#define PERMITTED(name, succeeds)        \
    if (text_equal(deed, text_of(name))) \
    return (succeeds)

static bool perform(Text deed) {
    static int runs;
    FORBIDDEN("open", syscall(SYS_openat, (long)AT_FDCWD, self, (long)O_RDONLY));
    FORBIDDEN("socket", syscall(SYS_socket, (long)AF_UNIX, (long)SOCK_STREAM, 0L));
    FORBIDDEN("fork", syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L));
    FORBIDDEN("exec", syscall(SYS_execve, self, no_words, no_words));
    FORBIDDEN("signal", syscall(SYS_kill, 0L, 0L));
    FORBIDDEN("signal-thread", syscall(SYS_tgkill, 0L, 0L, 0L));
    FORBIDDEN("trace", syscall(SYS_ptrace, (long)PTRACE_TRACEME, 0L, 0L, 0L));
    FORBIDDEN("map-executable", map(PROT_READ | PROT_EXEC, ANONYMOUS, -1));
    FORBIDDEN("make-executable",
              syscall(SYS_mprotect, map(PROT_READ, ANONYMOUS, -1), (long)PAGE, (long)PROT_EXEC));
    FORBIDDEN("map-shared", map(PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1));
    FORBIDDEN("map-file", map(PROT_READ, MAP_PRIVATE, STDIN_FILENO));
    FORBIDDEN("read-elsewhere", syscall(SYS_read, (long)STDIN_FILENO, &runs, 0L));
    FORBIDDEN("write-elsewhere", syscall(SYS_write, (long)STDOUT_FILENO, self, 0L));
    FORBIDDEN("limits", syscall(SYS_prlimit64, 0L, (long)RLIMIT_AS, NULL, NULL));
    FORBIDDEN("other-convention", syscall(X32_CALL | SYS_brk, 0L));

    PERMITTED("map-data", map(PROT_READ | PROT_WRITE, ANONYMOUS, -1) != -1);
    PERMITTED("mbind", syscall(SYS_mbind, 0L, 0L, 0L, 0L, 0L, 0L) == -1 && errno == EPERM);
    PERMITTED("be-first", ++runs == 1);
    PERMITTED("see-no-secrets", has_only_blas_variables());
    PERMITTED("spin", spin());
    PERMITTED("abort", (abort(), false));
    PERMITTED("fail-assertion", (assert(runs < 0), false));
    PERMITTED("exit", false);
    PERMITTED("reply-nonsense", send_length(3) && send_all(text_of("abc")) && spin());
    PERMITTED("reply-endlessly", send_length(UINT64_MAX) && spin());
    PERMITTED("reply-half", send_length(100) && send_all(text_of("abc")) && spin());
    return true;
}

static int serve_one_request(void) {
    ProtocolRequest request;
    if (!channel_receive_request(&request))
        return EXIT_SUCCESS; // the daemon had no work for us
    Datum deed;
    for (Text arguments; protocol_take_case(&request.cases, &arguments);)
        if (!datum_read(&(Reader){.rest = arguments}, &deed) || !perform(deed.bytes) ||
            !channel_send_reply(&(ProtocolReply){.value = arguments}))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

int main(void) {
    return fork_server_run(serve_one_request);
}
