#include "bench/native/peer.h"

enum { N = 128, STEPS = 20 };

typedef double Grid[N][N];

static Grid start, grids[STEPS + 1], slopes[2];

static void step(double (*restrict next)[N], Grid u) {
    memcpy(next[0], u[0], sizeof u[0]);
    memcpy(next[N - 1], u[N - 1], sizeof u[0]);
    for (int i = 1; i < N - 1; i++) {
        next[i][0] = u[i][0];
        next[i][N - 1] = u[i][N - 1];
        for (int j = 1; j < N - 1; j++) {
            double here = u[i][j], around = u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1];
            next[i][j] = here + 0.1 * (around - 4 * here) + 0.01 * here * (1 - here * here);
        }
    }
}

static double f(double nudge) {
    scale((double *)grids[0], (double *)start, N * N, nudge);
    for (int s = 0; s < STEPS; s++)
        step(grids[(s + 1) % 2], grids[s % 2]);
    return squares((double *)grids[STEPS % 2], N * N);
}

// Each cell gathers from its neighbours, once the rim of `g`, which passes nothing on, is cleared.
static void step_back(double (*restrict out)[N], Grid g, Grid u) {
    for (int k = 1; k < N - 1; k++) {
        out[0][k] = g[0][k] + 0.1 * g[1][k];
        out[N - 1][k] = g[N - 1][k] + 0.1 * g[N - 2][k];
        out[k][0] = g[k][0] + 0.1 * g[k][1];
        out[k][N - 1] = g[k][N - 1] + 0.1 * g[k][N - 2];
        g[0][k] = g[N - 1][k] = g[k][0] = g[k][N - 1] = 0;
    }
    for (int i = 0; i < N; i += N - 1)
        for (int j = 0; j < N; j += N - 1)
            out[i][j] = g[i][j];
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
            out[i][j] = g[i][j] * (0.61 - 0.03 * u[i][j] * u[i][j]) +
                        0.1 * (g[i - 1][j] + g[i + 1][j] + g[i][j - 1] + g[i][j + 1]);
}

static double derivative(double nudge) {
    scale((double *)grids[0], (double *)start, N * N, nudge);
    for (int s = 0; s < STEPS; s++)
        step(grids[s + 1], grids[s]);
    scale((double *)slopes[STEPS % 2], (double *)grids[STEPS], N * N, 2);
    for (int s = STEPS - 1; s >= 0; s--)
        step_back(slopes[s % 2], slopes[(s + 1) % 2], grids[s]);
    return squares((double *)slopes[0], N * N);
}

int main(int argc, char **argv) {
    wave((double *)start, N * N, 0.37, 1);
    return run_turns(argc, argv, f, derivative);
}
