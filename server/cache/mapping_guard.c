#include "server/cache/mapping_guard.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local volatile sig_atomic_t is_guarded, has_tripped;
static size_t page_size;

// When the handler returns, the instruction that faulted runs again.
static void on_bus_error(int number, siginfo_t *fault, void *context) {
    (void)context;
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;
    if (is_guarded && fault->si_code == BUS_ADRERR &&
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
             0) != MAP_FAILED) {
        has_tripped = true;
        return;
    }
    signal(number, SIG_DFL);
    raise(number);
}

void mapping_guard_install(void) {
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
}

void mapping_guard_begin(void) {
    has_tripped = false;
    is_guarded = true;
}

bool mapping_guard_has_tripped(void) {
    return has_tripped;
}

void mapping_guard_end(void) {
    is_guarded = false;
}
