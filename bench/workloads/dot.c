// The products of dot.bagl, straight through CBLAS and with no allocation between them.
#include <cblas.h>
#include <stdio.h>

enum { N = 512, PRODUCTS = 100 };

static _Alignas(64) double a[N * N], results[2][N * N];

int main(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            a[i * N + j] = ((7 * i + 13 * j) % 17 + 1) / (9.0 * N);
    const double *x = a;
    for (int step = 0; step < PRODUCTS; step++) {
        double *next = results[step % 2];
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, x, N, a, N, 0, next, N);
        x = next;
    }
    double sum = 0;
    for (int i = 0; i < N * N; i++)
        sum += x[i];
    printf("%.17g\n", sum);
    return 0;
}
