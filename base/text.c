#include "base/text.h"

#include <string.h>

Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

bool text_equal(Text a, Text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool text_starts_with(Text text, const char *prefix) {
    Text wanted = text_of(prefix);
    return text.size >= wanted.size && text_equal((Text){text.data, wanted.size}, wanted);
}

// FNV-1a.
uint64_t text_hash(Text text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * 0x100000001b3;
    return hash;
}

size_t text_bom_size(Text text) {
    return text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
}

size_t text_decode(Text text, size_t offset, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)text.data[offset];
    *code_point = lead;
    if (lead < 0x80)
        return 1;
    size_t size = lead >= 0xF8 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
    if (size == 0 || size > text.size - offset)
        return 0;
    uint32_t value = lead & (0x7F >> size);
    for (size_t i = 1; i < size; i++) {
        if (!text_is_continuation(text.data[offset + i]))
            return 0;
        value = value << 6 | (text.data[offset + i] & 0x3F);
    }
    if (value < smallest[size] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code_point = value;
    return size;
}
