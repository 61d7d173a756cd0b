#include "bench/native/peer.h"

enum { N = 2000, K = 50, D = 16 };

static double x[N][D], start[K][D], direction[K][D], centres[K][D], product[K][D];

// Returns the squared distance to the nearest centre.
static double find_nearest(const double *point, int *nearest) {
    double least = INFINITY;
    for (int c = 0; c < K; c++) {
        double distance = 0;
#pragma omp simd reduction(+ : distance)
        for (int i = 0; i < D; i++)
            distance += (point[i] - centres[c][i]) * (point[i] - centres[c][i]);
        if (distance < least) {
            least = distance;
            *nearest = c;
        }
    }
    return least;
}

static double f(double nudge) {
    double total = 0;
    int nearest = 0;
    scale((double *)centres, (double *)start, K * D, nudge);
    for (int p = 0; p < N; p++)
        total += find_nearest(x[p], &nearest);
    return total;
}

// The product of the Hessian with `direction`.
static double derivative(double nudge) {
    int nearest = 0;
    scale((double *)centres, (double *)start, K * D, nudge);
    memset(product, 0, sizeof product);
    for (int p = 0; p < N; p++) {
        find_nearest(x[p], &nearest);
        for (int i = 0; i < D; i++)
            product[nearest][i] += 2 * direction[nearest][i];
    }
    return squares((double *)product, K * D);
}

int main(int argc, char **argv) {
    wave((double *)x, N * D, 0.37, 1);
    wave((double *)start, K * D, 0.73, 1);
    wave((double *)direction, K * D, 0.29, 1);
    return run_turns(argc, argv, f, derivative);
}
