#include "cli/signals.h"

#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

void signals_handle(int number, SignalHandler *handler) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    // Whoever started us may have left it blocked.
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static void set_timer(int timer, uint32_t milliseconds) {
    struct timeval delay = {milliseconds / 1000, milliseconds % 1000 * 1000};
    setitimer(timer, &(struct itimerval){.it_value = delay}, NULL);
}

void signals_set_alarm(uint32_t milliseconds) {
    set_timer(ITIMER_REAL, milliseconds);
}

void signals_set_cpu_alarm(uint32_t milliseconds) {
    set_timer(ITIMER_PROF, milliseconds);
}
