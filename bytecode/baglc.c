#include "bytecode/baglc.h"

#include "bytecode/chunk.h"

enum {
    MAGIC_SIZE = sizeof BAGLC_MAGIC - 1,
    CHUNK_HEADER_SIZE = 16,
    POSITION_SIZE = 4 + LOCATION_ENCODED_SIZE,
    V1_LEAST_LOCALS = 256, // a version 1 frame has these, whatever its chunk says
};

static const char truncated[] = "the file is cut short or damaged";
static const char too_large[] = "the file is too large to load";

bool baglc_has_header(Text bytes) {
    return text_starts_with(bytes, BAGLC_MAGIC) && bytes.size > MAGIC_SIZE &&
           bytes.data[MAGIC_SIZE] == '\0';
}

static const char *read_code(Reader *reader, Arena *arena, uint32_t version, Chunk *chunk) {
    static const uint8_t counts[BAGLC_VERSION + 1] = {0, OPCODE_COUNT_V1, OPCODE_COUNT_V2,
                                                      OPCODE_COUNT};
    for (uint32_t i = 0; i < chunk->length; i++) {
        uint8_t tag = reader_u8(reader);
        if (tag >= counts[version])
            return arena_format(arena, "version %u has no instruction with tag %u", version, tag);
        chunk->code[i].op = (Opcode)tag;
        instruction_read_operands(reader, &chunk->code[i]);
        if (reader->failed)
            return truncated;
    }
    return NULL;
}

// Version 1's counts were never enforced, so a chunk gets the slots that its code uses.
static void count_used_slots(Chunk *chunk) {
    uint32_t allowed = chunk->local_count > V1_LEAST_LOCALS ? chunk->local_count : V1_LEAST_LOCALS;
    chunk->local_count = chunk->parameter_count;
    chunk->capture_count = 0;
    for (uint32_t i = 0; i < chunk->length; i++) {
        OpcodeFormat format = opcode_table[chunk->code[i].op].format;
        uint32_t slot = (uint32_t)chunk->code[i].number;
        if (format == FORMAT_LOCAL && slot < allowed && slot >= chunk->local_count)
            chunk->local_count = slot + 1;
        if (format == FORMAT_CAPTURE && slot < BAGLC_MAX_SLOTS && slot >= chunk->capture_count)
            chunk->capture_count = slot + 1;
    }
}

static const char *read_chunk(Reader *reader, Arena *arena, uint32_t version, Chunk *chunk,
                              uint32_t *instructions_left) {
    chunk->local_count = reader_u32(reader);
    chunk->parameter_count = reader_u32(reader);
    chunk->capture_count = reader_u32(reader);
    chunk->length = reader_count(reader, 1);
    if (reader->failed)
        return truncated;
    if (chunk->length > *instructions_left)
        return arena_format(arena, "the file has over %d instructions", BAGLC_MAX_INSTRUCTIONS);
    *instructions_left -= chunk->length;
    if ((chunk->local_count | chunk->parameter_count | chunk->capture_count) > INT32_MAX)
        return "a function has a negative count";
    if (!(chunk->code = ARENA_ARRAY(arena, Instruction, chunk->length)))
        return too_large;
    const char *fault = read_code(reader, arena, version, chunk);
    if (fault)
        return fault;
    if (version == 1) {
        count_used_slots(chunk);
        return NULL;
    }
    chunk->kinds = reader_bytes(reader, chunk->local_count);
    uint64_t position_count = reader_count(reader, POSITION_SIZE);
    chunk->positions = reader_bytes(reader, position_count * POSITION_SIZE);
    return reader->failed ? truncated : NULL;
}

static const char *read_header(Reader *reader, Arena *arena, Baglc *file) {
    if (!text_equal(reader_bytes(reader, MAGIC_SIZE), text_of(BAGLC_MAGIC)))
        return "the file does not start with " BAGLC_MAGIC;
    file->version = reader_u32(reader);
    if (!reader->failed && (file->version < 1 || file->version > BAGLC_VERSION))
        return arena_format(arena, "the file is of version %u, and only 1 to %d are known",
                            file->version, BAGLC_VERSION);
    file->entry = reader_u32(reader);
    file->chunk_count = reader_count(reader, CHUNK_HEADER_SIZE);
    if (reader->failed)
        return truncated;
    if (file->entry >= file->chunk_count)
        return "the entry function does not exist";
    file->chunks = ARENA_ARRAY(arena, Chunk, file->chunk_count);
    return file->chunks ? NULL : too_large;
}

static const char *decode(Baglc *file, Arena *arena, Text bytes) {
    Reader reader = reader_of(bytes);
    uint32_t instructions_left = BAGLC_MAX_INSTRUCTIONS;
    const char *fault = read_header(&reader, arena, file);
    for (uint32_t i = 0; !fault && i < file->chunk_count; i++)
        fault = read_chunk(&reader, arena, file->version, &file->chunks[i], &instructions_left);
    if (fault)
        return fault;
    if (file->version > 1 && !(file->type = signature_read(&reader, arena)))
        return truncated;
    return reader_finished(&reader) ? NULL : "there are bytes after the end of the program";
}

const char *baglc_read(Baglc *file, Arena *arena, Text bytes) {
    *file = (Baglc){0};
    const char *fault = decode(file, arena, bytes);
    for (uint32_t i = 0; !fault && i < file->chunk_count; i++)
        fault = chunk_verify(file, &file->chunks[i], arena);
    if (!fault && file->chunks[file->entry].capture_count)
        fault = "the entry function has captures";
    return arena->exhausted ? too_large : fault;
}

uint32_t chunk_locate(const Chunk *chunk, uint32_t index, Location *locations, uint32_t limit) {
    // The entries are in the order of their instructions.
    size_t low = 0, high = chunk->positions.size / POSITION_SIZE;
    Reader reader;
    while (low < high) {
        size_t middle = (low + high) / 2;
        reader = reader_of((Text){chunk->positions.data + middle * POSITION_SIZE, POSITION_SIZE});
        if (reader_u32(&reader) < index)
            low = middle + 1;
        else
            high = middle;
    }
    reader = reader_of(chunk->positions);
    reader_bytes(&reader, low * POSITION_SIZE);
    uint32_t count = 0;
    while (count < limit && reader.rest.size && reader_u32(&reader) == index)
        locations[count++] = location_read(&reader);
    return count;
}

static void list_kinds(Buffer *out, const Chunk *chunk) {
    static const char *const names[] = {"any", "int", "float", "bool"};
    for (uint32_t i = 0; i < chunk->kinds.size; i++)
        buffer_printf(out, "%s %s", i ? "," : "locals:", names[chunk_slot_kind(chunk, i)]);
    buffer_add_string(out, chunk->kinds.size ? "\n" : "");
}

void baglc_list(Buffer *out, const Baglc *file) {
    for (uint32_t number = 0; number < file->chunk_count; number++) {
        const Chunk *chunk = &file->chunks[number];
        buffer_printf(out, "%s=== Function %u (locals=%u, params=%u, captures=%u) ===\n",
                      number ? "\n" : "", number, chunk->local_count, chunk->parameter_count,
                      chunk->capture_count);
        list_kinds(out, chunk);
        for (uint32_t i = 0; i < chunk->length && !out->failed; i++) {
            buffer_printf(out, "%4u: ", i);
            instruction_print(out, &chunk->code[i]);
            buffer_add_char(out, '\n');
        }
    }
}
