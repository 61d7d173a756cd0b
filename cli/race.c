// The interpreter starts at once, on the calling thread, and a second thread sleeps. If the run is
// still going when that wakes, it forks a *rival*, which gets the machine code and runs it from the
// start. The rival only ever reports a success. The thread then interrupts the interpreter. If the
// interpreter ends first, the rival is killed.
#include "cli/race.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/signals.h"

typedef struct {
    CodeSource *source;
    Text arguments;
    VmLimits limits;
    uint32_t cpu_ms;
    struct timespec wake_at;

    pthread_mutex_t lock; // guards the next three
    pthread_cond_t has_ended;
    bool is_over; // the interpreter has ended
    pid_t rival;

    TimedRun run; // the rival's, once `has_won` is set
    volatile sig_atomic_t has_won;
} Race;

static _Noreturn void be_the_rival(Race *race, int pipe) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const NativeCode *code = code_for(race->source, race->arguments);
    signals_handle(SIGPROF, SIG_DFL);
    signals_set_cpu_alarm(race->cpu_ms);
    TimedRun run = {0};
    bool is_sent = code && timed_run_code(&run, code, race->arguments, race->limits) &&
                   timed_send(&run, fdopen(pipe, "wb"));
    _exit(is_sent ? EXIT_SUCCESS : EXIT_FAILURE);
}

// Returns the end of the rival's pipe, or -1 if there is to be no rival.
static int start_rival(Race *race) {
    pthread_mutex_lock(&race->lock);
    while (!race->is_over && pthread_cond_clockwait(&race->has_ended, &race->lock, CLOCK_MONOTONIC,
                                                    &race->wake_at) == 0)
        continue;
    int ends[2] = {-1, -1};
    if (!race->is_over && pipe2(ends, O_CLOEXEC) == 0) {
        if ((race->rival = fork()) == 0)
            be_the_rival(race, ends[1]);
        close(ends[1]);
    }
    pthread_mutex_unlock(&race->lock);
    return ends[0];
}

static void *watch(void *context) {
    Race *race = context;
    int pipe = start_rival(race);
    if (pipe >= 0 && timed_receive(&race->run, fdopen(pipe, "rb")))
        __atomic_store_n(&race->has_won, true, __ATOMIC_RELEASE);
    return NULL;
}

static void end_race(Race *race, pthread_t watcher) {
    pthread_mutex_lock(&race->lock);
    race->is_over = true;
    if (race->rival > 0)
        kill(race->rival, SIGKILL);
    pthread_cond_signal(&race->has_ended);
    pthread_mutex_unlock(&race->lock);
    pthread_join(watcher, NULL);
    if (race->rival > 0)
        waitpid(race->rival, NULL, 0);
}

void race_run(TimedRun *run, Vm *vm, CodeSource *source, Text bytecode, Text arguments,
              VmLimits limits, uint32_t cpu_ms) {
    Race race = {source,
                 arguments,
                 limits,
                 cpu_ms,
                 .wake_at = clock_timespec(clock_now() + ORDER_DELAY_MS * CLOCK_MILLISECOND),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .has_ended = PTHREAD_COND_INITIALIZER};
    signals_handle(SIGCHLD, SIG_DFL); // so that the rival's id stays its own until it is waited for
    pthread_t watcher;
    bool is_racing = pthread_create(&watcher, NULL, watch, &race) == 0;
    limits.interrupt = is_racing ? &race.has_won : NULL;
    vm_run(vm, bytecode, arguments, limits, &run->result);
    if (is_racing)
        end_race(&race, watcher);
    if (run->result.status == VM_INTERRUPTED) {
        vm_result_free(&run->result);
        *run = race.run;
    } else {
        vm_result_free(&race.run.result);
    }
}
