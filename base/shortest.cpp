#include "base/shortest.h"

#include <charconv>

size_t shortest_digits(char *out, size_t capacity, double value, bool scientific) {
    auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
    return static_cast<size_t>(std::to_chars(out, out + capacity, value, format).ptr - out);
}
