// The numerical kernels, each at sizes on both sides of where it changes its method.
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "bytecode/gamma.h"
#include "vm/kernel/kernel.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define assert_near(actual, expected, tolerance)                        \
    do {                                                                \
        double found = (actual), wanted = (expected);                   \
        if (!(fabs(found - wanted) <= (tolerance)))                     \
            fail_msg("%s is %.17g, not %.17g", #actual, found, wanted); \
    } while (0)

static const size_t orders[] = {0, 1, 2, 3, 5, 6, 17, 40, 90};

static uint64_t random_bits(void) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return seed >> 11;
}

// Random numbers between -1 and 1, in an array that lasts until the test ends.
static double *arrays[1024];
static size_t array_count;

static double *numbers(size_t count) {
    assert_true(array_count < COUNT(arrays));
    double *array = arrays[array_count++] = malloc(count ? count * sizeof(double) : 1);
    for (size_t i = 0; i < count; i++)
        array[i] = (double)random_bits() * 0x1p-52 - 1;
    return array;
}

static int free_arrays(__attribute__((unused)) void **state) {
    while (array_count)
        free(arrays[--array_count]);
    return 0;
}

static double *copies(double element, size_t count) {
    double *array = numbers(count);
    for (size_t i = 0; i < count; i++)
        array[i] = element;
    return array;
}

static double *product(const double *x, const double *y, size_t rows, size_t inner, size_t columns,
                       unsigned flags) {
    double *out = numbers(rows * columns);
    kernel_product(out, x, y, rows, inner, columns, flags);
    return out;
}

static void assert_all_near(const double *actual, const double *expected, size_t count,
                            double tolerance) {
    for (size_t i = 0; i < count; i++)
        assert_near(actual[i], expected[i], tolerance);
}

TEST(polygamma_matches_closed_forms) {
    const double euler = 0.57721566490153286, zeta3 = 1.2020569031595943, pi2 = M_PI * M_PI;
    assert_near(gamma_log(0.5), log(M_PI) / 2, 1e-15);
    assert_near(gamma_poly(0, 1), -euler, 1e-15);
    assert_near(gamma_poly(0, -0.5), 2 - euler - 2 * M_LN2, 1e-15);
    assert_near(gamma_poly(0, -0.75) - gamma_poly(0, 1.75), -M_PI, 2e-15);
    assert_near(gamma_poly(0, 1e300), log(1e300), 1e-13);
    assert_near(gamma_poly(1, 1), pi2 / 6, 1e-15);
    assert_near(gamma_poly(1, -0.5), pi2 / 2 + 4, 4e-15);
    assert_near(gamma_poly(2, 0.5), -14 * zeta3, 1e-14);
    assert_near(gamma_poly(3, 1), pi2 * pi2 / 15, 4e-15);
    assert_true(isnan(gamma_poly(0, -3)) && isnan(gamma_poly(-1, 2)));
}

TEST(long_sums_keep_fourteen_digits) {
    enum { SIZE = 1200000 };
    double *tenths = copies(0.1, SIZE), *ones = copies(1, SIZE), out[6];
    assert_near(kernel_sum(tenths, SIZE) / SIZE, 0.1, 1e-16);
    assert_near(kernel_dot(tenths, ones, SIZE) / SIZE, 0.1, 1e-16);
    kernel_sum_along(out, tenths, 2, SIZE / 6, 3);
    assert_all_near(out, copies(20000, 6), 6, 2e-11);
    for (unsigned flags = 0; flags < 4; flags++)
        for (size_t rows = 1; rows <= 2; rows++)
            assert_all_near(product(tenths, ones, rows, SIZE / 3, 3, flags), copies(40000, 6),
                            rows * 3, 2e-10);
    tenths[77777] = INFINITY;
    assert_true(kernel_sum(tenths, SIZE) == INFINITY);
    assert_true(signbit(kernel_sum(copies(-0.0, 2000), 2000)));
}

TEST(norm_neither_overflows_nor_underflows) {
    for (int exponent = -1074; exponent < 1021; exponent++) {
        double unit = ldexp(1, exponent);
        assert_true(kernel_norm((double[]){3 * unit, -4 * unit}, 2) == 5 * unit);
    }
    assert_true(kernel_norm((double[]){1, -INFINITY}, 2) == INFINITY);
    assert_true(isnan(kernel_norm((double[]){NAN, 1}, 2)));
}

TEST(kernels_along_an_axis_match_plain_loops) {
    static const size_t shapes[][3] = {
        {1, 1, 1}, {3, 5, 1}, {2, 2100, 1}, {2, 70, 3}, {1, 33, 600}};
    for (size_t s = 0; s < COUNT(shapes); s++) {
        size_t blocks = shapes[s][0], length = shapes[s][1], width = shapes[s][2];
        size_t rest = blocks * width, count = rest * length;
        double *in = numbers(count), *sums = numbers(rest), *least = numbers(rest);
        double *places = numbers(rest), *logs = numbers(rest), *shares = numbers(count);
        double *forwards = numbers(count), *backwards = numbers(count);
        kernel_sum_along(sums, in, blocks, length, width);
        kernel_extreme_along(least, in, blocks, length, width, false);
        kernel_find_along(places, in, blocks, length, width, false);
        kernel_logsumexp(logs, in, blocks, length, width, numbers(count), numbers(rest));
        kernel_softmax(shares, in, blocks, length, width, numbers(rest));
        kernel_cumsum(forwards, in, blocks, length, width, false);
        kernel_cumsum(backwards, in, blocks, length, width, true);
        for (size_t r = 0; r < rest; r++) {
            size_t first = r / width * length * width + r % width;
            double total = 0, powers = 0;
            for (size_t i = first; i < first + length * width; i += width) {
                assert_near(backwards[i], sums[r] - total, 1e-12);
                total += in[i];
                powers += exp(in[i]);
                assert_true(forwards[i] == total && least[r] <= in[i]);
                assert_near(shares[i], exp(in[i] - logs[r]), 1e-15);
            }
            assert_near(sums[r], total, 1e-12);
            assert_near(logs[r], log(powers), 1e-13);
            assert_true(in[first + (size_t)places[r] * width] == least[r]);
        }
    }
}

TEST(logsumexp_keeps_small_terms) {
    double out[2], in[] = {-40, -INFINITY, 0, -INFINITY};
    kernel_logsumexp(out, in, 1, 2, 2, in, numbers(2));
    assert_near(out[0], exp(-40), 1e-32);
    assert_true(out[1] == -INFINITY);
}

TEST(the_first_nan_or_extreme_is_found) {
    double out[2];
    kernel_find_along(out, (double[]){1, 5, NAN, 7, NAN, 7}, 1, 3, 2, true);
    assert_true(out[0] == 1 && out[1] == 1);
}

TEST(sorting_is_stable_with_nan_last) {
    static const double odd[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 5e-324, 1, 1e300};
    static const size_t counts[] = {0, 1, 24, 25, 300, 50000};
    for (size_t c = 0; c < 3 * COUNT(counts); c++) {
        size_t count = counts[c / 3];
        double *in = numbers(count), *sorted = numbers(count), *places = numbers(count);
        for (size_t i = 0; i < count; i++) {
            if (c % 3 == 1 && i % 2)
                in[i] = odd[random_bits() % COUNT(odd)];
            else if (c % 3 == 2)
                in[i] = 1 + ldexp(1, -(int)(random_bits() % 53));
        }
        kernel_sort(sorted, in, count, numbers(kernel_sort_scratch(count)));
        kernel_argsort(places, in, count, numbers(kernel_argsort_scratch(count)));
        for (size_t i = 0; i < count; i++) {
            assert_memory_equal(&sorted[i], &in[(size_t)places[i]], sizeof(double));
            if (i == 0)
                continue;
            double x = sorted[i - 1], y = sorted[i];
            bool is_tie = x == y || (isnan(x) && isnan(y));
            assert_true(is_tie ? places[i - 1] < places[i] : x < y || isnan(y));
        }
    }
}

TEST(a_seed_gives_the_same_bits_everywhere) {
    enum { SIZE = 100001 };
    double *out = numbers(SIZE);
    kernel_normal(out, SIZE, 7);
    assert_all_near(out, (double[]){-0.44499077668848297, 1.099189456623222}, 2, 1e-15);
    uint64_t digest = 0, bits;
    for (size_t i = 0; i < SIZE; i++) {
        memcpy(&bits, &out[i], sizeof bits);
        digest = digest * 1000003 + bits;
    }
    assert_int_equal(digest, 0x2bec2dee62b72b56U);
}

TEST(every_order_of_four_axes) {
    const size_t dims[] = {3, 18, 1, 20}, strides[] = {360, 20, 20, 1}, count = 1080;
    double *in = numbers(count), *out = numbers(count);
    for (size_t code = 0; code < 256; code++) {
        size_t order[] = {code & 3, code >> 2 & 3, code >> 4 & 3, code >> 6};
        if ((1 << order[0] | 1 << order[1] | 1 << order[2] | 1 << order[3]) != 15)
            continue;
        kernel_permute(out, in, 4, dims, order);
        for (size_t i = 0; i < count; i++) {
            size_t source = 0;
            for (size_t axis = 4, rest = i; axis-- > 0; rest /= dims[order[axis]])
                source += rest % dims[order[axis]] * strides[order[axis]];
            assert_true(out[i] == in[source]);
        }
    }
}

TEST(products_match_plain_loops) {
    static const size_t sizes[] = {1, 3, 70}, inners[] = {0, 1, 3, 70, 4200};
    double *x = numbers(70 * 4200), *y = numbers(70 * 4200);
    for (size_t code = 0; code < 4 * 9 * COUNT(inners); code++) {
        size_t rows = sizes[code / 4 % 3], columns = sizes[code / 12 % 3],
               inner = inners[code / 36];
        double *out = product(x, y, rows, inner, columns, code % 4);
        for (size_t at = 0; at < rows * columns; at += 1 + at / 9) {
            size_t i = at / columns, j = at % columns;
            double total = 0;
            for (size_t k = 0; k < inner; k++)
                total += x[code & KERNEL_TRANSPOSE_LEFT ? k * rows + i : i * inner + k] *
                         y[code & KERNEL_TRANSPOSE_RIGHT ? j * inner + k : k * columns + j];
            assert_near(out[at], total, 1e-11);
        }
    }
}

TEST(a_tall_product_has_all_its_bands) {
    enum { ROWS = 4100 };
    double *x = numbers(ROWS * 2), *y = (double[]){0, 1, 1, 0};
    double *out = product(x, y, ROWS, 2, 2, 0);
    double *flipped = product(x, y, ROWS, 2, 2, KERNEL_TRANSPOSE_LEFT);
    for (size_t i = 0; i < ROWS; i++)
        assert_true(out[2 * i] == x[2 * i + 1] && flipped[2 * i] == x[ROWS + i]);
}

TEST(a_zero_wins_only_on_request) {
    double x[] = {0, 2}, y[] = {INFINITY, NAN, 3, NAN};
    double *out = product(x, y, 1, 2, 2, KERNEL_ZERO_WINS);
    assert_true(out[0] == 6 && isnan(out[1]) && isnan(*product(x, y, 1, 2, 2, 0)));
}

TEST(solutions_satisfy_their_systems) {
    for (size_t i = 0; i < 2 * COUNT(orders); i++) {
        size_t n = orders[i / 2], columns = i % 2 ? 19 : 1;
        double *a = numbers(n * n), *b = numbers(n * columns), *x = numbers(n * columns);
        assert_true(kernel_solve(x, a, b, n, columns, numbers(kernel_solve_scratch(n))));
        assert_all_near(product(a, x, n, n, columns, 0), b, n * columns, 1e-10);
    }
}

TEST(singular_means_singular_at_any_scale) {
    double out, *scratch = numbers(kernel_solve_scratch(40)), *large = numbers(1600);
    assert_false(kernel_logdet(&out, (double[]){1, 2, 2, 4}, 2, scratch));
    assert_false(kernel_logdet(&out, (double[]){1, 2, 3, 4, 5, 6, 7, 8, 9}, 3, scratch));
    assert_false(kernel_logdet(&out, (double[]){.1, .2, .3, .4, .5, .6, .7, .8, .9}, 3, scratch));
    memcpy(large + 80, large, 40 * sizeof(double));
    assert_false(kernel_logdet(&out, large, 40, scratch));
    assert_true(kernel_logdet(&out, (double[]){1e-200, 2e-200, 3, 4}, 2, scratch));
    assert_near(out, log(2e-200), 1e-12);
    assert_true(kernel_logdet(&out, (double[]){1, NAN, 3, 4}, 2, scratch) && isnan(out));
}

TEST(symmetric_factors_give_their_matrix_back) {
    for (size_t o = 0; o < COUNT(orders); o++) {
        size_t n = orders[o];
        double *root = numbers(n * n), *a = product(root, root, n, n, n, KERNEL_TRANSPOSE_RIGHT);
        double *skewed = numbers(n * n), *factor = numbers(n * n), *values = numbers(n);
        for (size_t i = 0; i < n * n; i++)
            skewed[i] = a[i] + root[i] - root[i % n * n + i / n];
        assert_true(kernel_cholesky(factor, skewed, n));
        assert_all_near(product(factor, factor, n, n, n, KERNEL_TRANSPOSE_RIGHT), a, n * n, 1e-12);
        assert_true(n < 2 || factor[n - 1] == 0);

        assert_true(kernel_eigh(values, factor, skewed, n, numbers(kernel_eigh_scratch(n))));
        double *images = product(a, factor, n, n, n, 0), *rows = numbers(n * n), *row = rows;
        for (size_t i = 0; i < n * n; i++)
            assert_near(images[i], values[i % n] * factor[i], 1e-12);
        kernel_transpose(rows, factor, n, n);
        for (size_t i = 0; i < n; i++, row += n) {
            assert_near(kernel_norm(row, n), 1, 1e-14);
            assert_true(row[kernel_find_extreme(row, n, true)] >=
                        -row[kernel_find_extreme(row, n, false)]);
            assert_true(i == 0 || values[i - 1] <= values[i]);
        }
        if (n == 0)
            continue;
        a[n * n - 1] = -1;
        assert_false(kernel_cholesky(factor, a, n));
        a[n - 1] = NAN;
        assert_false(kernel_eigh(values, factor, a, n, numbers(kernel_eigh_scratch(n))));
    }
}

int main(void) {
#define CASE(name) cmocka_unit_test_teardown(name, free_arrays)
    const struct CMUnitTest tests[] = {
        CASE(polygamma_matches_closed_forms),
        CASE(long_sums_keep_fourteen_digits),
        CASE(norm_neither_overflows_nor_underflows),
        CASE(kernels_along_an_axis_match_plain_loops),
        CASE(logsumexp_keeps_small_terms),
        CASE(the_first_nan_or_extreme_is_found),
        CASE(sorting_is_stable_with_nan_last),
        CASE(a_seed_gives_the_same_bits_everywhere),
        CASE(every_order_of_four_axes),
        CASE(products_match_plain_loops),
        CASE(a_tall_product_has_all_its_bands),
        CASE(a_zero_wins_only_on_request),
        CASE(solutions_satisfy_their_systems),
        CASE(singular_means_singular_at_any_scale),
        CASE(symmetric_factors_give_their_matrix_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
