// The text form of a diagnostic.
#include "base/diagnostic.h"

#include <stdio.h>
#include <string.h>

// A longer line is clipped to this many bytes, of which CONTEXT come before the marked place.
enum { WIDTH = 160, CONTEXT = 60 };

static const char red[] = "\x1b[1;31m", blue[] = "\x1b[1;34m", yellow[] = "\x1b[1;33m",
                  plain[] = "\x1b[0m";

typedef struct {
    Buffer *out;
    DiagnosticStyle style;
    int gutter;
    Text source;        // of the file that the diagnostic is in
    const char *accent; // the colour of its severity
} Renderer;

typedef struct {
    size_t start, end; // without the line ending
    size_t next;       // where the following line starts, which is past the text after the last
} Line;

static void paint(Renderer *r, const char *color) {
    if (r->style.color)
        buffer_add_string(r->out, color);
}

static Line line_around(Text text, size_t offset) {
    Line line = {offset, offset, 0};
    size_t first = text_bom_size(text);
    while (line.start > first && text.data[line.start - 1] != '\n')
        line.start--;
    const char *newline = memchr(text.data + offset, '\n', text.size - offset);
    line.end = newline ? (size_t)(newline - text.data) : text.size;
    line.next = line.end + 1;
    if (line.end > line.start && text.data[line.end - 1] == '\r')
        line.end--;
    return line;
}

static Line clip(Text text, Line line, size_t focus) {
    if (line.end - line.start <= WIDTH)
        return line;
    if (focus > line.start + CONTEXT)
        line.start = focus - CONTEXT;
    while (line.start < focus && text_is_continuation(text.data[line.start]))
        line.start++;
    if (line.end - line.start > WIDTH)
        line.end = line.start + WIDTH;
    return line;
}

// The bytes that the character at `offset` takes. A byte that is not UTF-8 stands alone.
static size_t character_size(Text text, size_t offset) {
    uint32_t code_point;
    size_t size = text_decode(text, offset, &code_point);
    return size ? size : 1;
}

static void write_printable(Buffer *out, Text text, size_t start, size_t end) {
    for (size_t at = start; at < end; at += character_size(text, at)) {
        uint32_t c;
        size_t size = text_decode(text, at, &c);
        bool control = (c < ' ' && c != '\t') || (c >= 0x7F && c < 0xA0);
        buffer_add(out, size && !control ? (Text){text.data + at, size} : text_of("\uFFFD"));
    }
}

// A number of 0 leaves the gutter blank.
static void write_gutter(Renderer *r, uint32_t number) {
    paint(r, blue);
    buffer_printf(r->out, "%*.0u |", r->gutter, number);
    paint(r, plain);
}

static void write_line(Renderer *r, uint32_t number, Line line, size_t focus) {
    Line shown = clip(r->source, line, focus);
    write_gutter(r, number);
    if (line.end > line.start)
        buffer_add_string(r->out, shown.start > line.start ? " …" : " ");
    write_printable(r->out, r->source, shown.start, shown.end);
    buffer_add_string(r->out, shown.end < line.end ? "…\n" : "\n");
}

static void write_marks(Renderer *r, Line line, size_t start, size_t end) {
    Text text = r->source;
    Line shown = clip(text, line, start);
    write_gutter(r, 0);
    buffer_add_string(r->out, shown.start > line.start ? "  " : " ");
    size_t at = shown.start;
    for (; at < start && at < shown.end; at += character_size(text, at))
        buffer_add_char(r->out, text.data[at] == '\t' ? '\t' : ' ');
    paint(r, r->accent);
    do
        buffer_add_char(r->out, '^');
    while (at < shown.end && (at += character_size(text, at)) < end && at < shown.end);
    paint(r, plain);
    buffer_add_char(r->out, '\n');
}

static void write_rule(Renderer *r) {
    write_gutter(r, 0);
    buffer_add_char(r->out, '\n');
}

static void write_excerpt(Renderer *r, Location location) {
    Text text = r->source;
    uint32_t number = location.start.line;
    Line line = line_around(text, location.start.offset);
    write_rule(r);
    if (line.start > text_bom_size(text)) {
        Line before = line_around(text, line.start - 1);
        write_line(r, number - 1, before, before.start);
    }
    write_line(r, number, line, location.start.offset);
    write_marks(r, line, location.start.offset, location.end.offset);
    if (line.next < text.size)
        write_line(r, number + 1, line_around(text, line.next), line.next);
    write_rule(r);
}

SourceFile diagnostic_file(DiagnosticStyle style, Location location) {
    if (location.file == 0)
        return (SourceFile){text_of(style.filename ? style.filename : ""), style.source};
    return location.file <= style.files.count ? style.files.items[location.file - 1]
                                              : (SourceFile){.name = text_of("<library>")};
}

static void write_place(Renderer *r, Location location) {
    Text name = diagnostic_file(r->style, location).name;
    Position position = location.start;
    write_printable(r->out, name, 0, name.size);
    buffer_printf(r->out, ":%u:%u", position.line, position.column);
}

static void write_note(Renderer *r, const DiagnosticNote *note) {
    paint(r, blue);
    buffer_printf(r->out, "%*s = note:", r->gutter, "");
    paint(r, plain);
    buffer_printf(r->out, " %s", note->message);
    if (location_is_known(note->location)) {
        buffer_add_string(r->out, " (");
        write_place(r, note->location);
        buffer_add_char(r->out, ')');
    }
    buffer_add_char(r->out, '\n');
}

void diagnostic_render(Buffer *out, const Diagnostic *error, DiagnosticStyle style) {
    Position start = error->location.start;
    Renderer r = {out, style, snprintf(NULL, 0, "%u", start.line + 1),
                  diagnostic_file(style, error->location).text, error->is_warning ? yellow : red};
    paint(&r, r.accent);
    buffer_add_string(out, error->is_warning ? "warning:" : "error:");
    paint(&r, plain);
    buffer_printf(out, " %s\n", error->message);
    if (location_is_known(error->location)) {
        buffer_add_string(out, "  --> ");
        write_place(&r, error->location);
        buffer_add_char(out, '\n');
        if (r.source.size && start.offset <= r.source.size)
            write_excerpt(&r, error->location);
    }
    for (uint32_t i = 0; i < error->note_count; i++)
        write_note(&r, &error->notes[i]);
}
