#include "base/reader.h"

#include <endian.h>
#include <string.h>

bool reader_fail(Reader *reader) {
    reader->failed = true;
    reader->rest.size = 0;
    return false;
}

bool reader_finished(const Reader *reader) {
    return !reader->failed && reader->rest.size == 0;
}

Text reader_bytes(Reader *reader, uint64_t size) {
    if (size > reader->rest.size)
        reader_fail(reader);
    if (reader->failed || size == 0)
        return (Text){"", 0};
    Text bytes = {reader->rest.data, (size_t)size};
    reader->rest.data += size;
    reader->rest.size -= size;
    return bytes;
}

static void read_into(Reader *reader, void *value, size_t size) {
    Text bytes = reader_bytes(reader, size);
    if (bytes.size == size)
        memcpy(value, bytes.data, size);
}

uint8_t reader_u8(Reader *reader) {
    uint8_t value = 0;
    read_into(reader, &value, sizeof value);
    return value;
}

uint32_t reader_u32(Reader *reader) {
    uint32_t value = 0;
    read_into(reader, &value, sizeof value);
    return be32toh(value);
}

uint64_t reader_u64(Reader *reader) {
    uint64_t value = 0;
    read_into(reader, &value, sizeof value);
    return be64toh(value);
}

double reader_double(Reader *reader) {
    uint64_t bits = reader_u64(reader);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

Text reader_sized(Reader *reader) {
    return reader_bytes(reader, reader_u32(reader));
}

uint32_t reader_count(Reader *reader, size_t item_size) {
    uint32_t count = reader_u32(reader);
    if (count > reader->rest.size / item_size)
        reader_fail(reader);
    return reader->failed ? 0 : count;
}
