#include "vm/kernel/blas.h"

enum { MOST_MULTIPLICATIONS_BY_HAND = 4096 };

bool blas_is_worthwhile(double multiplications) {
    return HAS_BLAS && multiplications > MOST_MULTIPLICATIONS_BY_HAND;
}
