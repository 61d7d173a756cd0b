#include "api/data/base64.h"

#include <nettle/base64.h>

bool base64_read(Buffer *out, Text text) {
    size_t start = out->size, size = 0;
    uint8_t *space = (uint8_t *)buffer_extend(out, BASE64_DECODE_LENGTH(text.size));
    if (!space)
        return false;
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    bool is_read = base64_decode_update(&decoder, &size, space, text.size, text.data) &&
                   base64_decode_final(&decoder);
    out->size = start + (is_read ? size : 0);
    return is_read;
}

void base64_write(Buffer *out, Text bytes) {
    char *space = buffer_extend(out, BASE64_ENCODE_RAW_LENGTH(bytes.size));
    if (space)
        base64_encode_raw(space, bytes.size, (const uint8_t *)bytes.data);
}
