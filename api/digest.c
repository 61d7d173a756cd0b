#include "api/digest.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

Digest digest_of_all(const Text *texts, size_t count) {
    struct sha256_ctx context;
    uint8_t sum[SHA256_DIGEST_SIZE];
    sha256_init(&context);
    for (size_t i = 0; i < count; i++)
        sha256_update(&context, texts[i].size, (const uint8_t *)texts[i].data);
    sha256_digest(&context, sizeof sum, sum);
    Digest digest = {0};
    base16_encode_update(digest.hex, sizeof sum, sum);
    return digest;
}

Digest digest_of(Text bytes) {
    return digest_of_all(&bytes, 1);
}
