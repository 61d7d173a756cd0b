#include <stdio.h>

static long escape(double cx, double cy) {
    double x = 0, y = 0;
    long n = 0;
    for (; n < 200 && x * x + y * y <= 4; n++) {
        double next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return n;
}

int main(void) {
    long total = 0;
    for (int row = 0; row < 300; row++)
        for (int column = 0; column < 300; column++)
            total += escape(column / 100.0 - 2, row / 100.0 - 1.5);
    printf("%ld\n", total);
    return 0;
}
