#include <stdio.h>

int main(void) {
    long total = 0;
    for (long i = 1; i <= 100000; i++)
        for (long n = i; n != 1; total++)
            n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    printf("%ld\n", total);
    return 0;
}
