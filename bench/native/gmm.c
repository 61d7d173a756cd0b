#include "bench/native/peer.h"

enum { N = 1000, D = 20, K = 50, BELOW = D * (D - 1) / 2 };

typedef struct {
    double alpha[K], mu[K][D], q[K][D], l[K][BELOW];
} Mixture;
enum { PARAMETERS = sizeof(Mixture) / sizeof(double) };

typedef union {
    Mixture parts;
    double all[PARAMETERS];
} Point;

static Point start, point, gradient;
static double x[N][D], weight[K];
// Each factor is stored column by column, so that its product with a vector is a vector loop.
static double columns[K][D][D], column_slopes[K][D][D];

static int below(int i, int j) {
    return j * (2 * D - j - 1) / 2 + i - j - 1;
}

// Replaces each term by its share of the total.
static double logsumexp(double *terms) {
    double most = terms[0], total = 0;
    for (int c = 1; c < K; c++)
        most = terms[c] > most ? terms[c] : most;
#pragma omp simd reduction(+ : total)
    for (int c = 0; c < K; c++)
        total += terms[c] = exp(terms[c] - most);
    scale(terms, terms, K, 1 / total);
    return most + log(total);
}

static const Mixture *prepare(double nudge) {
    const Mixture *p = &point.parts;
    scale(point.all, start.all, PARAMETERS, nudge);
    for (int c = 0; c < K; c++) {
        weight[c] = p->alpha[c];
        for (int j = 0; j < D; j++) {
            weight[c] += p->q[c][j];
            for (int i = j; i < D; i++)
                columns[c][j][i] = i == j ? exp(p->q[c][i]) : p->l[c][below(i, j)];
        }
    }
    return p;
}

static double term(const double *place, int c, double *restrict z) {
    memset(z, 0, D * sizeof *z);
    for (int j = 0; j < D; j++) {
        double gap = place[j] - point.parts.mu[c][j];
#pragma omp simd
        for (int i = 0; i < D; i++)
            z[i] += columns[c][j][i] * gap;
    }
    return weight[c] - 0.5 * squares(z, D);
}

static double f(double nudge) {
    const Mixture *p = prepare(nudge);
    double total = 0, terms[K], z[D];
    for (int n = 0; n < N; n++) {
        for (int c = 0; c < K; c++)
            terms[c] = term(x[n], c, z);
        total += logsumexp(terms);
    }
    memcpy(terms, p->alpha, sizeof terms);
    for (int c = 0; c < K; c++)
        for (int j = 0; j < D; j++)
            total -= 0.5 * squares(columns[c][j], D);
    return total - N * logsumexp(terms);
}

// The slopes along z add up over the points, so the means' gradient is one product at the end.
static double derivative(double nudge) {
    const Mixture *p = prepare(nudge);
    Mixture *g = &gradient.parts;
    double shares[K], z[K][D], z_slopes[K][D] = {{0}}, weight_slopes[K] = {0};
    memset(column_slopes, 0, sizeof column_slopes);
    for (int n = 0; n < N; n++) {
        for (int c = 0; c < K; c++)
            shares[c] = term(x[n], c, z[c]);
        logsumexp(shares);
        for (int c = 0; c < K; c++) {
            weight_slopes[c] += shares[c];
            for (int i = 0; i < D; i++)
                z_slopes[c][i] += z[c][i] *= -shares[c];
            for (int j = 0; j < D; j++) {
                double gap = x[n][j] - p->mu[c][j];
#pragma omp simd
                for (int i = 0; i < D; i++)
                    column_slopes[c][j][i] += z[c][i] * gap;
            }
        }
    }
    memcpy(shares, p->alpha, sizeof shares);
    logsumexp(shares);
    for (int c = 0; c < K; c++) {
        g->alpha[c] = weight_slopes[c] - N * shares[c];
        for (int j = 0; j < D; j++) {
            const double *column = columns[c][j], *slopes = column_slopes[c][j];
            g->q[c][j] = weight_slopes[c] + (slopes[j] - column[j]) * column[j];
            g->mu[c][j] = -column[j] * z_slopes[c][j];
            for (int i = j + 1; i < D; i++) {
                g->l[c][below(i, j)] = slopes[i] - column[i];
                g->mu[c][j] -= column[i] * z_slopes[c][i];
            }
        }
    }
    return squares(gradient.all, PARAMETERS);
}

int main(int argc, char **argv) {
    wave((double *)x, N * D, 0.37, 1);
    wave(start.parts.alpha, K, 0.11, 1);
    wave((double *)start.parts.mu, K * D, 0.73, 1);
    wave((double *)start.parts.q, K * D, 0.29, 0.1);
    wave((double *)start.parts.l, K * BELOW, 0.53, 0.1);
    return run_turns(argc, argv, f, derivative);
}
