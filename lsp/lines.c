#include "lsp/lines.h"

#include <stdlib.h>

enum { MARK_SPACING = 64 };

// Passes one byte. A character is counted at its first.
static LinesMark step(Text text, LinesMark at) {
    char byte = text.data[at.offset++];
    bool before_lf = at.offset < text.size && text.data[at.offset] == '\n';
    if (byte == '\n' || (byte == '\r' && !before_lf))
        return (LinesMark){at.offset, at.line + 1, 0};
    if (byte != '\r' && !text_is_continuation(byte))
        at.character += (unsigned char)byte >= 0xF0 ? 2 : 1;
    return at;
}

static LinesMark advance(Text text, LinesMark at, size_t offset) {
    while (at.offset < offset)
        at = step(text, at);
    return at;
}

bool lines_init(Lines *lines, Text text) {
    size_t count = text.size / MARK_SPACING + 1;
    *lines = (Lines){text, calloc(count, sizeof(LinesMark)), count};
    for (size_t i = 1; lines->marks && i < count; i++)
        lines->marks[i] = advance(text, lines->marks[i - 1], i * MARK_SPACING);
    return lines->marks;
}

void lines_free(Lines *lines) {
    free(lines->marks);
    *lines = (Lines){0};
}

json_t *lines_position(const Lines *lines, uint32_t offset) {
    LinesMark at = advance(lines->text, lines->marks[offset / MARK_SPACING], offset);
    return json_pack("{si si}", "line", at.line, "character", at.character);
}

json_t *lines_range(const Lines *lines, Span span) {
    return json_pack("{so so}", "start", lines_position(lines, span.start), "end",
                     lines_position(lines, span.end));
}

static bool is_before(LinesMark at, json_int_t line, json_int_t character) {
    return at.line < line || (at.line == line && at.character < character);
}

static uint32_t find(const Lines *lines, json_int_t line, json_int_t character) {
    size_t low = 0;
    for (size_t high = lines->count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(is_before(lines->marks[middle], line, character) ? &low : &high) = middle;
    }
    // One mark earlier, because this one may stand between a CR and its LF.
    LinesMark at = lines->marks[low ? low - 1 : 0];
    for (Text text = lines->text; at.offset < text.size; at = step(text, at)) {
        char byte = text.data[at.offset];
        bool ends_line = at.line == line && (byte == '\r' || byte == '\n');
        if (!text_is_continuation(byte) && (ends_line || !is_before(at, line, character)))
            break;
    }
    return at.offset;
}

bool lines_read_position(const Lines *lines, json_t *position, uint32_t *offset) {
    json_int_t line, character;
    if (json_unpack(position, "{sI sI}", "line", &line, "character", &character) || line < 0 ||
        character < 0)
        return false;
    *offset = find(lines, line, character);
    return true;
}

bool lines_read_range(const Lines *lines, json_t *range, Span *span) {
    return lines_read_position(lines, json_object_get(range, "start"), &span->start) &&
           lines_read_position(lines, json_object_get(range, "end"), &span->end) &&
           span->start <= span->end;
}
