#include "sandbox/worker/timer.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "sandbox/worker/channel.h"

enum { MOST_OUTPUT = 64 << 10 }; // that is sent at a limit, when the daemon will not wait long

static struct {
    int64_t wall, cpu;
    bool limits_cpu;
    const Buffer *output;
} began;

// The C library's quicker way would cost each new process two page faults. The thread's clock is
// read because the process's turns coarse while a timer is set on it.
static int64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    syscall(SYS_clock_gettime, clock, &now);
    return now.tv_sec * CLOCK_SECOND + now.tv_nsec;
}

// A time of 0 turns the timer off.
static void set_timer(int timer, uint32_t milliseconds) {
    struct timeval time = {milliseconds / 1000, (suseconds_t)(milliseconds % 1000) * 1000};
    setitimer(timer, &(struct itimerval){.it_value = time}, NULL);
}

static void measure(ProtocolReply *reply) {
    reply->cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - began.cpu;
    reply->run_ns = read_clock(CLOCK_MONOTONIC) - began.wall;
}

// The run may be in the middle of printing, so only the lines that have ended are taken.
static Text lines_so_far(const Buffer *output) {
    size_t size = output->size < MOST_OUTPUT ? output->size : MOST_OUTPUT;
    const char *last = output->data ? memrchr(output->data, '\n', size) : NULL;
    return last ? (Text){output->data, (size_t)(last + 1 - output->data)} : text_of("");
}

static void on_limit(int signal) {
    ProtocolReply reply = {.status = VM_INTERRUPTED,
                           .output = lines_so_far(began.output),
                           .code = text_of(signal == SIGPROF ? PROTOCOL_CPU_LIMIT : "")};
    measure(&reply);
    channel_send_reply(&reply); // if this fails, the daemon no longer wants it
    _exit(EXIT_SUCCESS);
}

void timer_prepare(void) {
    struct sigaction action = {.sa_handler = on_limit};
    sigaddset(&action.sa_mask, SIGALRM);
    sigaddset(&action.sa_mask, SIGPROF);
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGPROF, &action, NULL);
}

void timer_start(const ProtocolRequest *request, const Buffer *output) {
    began.output = output;
    began.wall = read_clock(CLOCK_MONOTONIC);
    began.cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
    began.limits_cpu = request->cpu_ms != 0;
    set_timer(ITIMER_REAL, request->time_ms);
    if (began.limits_cpu)
        set_timer(ITIMER_PROF, request->cpu_ms);
}

void timer_stop(ProtocolReply *reply) {
    set_timer(ITIMER_REAL, 0);
    if (began.limits_cpu)
        set_timer(ITIMER_PROF, 0);
    measure(reply);
}
