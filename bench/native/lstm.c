#include "bench/native/peer.h"

enum { D = 8, LAYERS = 4, LENGTH = 4096, STEPS = LENGTH - 1 };
enum { FORGET, ADMIT, EMIT, CHANGE, GATES };

typedef struct {
    struct {
        double w[GATES][D], b[GATES][D];
    } layers[LAYERS];
    double extra[3][D];
} Weights;
enum { PARAMETERS = sizeof(Weights) / sizeof(double) };

typedef union {
    Weights parts;
    double all[PARAMETERS];
} Point;

// What one layer computed for one character.
typedef struct {
    double gates[GATES][D], cell[D], squashed[D], hidden[D];
} Cell;

static Point start, point, gradient;
static double first_state[LAYERS][2][D], text[LENGTH][D];
static Cell history[LENGTH][LAYERS];

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static void begin(double nudge) {
    scale(point.all, start.all, PARAMETERS, nudge);
    for (int layer = 0; layer < LAYERS; layer++) {
        memcpy(history[0][layer].hidden, first_state[layer][0], sizeof(double[D]));
        memcpy(history[0][layer].cell, first_state[layer][1], sizeof(double[D]));
    }
}

static void advance(Cell *restrict now, const Cell *before, int t) {
    const Weights *p = &point.parts;
    double inputs[D];
    for (int i = 0; i < D; i++)
        inputs[i] = text[t][i] * p->extra[0][i];
    for (int layer = 0; layer < LAYERS; layer++) {
        const double(*w)[D] = p->layers[layer].w, (*b)[D] = p->layers[layer].b;
        Cell *c = &now[layer];
#pragma omp simd
        for (int i = 0; i < D; i++) {
            double input = inputs[i], hidden = before[layer].hidden[i];
            c->gates[FORGET][i] = sigmoid(input * w[FORGET][i] + b[FORGET][i]);
            c->gates[ADMIT][i] = sigmoid(hidden * w[ADMIT][i] + b[ADMIT][i]);
            c->gates[EMIT][i] = sigmoid(input * w[EMIT][i] + b[EMIT][i]);
            c->gates[CHANGE][i] = tanh(hidden * w[CHANGE][i] + b[CHANGE][i]);
            c->cell[i] = before[layer].cell[i] * c->gates[FORGET][i] +
                         c->gates[ADMIT][i] * c->gates[CHANGE][i];
            c->squashed[i] = tanh(c->cell[i]);
            inputs[i] = c->hidden[i] = c->gates[EMIT][i] * c->squashed[i];
        }
    }
}

// Returns the normaliser of the predictions y.
static double predict(const Cell *now, double *y, double *powers) {
    double total = 2;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < D; i++) {
        y[i] = now[LAYERS - 1].hidden[i] * point.parts.extra[1][i] + point.parts.extra[2][i];
        total += powers[i] = exp(y[i]);
    }
    return total;
}

static double f(double nudge) {
    double total = 0, y[D], powers[D];
    begin(nudge);
    for (int t = 0; t < STEPS; t++) {
        advance(history[(t + 1) % 2], history[t % 2], t);
        double shift = log(predict(history[(t + 1) % 2], y, powers));
        for (int i = 0; i < D; i++)
            total += text[t + 1][i] * (y[i] - shift);
    }
    return -total / (D * STEPS);
}

static void predict_back(const Cell *now, int t, double *g_out) {
    double y[D], powers[D], normaliser = predict(now, y, powers), bits = 0;
    for (int i = 0; i < D; i++)
        bits += text[t + 1][i];
    for (int i = 0; i < D; i++) {
        double g = -(text[t + 1][i] - bits * powers[i] / normaliser) / (D * STEPS);
        gradient.parts.extra[1][i] += g * now[LAYERS - 1].hidden[i];
        gradient.parts.extra[2][i] += g;
        g_out[i] = g * point.parts.extra[1][i];
    }
}

// `g_out` comes in as the gradient of the layer's output, and leaves as that of its input.
static void layer_back(int t, int layer, double *g_out, double *g_hidden, double *g_cell) {
    const Cell *c = &history[t + 1][layer], *before = &history[t][layer];
    const double(*w)[D] = point.parts.layers[layer].w, (*a)[D] = c->gates;
#pragma omp simd
    for (int i = 0; i < D; i++) {
        double input = layer ? c[-1].hidden[i] : text[t][i] * point.parts.extra[0][i];
        double gh = g_out[i] + g_hidden[i], g[GATES];
        double gc = g_cell[i] + gh * a[EMIT][i] * (1 - c->squashed[i] * c->squashed[i]);
        g[FORGET] = gc * before->cell[i] * a[FORGET][i] * (1 - a[FORGET][i]);
        g[ADMIT] = gc * a[CHANGE][i] * a[ADMIT][i] * (1 - a[ADMIT][i]);
        g[EMIT] = gh * c->squashed[i] * a[EMIT][i] * (1 - a[EMIT][i]);
        g[CHANGE] = gc * a[ADMIT][i] * (1 - a[CHANGE][i] * a[CHANGE][i]);
        for (int gate = 0; gate < GATES; gate++) {
            gradient.parts.layers[layer].w[gate][i] +=
                g[gate] * (gate == FORGET || gate == EMIT ? input : before->hidden[i]);
            gradient.parts.layers[layer].b[gate][i] += g[gate];
        }
        g_cell[i] = gc * a[FORGET][i];
        g_hidden[i] = g[ADMIT] * w[ADMIT][i] + g[CHANGE] * w[CHANGE][i];
        g_out[i] = g[FORGET] * w[FORGET][i] + g[EMIT] * w[EMIT][i];
    }
}

static double derivative(double nudge) {
    double g_out[D], g_hidden[LAYERS][D] = {{0}}, g_cell[LAYERS][D] = {{0}};
    begin(nudge);
    memset(&gradient, 0, sizeof gradient);
    for (int t = 0; t < STEPS; t++)
        advance(history[t + 1], history[t], t);
    for (int t = STEPS - 1; t >= 0; t--) {
        predict_back(history[t + 1], t, g_out);
        for (int layer = LAYERS - 1; layer >= 0; layer--)
            layer_back(t, layer, g_out, g_hidden[layer], g_cell[layer]);
        for (int i = 0; i < D; i++)
            gradient.parts.extra[0][i] += g_out[i] * text[t][i];
    }
    return squares(gradient.all, PARAMETERS);
}

int main(int argc, char **argv) {
    wave((double *)first_state, LAYERS * 2 * D, 0.11, 0.5);
    wave((double *)text, LENGTH * D, 0.37, 1);
    for (int t = 0; t < LENGTH; t++)
        for (int i = 0; i < D; i++)
            text[t][i] = text[t][i] > 0;
    wave(start.all, LAYERS * 2 * GATES * D, 0.73, 0.5);
    wave((double *)start.parts.extra, 3 * D, 0.29, 0.5);
    return run_turns(argc, argv, f, derivative);
}
