// A .baglc file from text, for the tests of the bytecode and of the VM.
//
// `|` separates functions, of which the first is the entry, and `;` instructions. A function may
// start with `<parameters captures kinds>`, where the kinds are a letter of "aifb" for each local;
// without that it has four locals of any kind. A bare number pushes itself.
#pragma once

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "bytecode/chunk.h"
#include "bytecode/fusion.h"

static inline const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

static inline bool has_operand(const char *text) {
    return !strchr(";|", *skip_spaces(text));
}

static inline int64_t parse_integer(const char **text) {
    return strtoll(*text, (char **)text, 10);
}

static inline Opcode parse_opcode(const char **text) {
    Text name = {skip_spaces(*text), strcspn(skip_spaces(*text), " ;|")};
    *text = name.data + name.size;
    Opcode op = 0;
    while (op < (Opcode)OPCODE_COUNT && !text_equal(name, text_of(opcode_table[op].name)))
        op++;
    assert(op < (Opcode)OPCODE_COUNT);
    return op;
}

// The rank and the dimensions, then a constant's elements.
static inline void parse_shape(const char **text, Buffer *payload, bool is_constant) {
    int64_t rank = parse_integer(text);
    is_constant ? buffer_add_u8(payload, (uint8_t)rank) : buffer_add_u32(payload, (uint32_t)rank);
    while (rank-- > 0)
        is_constant ? buffer_add_u64(payload, (uint64_t)parse_integer(text))
                    : buffer_add_u32(payload, (uint32_t)parse_integer(text));
    while (has_operand(*text))
        buffer_add_double(payload, strtod(*text, (char **)text));
}

// The number of inputs, then each step's opcode and two operands. Step n is on line n + 101.
static inline void parse_fusion(const char **text, Buffer *payload) {
    Fusion fusion = {.input_count = (uint32_t)parse_integer(text)};
    while (has_operand(*text)) {
        FusionStep *step = &fusion.steps[fusion.step_count++];
        step->op = parse_opcode(text);
        step->operands[0] = (uint8_t)parse_integer(text);
        step->operands[1] = (uint8_t)parse_integer(text);
        step->location.start.line = 100 + fusion.step_count;
    }
    fusion_write(payload, &fusion);
}

static inline void parse_operands(const char **text, Instruction *instruction, Buffer *payload) {
    OpcodeFormat format = opcode_table[instruction->op].format;
    if (format == FORMAT_FLOAT) {
        instruction->real = strtod(*text, (char **)text);
    } else if (format >= FORMAT_INT32 && format <= FORMAT_BOOL) {
        instruction->integer = parse_integer(text);
    } else if (format == FORMAT_CLOSURE || format == FORMAT_REC_CLOSURE) {
        instruction->function = (uint32_t)parse_integer(text);
        instruction->number = (int32_t)parse_integer(text);
        instruction->self = (uint32_t)parse_integer(text);
    } else if (format < FORMAT_STRING) {
        instruction->number = (int32_t)parse_integer(text);
    } else if (format == FORMAT_STRING) {
        buffer_add(payload, (Text){skip_spaces(*text), strcspn(skip_spaces(*text), ";|")});
        *text = skip_spaces(*text) + payload->size;
    } else if (format == FORMAT_FUSION) {
        parse_fusion(text, payload);
    } else {
        parse_shape(text, payload, format == FORMAT_TENSOR);
    }
}

static inline void assemble_instruction(Buffer *out, const char **text, uint32_t version) {
    *text = skip_spaces(*text);
    Instruction instruction = {.op = version == 1 ? OP_PUSH_INT : OP_PUSH_LONG};
    if (**text >= 'A' && **text <= 'Z')
        instruction.op = parse_opcode(text);
    else if (memchr(*text, '.', strcspn(*text, ";|")))
        instruction.op = OP_PUSH_FLOAT;
    Buffer payload = {0};
    parse_operands(text, &instruction, &payload);
    if (opcode_table[instruction.op].format >= FORMAT_STRING) {
        instruction.payload = buffer_text(&payload).data;
        instruction.number = (int32_t)payload.size;
    }
    instruction_write(out, &instruction);
    buffer_free(&payload);
    *text = skip_spaces(*text);
}

// Instruction n is on line n + 1, in the column of its function's number.
static inline void assemble_tables(Buffer *out, Text kinds, uint32_t function, uint32_t length) {
    static const char letters[] = "aifb?";
    for (size_t i = 0; i < kinds.size; i++)
        buffer_add_u8(out, (uint8_t)(strchr(letters, kinds.data[i]) - letters));
    buffer_add_u32(out, length);
    for (uint32_t i = 0; i < length; i++) {
        buffer_add_u32(out, i);
        location_write(out, (Location){.start = {i + 1, function, 0}});
    }
}

static inline void assemble_function(Buffer *out, const char **text, uint32_t version,
                                     uint32_t function) {
    uint32_t parameters = 0, captures = 0, length = 0;
    Text kinds = text_of("aaaa");
    if (*(*text = skip_spaces(*text)) == '<') {
        ++*text;
        parameters = (uint32_t)parse_integer(text);
        captures = (uint32_t)parse_integer(text);
        kinds = (Text){skip_spaces(*text), strcspn(skip_spaces(*text), ">")};
        *text = kinds.data + kinds.size + 1;
    }
    buffer_add_u32(out, (uint32_t)kinds.size);
    buffer_add_u32(out, parameters);
    buffer_add_u32(out, captures);
    size_t length_offset = out->size;
    buffer_add_u32(out, 0);
    for (; has_operand(*text); length++) {
        assemble_instruction(out, text, version);
        *text += **text == ';';
    }
    buffer_set_u32(out, length_offset, length);
    if (version > 1)
        assemble_tables(out, kinds, function, length);
}

static inline Buffer assemble(uint32_t version, const char *text) {
    enum { COUNT_OFFSET = 12 };
    Buffer out = {0};
    buffer_add_string(&out, BAGLC_MAGIC);
    buffer_add_u32(&out, version);
    buffer_add_u64(&out, 0);
    uint32_t count = 0;
    do {
        assemble_function(&out, &text, version, count++);
        text = skip_spaces(text);
    } while (*text++ == '|');
    buffer_set_u32(&out, COUNT_OFFSET, count);
    if (version > 1)
        signature_write(&out, &(Signature){.kind = SIGNATURE_UNIT});
    return out;
}
