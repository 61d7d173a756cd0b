#include "compiler/optimize/rewriter.h"

bool rewriter_vectorize(Rewriter *r, Node *loop) {
    (void)r, (void)loop;
    return false;
}
