// The BLAS and LAPACK routines of OpenBLAS, which the WebAssembly build does without.
#pragma once

#include <stdbool.h>

#if __has_include(<cblas.h>) && !defined(__wasi__)
#define HAS_BLAS 1
#include <cblas.h>
#include <stddef.h>

// OpenBLAS has no C header for LAPACK. Fortran takes everything by address, stores matrices column
// by column, and is told the length of each string at the end.
void dgetrf_(const int *rows, const int *columns, double *a, const int *stride, int *pivots,
             int *status);
void dpotrf_(const char *triangle, const int *order, double *a, const int *stride, int *status,
             size_t triangle_size);
void dsyevd_(const char *job, const char *triangle, const int *order, double *a, const int *stride,
             double *values, double *work, const int *work_size, int *integers,
             const int *integer_count, int *status, size_t job_size, size_t triangle_size);

// Whether a job of this many multiplications should go to OpenBLAS. Its first call maps a large
// buffer and touches many pages, so a program with only small jobs never calls it. Nor does a
// process that has no room for the buffer. Every call to OpenBLAS must ask this first.
bool blas_is_worthwhile(double multiplications);

// Moves OpenBLAS to better kernels, if it has mistaken the processor. The first job does that too,
// so only a process that is about to fork many others need call this.
void blas_switch_kernels(void);
#else
#define HAS_BLAS 0
#endif
