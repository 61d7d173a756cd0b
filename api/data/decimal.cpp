#include "api/data/decimal.h"

#include <charconv>

DecimalOutcome decimal_read(const char *text, size_t size, double *value) {
    auto [end, error] = std::from_chars(text, text + size, *value);
    if (end != text + size || error == std::errc::invalid_argument)
        return DECIMAL_MALFORMED;
    return error == std::errc() ? DECIMAL_READ : DECIMAL_OUT_OF_RANGE;
}
