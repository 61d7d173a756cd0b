#include "bench/native/peer.h"

enum { N = 16392, M = 128 };

static double start[M];

static double miss_at(const double *x, double t) {
    double miss = t > 0 ? 1 : t < 0 ? -1 : 0, power = 1;
    for (int j = 0; j < M; j++) {
        miss -= x[j] * power;
        power *= t;
    }
    return miss;
}

static double f(double nudge) {
    double x[M], total = 0;
    scale(x, start, M, nudge);
    for (int i = 0; i < N; i++) {
        double miss = miss_at(x, -1 + i * 2.0 / (N - 1));
        total += miss * miss;
    }
    return 0.5 * total;
}

static double derivative(double nudge) {
    double x[M], gradient[M] = {0}, powers[M];
    scale(x, start, M, nudge);
    for (int i = 0; i < N; i++) {
        double t = -1 + i * 2.0 / (N - 1), miss = t > 0 ? 1 : t < 0 ? -1 : 0, power = 1;
        for (int j = 0; j < M; j++) {
            powers[j] = power;
            miss -= x[j] * power;
            power *= t;
        }
        for (int j = 0; j < M; j++)
            gradient[j] -= miss * powers[j];
    }
    return squares(gradient, M);
}

int main(int argc, char **argv) {
    wave(start, M, 0.7, 0.5);
    return run_turns(argc, argv, f, derivative);
}
