// A record is the bytecode, the type, the libraries, the warnings, and last the bytecode's size.
// The bytecode comes first so that the compiler's own buffer can become the record.
#include "api/program.h"

enum { LENGTH_SIZE = 4, TRAILER_SIZE = 8 };

// Returns the text of a standard library, which no record needs to hold, or else NULL.
static const Text *standard_text(Text name) {
    SourceFiles standard = compiler_standard_library();
    LIST_EACH (file, standard)
        if (text_equal(file->name, name))
            return &file->text;
    return NULL;
}

static void write_remark(Buffer *out, const char *message, Location location) {
    buffer_add_sized(out, text_of(message));
    location_write(out, location);
    buffer_add_u32(out, location.file);
}

static void write_warning(Buffer *out, const Diagnostic *warning) {
    buffer_add_sized(out, text_of(warning->code));
    write_remark(out, warning->message, warning->location);
    buffer_add_u8(out, (uint8_t)warning->note_count);
    for (uint32_t i = 0; i < warning->note_count; i++)
        write_remark(out, warning->notes[i].message, warning->notes[i].location);
}

void program_write(Buffer *record, const Signature *type, const Compilation *compilation) {
    size_t bytecode_size = record->size;
    record->limit = 0;
    buffer_add_u8(record, type != NULL);
    if (type)
        signature_write(record, type);
    SourceFiles files = compilation ? compilation->files : (SourceFiles){0};
    buffer_add_u32(record, files.count);
    LIST_EACH (file, files) {
        buffer_add_sized(record, file->name);
        buffer_add_sized(record, standard_text(file->name) ? text_of("") : file->text);
    }
    uint32_t warning_count = compilation ? compilation->warnings.count : 0;
    buffer_add_u32(record, warning_count);
    for (uint32_t i = 0; i < warning_count; i++)
        write_warning(record, &compilation->warnings.items[i]);
    buffer_add_u64(record, bytecode_size);
}

static DiagnosticNote read_remark(Reader *reader, Arena *arena) {
    DiagnosticNote remark = {.message = arena_text(arena, reader_sized(reader)).data};
    remark.location = location_read(reader);
    remark.location.file = reader_u32(reader);
    return remark;
}

static Diagnostic read_warning(Reader *reader, Arena *arena) {
    const char *code = arena_text(arena, reader_sized(reader)).data;
    DiagnosticNote remark = read_remark(reader, arena);
    Diagnostic warning = {code, remark.message, remark.location, .is_warning = true};
    uint8_t note_count = reader_u8(reader);
    if (note_count > DIAGNOSTIC_MAX_NOTES)
        reader_fail(reader);
    while (!reader->failed && warning.note_count < note_count)
        warning.notes[warning.note_count++] = read_remark(reader, arena);
    return warning;
}

static SourceFile read_library(Reader *reader) {
    Text name = reader_sized(reader), text = reader_sized(reader);
    const Text *standard = text.size ? NULL : standard_text(name);
    return (SourceFile){name, standard ? *standard : text};
}

bool program_read(Program *program, Arena *arena, Text record) {
    *program = (Program){0};
    if (record.size < TRAILER_SIZE)
        return false;
    Reader reader = reader_of((Text){record.data, record.size - TRAILER_SIZE});
    Reader trailer = reader_of((Text){record.data + reader.rest.size, TRAILER_SIZE});
    program->bytecode = reader_bytes(&reader, reader_u64(&trailer));
    size_t size_before_type = reader.rest.size;
    if (reader_u8(&reader))
        program->type = signature_read(&reader, arena);
    program->type_size = size_before_type - reader.rest.size;
    for (uint32_t left = reader_count(&reader, LENGTH_SIZE); left && !arena->exhausted; left--)
        LIST_PUSH(arena, &program->files, read_library(&reader));
    for (uint32_t left = reader_count(&reader, LENGTH_SIZE); left && !arena->exhausted; left--)
        LIST_PUSH(arena, &program->warnings, read_warning(&reader, arena));
    return reader_finished(&reader) && !arena->exhausted;
}
