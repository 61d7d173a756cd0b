// A run without a limit on time is made in this process. One with a limit is made in a child, which
// a timer's signal kills. So a run is stopped even in the middle of a matrix product or of
// machine code, and the cases after it can still be run.
#include "cli/timed.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/race.h"
#include "cli/report.h"
#include "cli/run.h"
#include "cli/signals.h"
#include "sandbox/protocol.h"

// The process's clock would turn coarse while a timer is set on it.
static int64_t cpu_now(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * CLOCK_SECOND + now.tv_nsec;
}

bool timed_run_code(TimedRun *run, const NativeCode *code, Text arguments, VmLimits limits) {
    int64_t began = clock_now(), cpu_began = cpu_now();
    run->is_native = native_run(code, arguments, limits, &run->result);
    run->cpu_ns = cpu_now() - cpu_began;
    run->run_ns = clock_now() - began;
    return run->is_native;
}

typedef struct {
    Text bytecode, arguments;
    const NativeCode *code; // to try first, or NULL
    CodeSource *source;     // of code to race the interpreter with, or NULL
} Work;

static bool run_here(TimedRun *run, const Options *options, Work work) {
    int64_t began = clock_now(), cpu_began = cpu_now();
    VmLimits limits = run_limits(options);
    if (work.code && timed_run_code(run, work.code, work.arguments, limits))
        return true;
    Vm *vm = vm_create();
    if (!vm) {
        report_out_of_memory();
        return false;
    }
    if (work.source)
        race_run(run, vm, work.source, work.bytecode, work.arguments, limits, options->cpu_ms);
    else
        vm_run(vm, work.bytecode, work.arguments, limits, &run->result);
    run->cpu_ns = run->is_native ? run->cpu_ns : cpu_now() - cpu_began;
    run->run_ns = clock_now() - began;
    vm_destroy(vm);
    return true;
}

static void set_timers(uint32_t time_ms, uint32_t cpu_ms) {
    signals_set_alarm(time_ms);
    signals_set_cpu_alarm(cpu_ms);
}

// The child is a copy of this program, so it can send the struct as it is, and then the contents
// of its two buffers.
bool timed_send(const TimedRun *run, FILE *pipe) {
    if (!pipe)
        return false;
    Text value = buffer_text(&run->result.value), output = buffer_text(&run->result.output);
    fwrite(run, sizeof *run, 1, pipe);
    fwrite(value.data, 1, value.size, pipe);
    fwrite(output.data, 1, output.size, pipe);
    return fflush(pipe) == 0 && !ferror(pipe);
}

static _Noreturn void be_the_child(FILE *pipe, const Options *options, Work work) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals_handle(SIGALRM, SIG_DFL);
    signals_handle(SIGPROF, SIG_DFL);
    TimedRun run = {0};
    set_timers(options->time_ms, options->cpu_ms);
    if (!run_here(&run, options, work))
        _exit(EXIT_FAILURE);
    set_timers(0, 0);
    _exit(timed_send(&run, pipe) ? EXIT_SUCCESS : EXIT_FAILURE);
}

// Fills a buffer that has come from the child, of which only the size means anything here.
static bool receive_buffer(FILE *pipe, Buffer *buffer) {
    size_t size = buffer->size;
    *buffer = (Buffer){0};
    char *space = buffer_extend(buffer, size);
    return space && fread(space, 1, size, pipe) == size;
}

bool timed_receive(TimedRun *run, FILE *pipe) {
    TimedRun sent;
    bool is_whole = pipe && fread(&sent, sizeof sent, 1, pipe) == 1;
    if (is_whole) {
        *run = sent;
        is_whole = receive_buffer(pipe, &run->result.value);
        is_whole &= receive_buffer(pipe, &run->result.output);
    }
    if (pipe)
        fclose(pipe);
    return is_whole;
}

static void interrupt(TimedRun *run, bool for_cpu) {
    vm_result_free(&run->result);
    run->result = (VmResult){.status = VM_INTERRUPTED, .code = for_cpu ? PROTOCOL_CPU_LIMIT : ""};
}

static int64_t nanoseconds_of(struct timeval time) {
    return time.tv_sec * CLOCK_SECOND + time.tv_usec * 1000;
}

static bool await_child(TimedRun *run, const Options *options, pid_t child, FILE *pipe) {
    int64_t began = clock_now();
    bool has_answered = timed_receive(run, pipe);
    int status = 0;
    struct rusage usage = {0};
    wait4(child, &status, 0, &usage);
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGALRM || signal == SIGPROF) {
        interrupt(run, signal == SIGPROF);
        run->run_ns = clock_now() - began;
        run->cpu_ns = nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
        return true;
    }
    // The timer is some milliseconds late, and a run that slips past it has passed the limit too.
    if (has_answered && options->cpu_ms && run->cpu_ns > options->cpu_ms * CLOCK_MILLISECOND)
        interrupt(run, true);
    if (has_answered)
        return true;
    vm_result_free(&run->result);
    report_failure("the run ended without a result: %s",
                   signal ? strsignal(signal) : "out of memory");
    return false;
}

static bool run_under_limits(TimedRun *run, const Options *options, Work work) {
    if (!options->time_ms && !options->cpu_ms)
        return run_here(run, options, work);
    signals_handle(SIGCHLD, SIG_DFL); // if it were ignored, the child's status would be lost
    fflush(stdout);
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0) {
        report_failure("cannot start the run: %s", strerror(errno));
        return false;
    }
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0)
        be_the_child(fdopen(ends[1], "wb"), options, work);
    return await_child(run, options, child, fdopen(ends[0], "rb"));
}

// The wait for machine code counts as compiling, so it comes before the timers.
bool timed_run(TimedRun *run, const Options *options, CodeSource *source, Text bytecode,
               Text arguments) {
    *run = (TimedRun){0};
    int64_t began = clock_now();
    Work work = {
        bytecode, arguments, options->tier == TIER_NATIVE ? code_for(source, arguments) : NULL,
        order_tier(options->tier, options->optimize) == TIER_AUTO && source->type ? source : NULL};
    int64_t waited = clock_now() - began;
    bool has_run = run_under_limits(run, options, work);
    run->compile_ns = waited;
    return has_run;
}
