#include "bench/native/peer.h"

// Each point's polynomial is a chain of dependent steps, so a block of points goes together.
enum { N = 16392, M = 128, BLOCK = 24 };
_Static_assert(N % BLOCK == 0, "the blocks are whole");

static double start[M];

static void find_misses(double *restrict miss, double *restrict t, const double *x, int first) {
    double power[BLOCK];
    for (int k = 0; k < BLOCK; k++) {
        t[k] = -1 + (first + k) * 2.0 / (N - 1);
        miss[k] = t[k] > 0 ? 1 : t[k] < 0 ? -1 : 0;
        power[k] = 1;
    }
    for (int j = 0; j < M; j++)
        for (int k = 0; k < BLOCK; k++) {
            miss[k] -= x[j] * power[k];
            power[k] *= t[k];
        }
}

static double f(double nudge) {
    double x[M], miss[BLOCK], t[BLOCK], total = 0;
    scale(x, start, M, nudge);
    for (int i = 0; i < N; i += BLOCK) {
        find_misses(miss, t, x, i);
        total += squares(miss, BLOCK);
    }
    return 0.5 * total;
}

static double derivative(double nudge) {
    double x[M], miss[BLOCK], t[BLOCK], gradient[M] = {0}, shares[M][BLOCK] = {{0}};
    scale(x, start, M, nudge);
    for (int i = 0; i < N; i += BLOCK) {
        find_misses(miss, t, x, i);
        for (int j = 0; j < M; j++)
            for (int k = 0; k < BLOCK; k++) {
                shares[j][k] -= miss[k];
                miss[k] *= t[k];
            }
    }
    for (int j = 0; j < M; j++)
        for (int k = 0; k < BLOCK; k++)
            gradient[j] += shares[j][k];
    return squares(gradient, M);
}

int main(int argc, char **argv) {
    wave(start, M, 0.7, 0.5);
    return run_turns(argc, argv, f, derivative);
}
