#include <stdio.h>

int main(void) {
    double x = 1, y = 1, z = 1;
    for (long i = 0; i < 3000000; i++) {
        double dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 2.5 * z;
        x += 0.000002 * dx;
        y += 0.000002 * dy;
        z += 0.000002 * dz;
    }
    printf("%.17g %.17g %.17g\n", x, y, z);
    return 0;
}
