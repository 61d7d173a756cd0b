#include "sandbox/worker/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "sandbox/protocol.h"
#include "sandbox/sanitizer.h"

typedef struct {
    int call;
    uint32_t action;
    unsigned condition_count;
    struct scmp_arg_cmp conditions[2];
} Rule;

// clang-format off
#define EQUALS(index, value) {index, SCMP_CMP_EQ, value, 0}
#define MASKED(index, mask, value) {index, SCMP_CMP_MASKED_EQ, mask, value}
#define ALLOW(name) {.call = SCMP_SYS(name), .action = SCMP_ACT_ALLOW}
#define ALLOW_IF(name, count, ...) {SCMP_SYS(name), SCMP_ACT_ALLOW, count, {__VA_ARGS__}}
#define REFUSE(name) {.call = SCMP_SYS(name), .action = SCMP_ACT_ERRNO(EPERM)}
// clang-format on

#define NOT_EXECUTABLE MASKED(2, ~(scmp_datum_t)(PROT_READ | PROT_WRITE), 0)
#define PRIVATE_MEMORY \
    MASKED(3, ~(scmp_datum_t)(MAP_NORESERVE | MAP_FIXED), MAP_PRIVATE | MAP_ANONYMOUS)

static const Rule rules[] = {
    ALLOW_IF(read, 1, EQUALS(0, PROTOCOL_FD)),
    ALLOW_IF(write, 1, EQUALS(0, PROTOCOL_FD)),
    ALLOW(brk),
    ALLOW_IF(mmap, 2, NOT_EXECUTABLE, PRIVATE_MEMORY),
    ALLOW(mremap),
    ALLOW(munmap),
    ALLOW_IF(madvise, 1, EQUALS(2, MADV_DONTNEED)),
    ALLOW_IF(madvise, 1, EQUALS(2, MADV_HUGEPAGE)),
    ALLOW(exit_group),
    // A worker times each case, and stops one that passes a limit.
    ALLOW_IF(clock_gettime, 1, EQUALS(0, CLOCK_MONOTONIC)),
    ALLOW_IF(clock_gettime, 1, EQUALS(0, CLOCK_THREAD_CPUTIME_ID)),
    ALLOW(setitimer),

    REFUSE(mbind), // OpenBLAS tries it on its buffer, and does without
    // The C library makes these calls on its way to abort, and none of them is carried out. The
    // last raises SIGSYS, whose handler ends the worker with a status that tells what happened.
    REFUSE(rt_sigprocmask),
    {SCMP_SYS(writev), SCMP_ACT_ERRNO(EPERM), 1, {EQUALS(0, STDERR_FILENO)}},
    {SCMP_SYS(tgkill), SCMP_ACT_TRAP, 1, {EQUALS(2, SIGABRT)}},
#if !SANITIZED
    {SCMP_SYS(write), SCMP_ACT_ERRNO(EPERM), 1, {EQUALS(0, STDERR_FILENO)}},
    REFUSE(getpid),
    REFUSE(gettid),
#else
    ALLOW_IF(write, 1, EQUALS(0, STDERR_FILENO)),
    ALLOW_IF(mprotect, 1, NOT_EXECUTABLE),
    ALLOW(madvise),
    ALLOW(sigaltstack),
    ALLOW(clock_gettime),
    ALLOW(getpid),
    ALLOW(gettid),
    REFUSE(getrandom), // malloc_trim wakes the C library's own malloc, which asks for a key
#endif
};

// The C library makes these calls for LLVM, which has one thread and needs none to be carried out.
static const Rule compiler_rules[] = {
    {.call = SCMP_SYS(futex), .action = SCMP_ACT_ERRNO(0)}, // after a one-time initialisation
    REFUSE(sysinfo),                                        // before sorting a long array
    REFUSE(lseek), // these three come when LLVM first thinks of standard error
    REFUSE(fstat),
    REFUSE(newfstatat),
};

static bool is_for_compiler;

void filter_suit_compiler(void) {
    is_for_compiler = true;
}

// libseccomp returns a negated errno.
static int add_rules(scmp_filter_ctx context) {
    // Left alone, a call by another architecture's convention would kill only its thread.
    int result = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    for (const Rule *rule = rules; result == 0 && rule < rules + COUNT_OF(rules); rule++)
        result = seccomp_rule_add_array(context, rule->action, rule->call, rule->condition_count,
                                        rule->conditions);
    for (size_t i = 0; is_for_compiler && result == 0 && i < COUNT_OF(compiler_rules); i++)
        result = seccomp_rule_add(context, compiler_rules[i].action, compiler_rules[i].call, 0);
    return -result;
}

// When a filter is loaded, the kernel tries it on every call number, to remember which calls it
// always allows. That took a quarter of a short request's time, to save a worker a few nanoseconds
// on each of its dozen calls. The kernel gives a try up when the filter reads an argument, so ours
// starts by reading one. The next instruction overwrites what it read.
static const struct sock_filter read_an_argument =
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args));

static int export_code(scmp_filter_ctx context, Filter *filter) {
    int file = memfd_create("filter", MFD_CLOEXEC);
    if (file < 0)
        return errno;
    int error = -seccomp_export_bpf(context, file);
    size_t room = sizeof filter->code - sizeof read_an_argument;
    filter->code[0] = read_an_argument;
    ssize_t size = pread(file, filter->code + 1, room, 0);
    close(file);
    if (error)
        return error;
    if (size <= 0 || (size_t)size == room)
        return E2BIG;
    filter->length = (unsigned short)(1 + (size_t)size / sizeof *filter->code);
    return 0;
}

int filter_compile(Filter *filter) {
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_KILL_PROCESS);
    if (!context)
        return ENOSYS;
    int error = add_rules(context);
    if (!error)
        error = export_code(context, filter);
    seccomp_release(context);
    return error;
}

int filter_load(const Filter *filter) {
    struct sock_fprog program = {filter->length, (struct sock_filter *)filter->code};
    bool loaded = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) == 0;
    return loaded ? 0 : errno;
}
