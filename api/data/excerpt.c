#include "api/data/excerpt.h"

enum { EXCERPT_MAX_CHARACTERS = 60 };

void excerpt_write(Buffer *out, Text text) {
    size_t at = 0;
    for (int shown = 0; at < text.size && shown < EXCERPT_MAX_CHARACTERS; shown++) {
        uint32_t c;
        size_t size = text_decode(text, at, &c);
        bool printable = size && c >= ' ' && (c < 0x7F || c >= 0xA0);
        buffer_add(out, printable ? (Text){text.data + at, size} : text_of("\uFFFD"));
        at += size ? size : 1;
    }
    buffer_add_string(out, at < text.size ? "…" : "");
}

void excerpt_quote(Buffer *out, Text text) {
    buffer_add_char(out, '"');
    excerpt_write(out, text);
    buffer_add_char(out, '"');
}
