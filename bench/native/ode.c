#include "bench/native/peer.h"

enum { N = 10000, STEPS = 100 };
static const double h = 2.0 / STEPS;

static double start[N], x[N], states[STEPS + 1][N], k1[N], k2[N], k3[N];

// The slope at y + c * k.
static void slope(double *restrict out, const double *y, double c, const double *k) {
    out[0] = x[0];
    for (int i = 1; i < N; i++)
        out[i] = x[i] * (y[i - 1] + c * k[i - 1]);
}

static void first_three_slopes(const double *y) {
    k1[0] = x[0];
    for (int i = 1; i < N; i++)
        k1[i] = x[i] * y[i - 1];
    slope(k2, y, h / 2, k1);
    slope(k3, y, h / 2, k2);
}

static void step(double *restrict next, const double *y) {
    first_three_slopes(y);
    next[0] = y[0] + h * x[0];
    for (int i = 1; i < N; i++) {
        double k4 = x[i] * (y[i - 1] + h * k3[i - 1]);
        next[i] = y[i] + h * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4) / 6;
    }
}

static double f(double nudge) {
    scale(x, start, N, nudge);
    memset(states[0], 0, sizeof states[0]);
    for (int s = 0; s < STEPS; s++)
        step(states[(s + 1) % 2], states[s % 2]);
    return squares(states[STEPS % 2], N);
}

static double gx[N], gy[N], after[N], stage[2][N];

// Takes the gradient back through one slope, which was taken at y + c * k. That slope has the
// weight `own` in the step, and the weight `next` in the point of the following slope, whose
// gradient is in `later`. The gradient of this slope's point goes to `out`.
static void slope_back(double *restrict out, const double *y, double c, const double *k, double own,
                       double next, const double *later) {
    gx[0] += own * after[0] + next * later[0];
    for (int i = 1; i < N; i++) {
        double g = own * after[i] + next * later[i];
        gx[i] += g * (y[i - 1] + c * k[i - 1]);
        out[i - 1] = g * x[i];
        gy[i - 1] += out[i - 1];
    }
    out[N - 1] = 0;
}

static double derivative(double nudge) {
    scale(x, start, N, nudge);
    memset(states[0], 0, sizeof states[0]);
    for (int s = 0; s < STEPS; s++)
        step(states[s + 1], states[s]);
    for (int i = 0; i < N; i++)
        gx[i] = 0, gy[i] = 1;
    for (int s = STEPS - 1; s >= 0; s--) {
        const double *y = states[s];
        first_three_slopes(y);
        memcpy(after, gy, sizeof after);
        slope_back(stage[0], y, h, k3, h / 6, 0, after);
        slope_back(stage[1], y, h / 2, k2, h / 3, h, stage[0]);
        slope_back(stage[0], y, h / 2, k1, h / 3, h / 2, stage[1]);
        slope_back(stage[1], y, 0, y, h / 6, h / 2, stage[0]);
    }
    return squares(gx, N);
}

int main(int argc, char **argv) {
    wave(start, N, 0.7, 1);
    return run_turns(argc, argv, f, derivative);
}
