#include <stdio.h>
#include <stdlib.h>

typedef struct Closure Closure;
struct Closure {
    long (*call)(const Closure *, long);
    Closure *f, *g;
    long k;
};

static long call_affine(const Closure *self, long x) {
    return (x * 3 + self->k) % 1000003;
}

static long call_both(const Closure *self, long x) {
    return self->g->call(self->g, self->f->call(self->f, x));
}

static Closure *make(Closure contents) {
    Closure *closure = malloc(sizeof *closure);
    if (!closure)
        abort();
    *closure = contents;
    return closure;
}

static Closure *chain(long n, long seed) {
    Closure *affine = make((Closure){.call = call_affine, .k = n ? n : seed});
    return n ? make((Closure){.call = call_both, .f = chain(n - 1, seed), .g = affine}) : affine;
}

static void release(Closure *closure) {
    if (closure->f) {
        release(closure->f);
        release(closure->g);
    }
    free(closure);
}

int main(void) {
    long x = 1;
    for (long i = 0; i < 40000; i++) {
        Closure *f = chain(20, i);
        x = f->call(f, x);
        release(f);
    }
    printf("%ld\n", x);
    return 0;
}
