// A stable radix sort, which takes linear time whatever the input.
//
// Each float becomes an unsigned key of the same order. A pass finds the least and the greatest
// key, cuts that range into about as many equal buckets as there are keys, and deals the keys into
// them. A bucket that is still crowded gets a pass of its own, and an insertion sort then finishes
// the rest. For example, with four buckets the keys 70 12 95 10 are dealt as (12 10) () (70) (95),
// and only the 10 has to move.
#include <stdint.h>
#include <string.h>

#include "vm/kernel/kernel.h"
#include "vm/kernel/vector.h"

// Keys are kept in arrays that the caller declared as doubles.
typedef uint64_t __attribute__((may_alias)) Key;

#define SIGN_BIT (UINT64_C(1) << 63)

// A pass uses at least five bits of the keys, so passes nest at most thirteen deep.
enum { CROWDED = 24, MOST_BITS = 11 };

// Keys, and for argsort the position that each one came from. Otherwise `positions` is NULL.
typedef struct {
    Key *keys;
    double *positions;
} Items;

KERNEL_INLINE Key key_of(double x) {
    Key bits;
    x += 0.0; // turns -0.0 into 0.0
    memcpy(&bits, &x, sizeof bits);
    return x != x ? UINT64_MAX : bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

KERNEL_INLINE Key bits_of(Key key) {
    return key & SIGN_BIT ? key ^ SIGN_BIT : ~key;
}

static Items items_from(Items items, size_t start) {
    return (Items){items.keys + start, items.positions ? items.positions + start : NULL};
}

// Sorts `from` into `to`, which may be the same.
static void insert_each(Items to, Items from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Key key = from.keys[i];
        double position = from.positions ? from.positions[i] : 0;
        size_t place = i;
        for (; place && to.keys[place - 1] > key; place--) {
            to.keys[place] = to.keys[place - 1];
            if (to.positions)
                to.positions[place] = to.positions[place - 1];
        }
        to.keys[place] = key;
        if (to.positions)
            to.positions[place] = position;
    }
}

// Returns the greatest key less the least.
KERNEL_VECTORISED static Key find_range(const Key *keys, size_t count, Key *least) {
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = keys[i] < low ? keys[i] : low;
        high = keys[i] > high ? keys[i] : high;
    }
    *least = low;
    return high - low;
}

static unsigned bit_length(uint64_t number) {
    return 64 - (unsigned)__builtin_clzll(number);
}

// Sorts `items`, using `spare` as working space. The result is left in `home`, which is either.
static void sort_items(Items items, Items spare, Items home, size_t count) {
    Key least = 0, range = count > CROWDED ? find_range(items.keys, count, &least) : 0;
    if (range == 0) {
        insert_each(home, items, count);
        return;
    }
    unsigned bits = (unsigned)smaller(bit_length(count) + 1, MOST_BITS);
    unsigned shift = bit_length(range) > bits ? bit_length(range) - bits : 0;
    size_t buckets = (size_t)(range >> shift) + 1, ends[1 << MOST_BITS];
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(items.keys[i] - least) >> shift]++;
    for (size_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        size_t size = ends[bucket];
        ends[bucket] = start; // dealing moves it on to the bucket's end
        start += size;
    }
    for (size_t i = 0; i < count; i++) {
        Key key = items.keys[i];
        size_t place = ends[(key - least) >> shift]++;
        spare.keys[place] = key;
        if (items.positions)
            spare.positions[place] = items.positions[i];
    }
    size_t done = 0;
    for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++]) {
        if (ends[bucket] - start <= CROWDED)
            continue;
        insert_each(items_from(home, done), items_from(spare, done), start - done);
        sort_items(items_from(spare, start), items_from(items, start), items_from(home, start),
                   ends[bucket] - start);
        done = ends[bucket];
    }
    insert_each(items_from(home, done), items_from(spare, done), count - done);
}

// Returns whether some key does not give its float back, which is so for -0.0 and for NaN.
KERNEL_VECTORISED static bool make_keys(Key *keys, const double *in, size_t count) {
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        keys[i] = key_of(in[i]);
        differences |= bits_of(keys[i]) ^ ((const Key *)in)[i];
    }
    return differences != 0;
}

KERNEL_VECTORISED static void make_floats(Key *keys, size_t count) {
    for (size_t i = 0; i < count; i++)
        keys[i] = bits_of(keys[i]);
}

// Puts the input's own zeros and NaNs, in their order, where the sort left plain ones.
static void restore_zeros_and_nans(double *out, const double *in, size_t count) {
    size_t zero = 0, nan = count;
    while (zero < count && out[zero] < 0)
        zero++;
    while (nan && isnan(out[nan - 1]))
        nan--;
    for (size_t i = 0; i < count; i++) {
        if (in[i] == 0)
            out[zero++] = in[i];
        else if (isnan(in[i]))
            out[nan++] = in[i];
    }
}

size_t kernel_sort_scratch(size_t count) {
    return count;
}

void kernel_sort(double *out, const double *in, size_t count, double *scratch) {
    Items items = {(Key *)out, NULL};
    bool is_lossy = make_keys(items.keys, in, count);
    sort_items(items, (Items){(Key *)scratch, NULL}, items, count);
    make_floats(items.keys, count);
    if (is_lossy)
        restore_zeros_and_nans(out, in, count);
}

size_t kernel_argsort_scratch(size_t count) {
    return 3 * count;
}

void kernel_argsort(double *out, const double *in, size_t count, double *scratch) {
    Items items = {(Key *)scratch, out};
    make_keys(items.keys, in, count);
    for (size_t i = 0; i < count; i++)
        out[i] = (double)i;
    sort_items(items, (Items){(Key *)scratch + count, scratch + 2 * count}, items, count);
}
