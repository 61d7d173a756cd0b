#include <stdio.h>

static long tak(long x, long y, long z) {
    return y < x ? tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y)) : z;
}

int main(void) {
    volatile long x = 27, y = 18, z = 9;
    printf("%ld\n", tak(x, y, z));
    return 0;
}
