#include "bytecode/opcode.h"

#include <inttypes.h>

#include "base/number.h"
#include "bytecode/fusion.h"
#include "bytecode/scalar.h"
#include "value/datum.h"
#include "value/signature.h"

enum { MAX_PRINTED_STRING = 200, MAX_PRINTED_TYPE_BYTES = 1 << 16 };

const OpcodeInfo opcode_table[OPCODE_COUNT] = {
#define INSTRUCTION(name, format, pops, result, trait) \
    {#name, FORMAT_##format, pops, RESULT_##result, OPCODE_##trait},
#define ELEMENTWISE(name, pops, cost, value, fails, fault, ...) \
    {#name, FORMAT_NONE, pops, RESULT_NUMBER, FAULT_##fault ? OPCODE_FAILS : OPCODE_SAFE},
#define TENSOR(name, format, pops, result, trait, ...) \
    INSTRUCTION(name, format, pops, result, trait)
#include "bytecode/operations.def"
};

static int64_t read_short_shape(Reader *reader, Shape *shape) {
    uint32_t rank = reader_u32(reader);
    *shape = (Shape){.rank = rank <= SHAPE_MAX_RANK ? rank : 0};
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        shape->dims[axis] = (int32_t)reader_u32(reader);
    int64_t count = 0;
    if (rank > SHAPE_MAX_RANK || !shape_count(shape, &count))
        reader_fail(reader);
    return count;
}

Text instruction_shape(const Instruction *instruction, Shape *shape) {
    Reader reader = reader_of(instruction_payload(instruction));
    if (opcode_table[instruction->op].format == FORMAT_TENSOR)
        shape_read(&reader, shape);
    else
        read_short_shape(&reader, shape);
    return reader.rest;
}

int64_t instruction_pops(const Instruction *instruction) {
    const OpcodeInfo *info = &opcode_table[instruction->op];
    if (info->format >= FORMAT_COUNT && info->format <= FORMAT_REC_CLOSURE)
        return (int64_t)info->pops + instruction->number;
    if (info->format < FORMAT_ELEMENTS)
        return info->pops;
    Reader reader = reader_of(instruction_payload(instruction));
    Shape shape;
    if (info->format == FORMAT_ELEMENTS)
        return read_short_shape(&reader, &shape);
    return info->format == FORMAT_FUSION ? reader_u8(&reader) : 0;
}

int64_t instruction_pushes(const Instruction *instruction) {
    OpcodeResult result = opcode_table[instruction->op].result;
    return result == RESULT_NOTHING ? 0 : result == RESULT_TWO ? 2 : 1;
}

void instruction_write(Buffer *out, const Instruction *instruction) {
    OpcodeFormat format = opcode_table[instruction->op].format;
    buffer_add_u8(out, (uint8_t)instruction->op);
    switch (format) {
    case FORMAT_NONE: break;
    case FORMAT_INT32: buffer_add_u32(out, (uint32_t)instruction->integer); break;
    case FORMAT_INT64: buffer_add_u64(out, (uint64_t)instruction->integer); break;
    case FORMAT_BOOL: buffer_add_u8(out, instruction->integer != 0); break;
    case FORMAT_FLOAT: buffer_add_double(out, instruction->real); break;
    case FORMAT_NUMBER:
    case FORMAT_LOCAL:
    case FORMAT_GLOBAL:
    case FORMAT_CAPTURE:
    case FORMAT_TARGET:
    case FORMAT_COUNT: buffer_add_u32(out, (uint32_t)instruction->number); break;
    case FORMAT_CLOSURE:
    case FORMAT_REC_CLOSURE:
        buffer_add_u32(out, instruction->function);
        buffer_add_u32(out, (uint32_t)instruction->number);
        if (format == FORMAT_REC_CLOSURE)
            buffer_add_u32(out, instruction->self);
        break;
    case FORMAT_STRING: buffer_add_sized(out, instruction_payload(instruction)); break;
    case FORMAT_SHAPE:
    case FORMAT_ELEMENTS:
    case FORMAT_TENSOR:
    case FORMAT_FUSION: buffer_add(out, instruction_payload(instruction)); break;
    }
}

static void read_tensor(Reader *reader) {
    Shape shape;
    int64_t count = shape_read(reader, &shape);
    if (shape.rank == 0 || count > INT32_MAX)
        reader_fail(reader);
    reader_bytes(reader, (uint64_t)count * sizeof(double));
}

static void read_payload(Reader *reader, Instruction *instruction, OpcodeFormat format) {
    Text payload = reader->rest;
    if (format == FORMAT_TENSOR)
        read_tensor(reader);
    else if (format == FORMAT_FUSION)
        fusion_read(reader, &(Fusion){0});
    else if (format != FORMAT_STRING)
        read_short_shape(reader, &(Shape){0});
    payload.size -= reader->rest.size;
    if (format == FORMAT_STRING)
        payload = reader_sized(reader);
    if (payload.size > INT32_MAX)
        reader_fail(reader);
    instruction->payload = payload.data;
    instruction->number = (int32_t)payload.size;
}

void instruction_read_operands(Reader *reader, Instruction *instruction) {
    OpcodeFormat format = opcode_table[instruction->op].format;
    switch (format) {
    case FORMAT_NONE: break;
    case FORMAT_INT32: instruction->integer = (int32_t)reader_u32(reader); break;
    case FORMAT_INT64: instruction->integer = (int64_t)reader_u64(reader); break;
    case FORMAT_BOOL: instruction->integer = reader_u8(reader) != 0; break;
    case FORMAT_FLOAT: instruction->real = reader_double(reader); break;
    case FORMAT_NUMBER:
    case FORMAT_LOCAL:
    case FORMAT_GLOBAL:
    case FORMAT_CAPTURE:
    case FORMAT_TARGET:
    case FORMAT_COUNT: instruction->number = (int32_t)reader_u32(reader); break;
    case FORMAT_CLOSURE:
    case FORMAT_REC_CLOSURE:
        instruction->function = reader_u32(reader);
        instruction->number = (int32_t)reader_u32(reader);
        instruction->self = format == FORMAT_REC_CLOSURE ? reader_u32(reader) : 0;
        break;
    case FORMAT_STRING:
    case FORMAT_SHAPE:
    case FORMAT_ELEMENTS:
    case FORMAT_TENSOR:
    case FORMAT_FUSION: read_payload(reader, instruction, format); break;
    }
}

// Strings and constant tensors are listed as their values are displayed.
static void print_constant(Buffer *out, DatumKind kind, Text payload) {
    Buffer datum = {0};
    bool clipped = kind == DATUM_STRING && payload.size > MAX_PRINTED_STRING;
    if (clipped)
        for (payload.size = MAX_PRINTED_STRING;
             payload.size && text_is_continuation(payload.data[payload.size]);)
            payload.size--;
    Datum constant = {.kind = kind, .bytes = payload};
    Reader reader = reader_of(payload);
    int64_t count = kind == DATUM_TENSOR ? shape_read(&reader, &constant.shape) : 0;
    datum_write(&datum, &constant);
    for (int64_t i = 0; i < count && !reader.failed; i++)
        datum_add_element(&datum, reader_double(&reader));
    reader = reader_of(buffer_text(&datum));
    datum_display(out, &reader, true);
    buffer_add_string(out, clipped ? "…" : "");
    out->failed |= datum.failed;
    buffer_free(&datum);
}

static void print_type(Buffer *out, Text payload) {
    Arena arena;
    Reader reader = reader_of(payload);
    const Signature *type =
        arena_init(&arena, MAX_PRINTED_TYPE_BYTES) ? signature_read(&reader, &arena) : NULL;
    if (type)
        signature_print(out, type);
    else
        buffer_add_string(out, "…");
    arena_free(&arena);
}

void instruction_print(Buffer *out, const Instruction *instruction) {
    const OpcodeInfo *info = &opcode_table[instruction->op];
    buffer_printf(out, "%s%s", info->name, info->format == FORMAT_NONE ? "" : " ");
    Shape shape;
    switch (info->format) {
    case FORMAT_NONE: break;
    case FORMAT_INT32:
    case FORMAT_INT64: buffer_printf(out, "%" PRId64, instruction->integer); break;
    case FORMAT_BOOL: buffer_add_string(out, instruction->integer ? "true" : "false"); break;
    case FORMAT_FLOAT: number_write(out, instruction->real); break;
    case FORMAT_NUMBER:
    case FORMAT_LOCAL:
    case FORMAT_GLOBAL:
    case FORMAT_CAPTURE:
    case FORMAT_TARGET:
    case FORMAT_COUNT: buffer_printf(out, "%d", instruction->number); break;
    case FORMAT_CLOSURE:
    case FORMAT_REC_CLOSURE:
        buffer_printf(out, "%u %d", instruction->function, instruction->number);
        if (info->format == FORMAT_REC_CLOSURE)
            buffer_printf(out, " %u", instruction->self);
        break;
    case FORMAT_STRING:
        if (instruction->op == OP_SHOW)
            print_type(out, instruction_payload(instruction));
        else
            print_constant(out, DATUM_STRING, instruction_payload(instruction));
        break;
    case FORMAT_TENSOR: print_constant(out, DATUM_TENSOR, instruction_payload(instruction)); break;
    case FORMAT_SHAPE:
    case FORMAT_ELEMENTS:
        instruction_shape(instruction, &shape);
        shape_print(out, &shape);
        break;
    case FORMAT_FUSION: fusion_print(out, instruction_payload(instruction)); break;
    }
}
