#include "base/number.h"

#include <math.h>
#include <string.h>

#include "base/shortest.h"

void number_write(Buffer *out, double value) {
    if (!isfinite(value)) {
        buffer_add_string(out, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    char digits[32];
    bool scientific = value != 0 && (fabs(value) < 1e-4 || fabs(value) >= 1e16);
    size_t size = shortest_digits(digits, sizeof digits, value, scientific);
    buffer_add(out, (Text){digits, size});
    if (!scientific && !memchr(digits, '.', size))
        buffer_add_string(out, ".0");
}
