// The least that a run could cost: fork, load the worker's filter, exit and reap. It does that on
// the given number of cores at once, and prints the microseconds between one reap and the next.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "sandbox/worker/filter.h"

enum { TURNS = 4000 };

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int reap(void) {
    int status;
    return wait(&status) < 0 || status != 0;
}

static int loop(const Filter *filter) {
    for (int turn = 0; turn < TURNS; turn++) {
        if (fork() == 0)
            _exit(filter_load(filter));
        if (reap())
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    long cores = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    Filter filter;
    if (filter_compile(&filter))
        return EXIT_FAILURE;
    double start = now_us();
    for (long i = 0; i < cores; i++)
        if (fork() == 0)
            _exit(loop(&filter));
    for (long i = 0; i < cores; i++)
        if (reap())
            return EXIT_FAILURE;
    printf("%.3f\n", (now_us() - start) / TURNS / (double)cores);
    return EXIT_SUCCESS;
}
