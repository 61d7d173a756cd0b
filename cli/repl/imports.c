#include "cli/repl/imports.h"

#include <errno.h>

#include "cli/file.h"

void imports_begin(Imports *imports, const char *source_path, Text origin) {
    imports->lines.count = imports->kept_lines;
    imports->origin = origin;
    imports->next_edition = imports->edition;
    imports->has_checked_edition = false;
    imports->reader.source_path = source_path;
}

void imports_end(Imports *imports) {
    library_reader_free(&imports->reader);
}

static SourceFile kept_file(const Imports *imports, Text name) {
    LIST_EACH (file, imports->files)
        if (text_equal(file->name, name))
            return *file;
    return (SourceFile){name, text_of("")};
}

static bool has_changed(const Imports *imports, const Import *line) {
    Buffer text = {.limit = SOURCE_MAX_LIBRARY_SIZE};
    bool is_same = file_read(line->file_path.data, &text) == 0 &&
                   text_equal(buffer_text(&text), kept_file(imports, line->name).text);
    buffer_free(&text);
    return !is_same;
}

static void check_edition(Imports *imports) {
    for (uint32_t i = 0; i < imports->kept_lines && !imports->has_checked_edition; i++) {
        const Import *line = &imports->lines.items[i];
        if (line->edition == imports->edition && has_changed(imports, line)) {
            imports->next_edition++;
            break;
        }
    }
    imports->has_checked_edition = true;
}

// Gives the library that was just read its edition's name, and notes the line that led to it.
static bool note_line(Imports *imports, Text importer, Text path, SourceFile *library) {
    Arena *arena = imports->arena;
    Import line = {.importer = arena_text(arena, importer),
                   .path = arena_text(arena, path),
                   .file_path = arena_text(arena, library->name),
                   .edition = imports->next_edition};
    line.name =
        line.edition
            ? text_of(arena_format(arena, "%s (version %u)", line.file_path.data, line.edition + 1))
            : line.file_path;
    library->name = line.name;
    return !arena->exhausted && LIST_PUSH(arena, &imports->lines, line);
}

const char *imports_read(Imports *imports, Text importer, Text path, SourceFile *library) {
    for (uint32_t i = 0; i < imports->kept_lines; i++) {
        const Import *line = &imports->lines.items[i];
        if (text_equal(line->importer, importer) && text_equal(line->path, path)) {
            *library = kept_file(imports, line->name);
            return NULL;
        }
    }
    check_edition(imports);
    const char *why = library_read(&imports->reader, importer, path, library);
    if (!why && !note_line(imports, importer.size ? importer : imports->origin, path, library))
        return strerror(ENOMEM);
    return why;
}

bool imports_keep(Imports *imports, SourceFiles files) {
    Arena *arena = imports->arena;
    for (uint32_t i = imports->files.count; i < files.count && !arena->exhausted; i++)
        LIST_PUSH(arena, &imports->files,
                  (SourceFile){arena_text(arena, files.items[i].name),
                               arena_text(arena, files.items[i].text)});
    imports->kept_lines = imports->lines.count;
    imports->edition = imports->next_edition;
    return !arena->exhausted;
}
