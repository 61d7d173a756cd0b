#include "base/source.h"

#include <string.h>

enum { LANDMARK_SPACING = 32 };

// Whether eight bytes hold no line break and nothing but ASCII, and so take a column each.
static bool are_plain(const char *bytes) {
    const uint64_t ones = UINT64_MAX / 0xFF;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return ((((word ^ '\n' * ones) - ones) | word) & 0x80 * ones) == 0;
}

static Position advance(Text text, Position at, size_t offset) {
    for (; at.offset + 8 <= offset && are_plain(text.data + at.offset); at.offset += 8)
        at.column += 8;
    // The last few bytes are tested together with some that have been passed.
    if (offset >= 8 && offset - at.offset < 8 && are_plain(text.data + offset - 8))
        return (Position){at.line, at.column + (uint32_t)offset - at.offset, (uint32_t)offset};
    for (; at.offset < offset; at.offset++) {
        char byte = text.data[at.offset];
        at.line += byte == '\n';
        at.column = byte == '\n' ? 1 : at.column + !text_is_continuation(byte);
    }
    return at;
}

bool source_init(Source *source, Arena *arena, Text text) {
    size_t count = text.size / LANDMARK_SPACING + 1;
    *source = (Source){.text = text};
    if (text.size > SOURCE_MAX_SIZE || !(source->landmarks = ARENA_ARRAY(arena, Position, count)))
        return false;
    Position at = {1, 1, (uint32_t)text_bom_size(text)};
    for (size_t i = 0; i < count; i++)
        source->landmarks[i] = at = advance(text, at, i * LANDMARK_SPACING);
    return true;
}

Source *source_append(Source *source, Arena *arena, Text text) {
    uint32_t count = source->appended.count;
    const Source *last = count ? source->appended.items[count - 1] : source;
    // One offset is left for the end of each text, which a span may point at.
    size_t first_offset = last->first_offset + last->text.size + 1;
    Source *part = ARENA_NEW(arena, Source);
    if (first_offset + text.size > INT32_MAX || !source_init(part, arena, text) ||
        !LIST_PUSH(arena, &source->appended, part))
        return NULL;
    part->first_offset = (uint32_t)first_offset;
    return part;
}

static const Source *part_at(const Source *source, uint32_t offset) {
    uint32_t low = 0, high = source->appended.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (source->appended.items[middle]->first_offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? source->appended.items[low - 1] : source;
}

Text source_text(const Source *source, Span span) {
    const Source *part = part_at(source, span.start);
    return (Text){part->text.data + (span.start - part->first_offset), span.end - span.start};
}

static Position position_at(const Source *source, size_t offset) {
    if (offset > source->text.size)
        offset = source->text.size;
    Position position = advance(source->text, source->landmarks[offset / LANDMARK_SPACING], offset);
    position.line += source->lines_before;
    return position;
}

Location source_locate(const Source *source, Span span) {
    if (!source->landmarks)
        return (Location){0};
    const Source *part = part_at(source, span.start);
    return (Location){position_at(part, span.start - part->first_offset),
                      position_at(part, span.end - part->first_offset), part->file};
}

static void write_position(Buffer *out, Position position) {
    buffer_add_u32(out, position.line);
    buffer_add_u32(out, position.column);
    buffer_add_u32(out, position.offset);
}

// A location in a library sets the top bit of its first offset, which no source is long enough to
// need. A library is short, so the top byte of its last offset is then free for the file's number.
enum { IN_LIBRARY_SHIFT = 31, FILE_SHIFT = 24 };

void location_write(Buffer *out, Location location) {
    location.start.offset |= (uint32_t)(location.file != 0) << IN_LIBRARY_SHIFT;
    location.end.offset |= location.file << FILE_SHIFT;
    write_position(out, location.start);
    write_position(out, location.end);
}

static Position read_position(Reader *reader) {
    Position position;
    position.line = reader_u32(reader);
    position.column = reader_u32(reader);
    position.offset = reader_u32(reader);
    return position;
}

Location location_read(Reader *reader) {
    Location location = {0};
    location.start = read_position(reader);
    location.end = read_position(reader);
    if (location.start.offset >> IN_LIBRARY_SHIFT) {
        location.file = location.end.offset >> FILE_SHIFT;
        location.start.offset &= (1U << IN_LIBRARY_SHIFT) - 1;
        location.end.offset &= (1U << FILE_SHIFT) - 1;
    }
    return location;
}
