#include "bench/native/peer.h"

enum { DEPTH = 12 };

typedef struct {
    double value, slope;
} Sloped;

static double tree(int n, double x) {
    return n < 2 ? x * x : tree(n - 1, x * 0.999) * 0.5 + tree(n - 2, x + 0.001) * x;
}

static Sloped sloped_tree(int n, double x) {
    if (n < 2)
        return (Sloped){x * x, 2 * x};
    Sloped left = sloped_tree(n - 1, x * 0.999), right = sloped_tree(n - 2, x + 0.001);
    return (Sloped){left.value * 0.5 + right.value * x,
                    left.slope * (0.999 * 0.5) + right.slope * x + right.value};
}

static double f(double nudge) {
    return tree(DEPTH, 0.3 * nudge);
}

static double derivative(double nudge) {
    return sloped_tree(DEPTH, 0.3 * nudge).slope;
}

int main(int argc, char **argv) {
    return run_turns(argc, argv, f, derivative);
}
