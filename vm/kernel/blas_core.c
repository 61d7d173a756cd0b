// OpenBLAS knows processors by their model numbers. One that is newer than the library gets the
// kernels for the Prescott of 2004, which take three times as long. So unless the user has chosen
// with OPENBLAS_CORETYPE, we choose by the processor's instructions, and have OpenBLAS start again.
#include "vm/kernel/blas.h"

#if HAS_BLAS && defined(__x86_64__)
#include <stdlib.h>
#include <string.h>

// These are weak, because only an OpenBLAS that was built for many processors has them.
__attribute__((weak)) void gotoblas_dynamic_init(void);
__attribute__((weak)) void gotoblas_dynamic_quit(void);
__attribute__((weak)) char *gotoblas_corename(void);

static bool must_switch;

// The best of OpenBLAS's sets of kernels that this processor has the instructions for, or NULL.
static const char *best_kernels(void) {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return "SkylakeX";
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? "Haswell" : NULL;
}

// The variable is set before `main`, while no thread can be reading the environment. Starting
// OpenBLAS again takes a millisecond in a virtual machine, so that waits until it is needed.
__attribute__((constructor)) static void choose_kernels(void) {
    static const char variable[] = "OPENBLAS_CORETYPE";
    if (!gotoblas_dynamic_init || !gotoblas_dynamic_quit || !gotoblas_corename || getenv(variable))
        return;
    gotoblas_dynamic_init(); // in a static program, OpenBLAS may not have started yet
    const char *best = strcmp(gotoblas_corename(), "Prescott") == 0 ? best_kernels() : NULL;
    must_switch = best && setenv(variable, best, 0) == 0;
}

void blas_switch_kernels(void) {
    if (!must_switch)
        return;
    must_switch = false;
    gotoblas_dynamic_quit();
    gotoblas_dynamic_init();
}
#elif HAS_BLAS
void blas_switch_kernels(void) {
}
#endif
