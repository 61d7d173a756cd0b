// The instruction set, and one instruction's bytes. All of it derives from operations.def.
#pragma once

#include "value/shape.h"

typedef enum {
#define INSTRUCTION(name, ...) OP_##name,
#define ELEMENTWISE(name, ...) OP_##name,
#define TENSOR(name, ...) OP_##name,
#include "bytecode/operations.def"
} Opcode;

enum {
    OPCODE_COUNT_V1 = OP_PUSH_LONG,
    OPCODE_COUNT_V2 = OP_MTIMES,
    OPCODE_COUNT = 0
#define INSTRUCTION(...) +1 // NOLINT(bugprone-macro-parentheses)
#define ELEMENTWISE(...) +1 // NOLINT(bugprone-macro-parentheses)
#define TENSOR(...) +1      // NOLINT(bugprone-macro-parentheses)
#include "bytecode/operations.def"
};

// What follows the tag, and where an Instruction keeps it.
typedef enum {
    FORMAT_NONE,
    FORMAT_INT32,       // integer
    FORMAT_INT64,       // integer
    FORMAT_BOOL,        // integer
    FORMAT_FLOAT,       // real
    FORMAT_NUMBER,      // number: an axis, a field or flags
    FORMAT_LOCAL,       // number
    FORMAT_GLOBAL,      // number
    FORMAT_CAPTURE,     // number
    FORMAT_TARGET,      // number
    FORMAT_COUNT,       // number: the count
    FORMAT_CLOSURE,     // function, then number: the count
    FORMAT_REC_CLOSURE, // function, number, self
    FORMAT_STRING,      // payload: the text
    FORMAT_SHAPE,       // payload: rank and dimensions, four bytes each
    FORMAT_ELEMENTS,    // the same, and it pops a value for each element
    FORMAT_TENSOR,      // payload: as shape_write gives it, then the elements
    FORMAT_FUSION,      // payload: see fusion.h
} OpcodeFormat;

typedef enum {
    RESULT_NOTHING,
    RESULT_ANY,
    RESULT_INT,
    RESULT_FLOAT,
    RESULT_BOOL,
    RESULT_TENSOR,
    RESULT_NUMBER, // a float or a tensor, as the operands decide
    RESULT_TWO,
} OpcodeResult;

enum {
    OPCODE_SAFE = 0,
    // In a well-typed program it can fail or has an effect, so it is neither dropped nor
    // reordered. Running out of memory does not count.
    OPCODE_FAILS = 1,
    OPCODE_LEAVES = 2, // control never reaches the next instruction
};

// Special operands.
enum {
    AXIS_ALL = -1,
    DOT_TRANSPOSE_LEFT = 1,
    DOT_TRANSPOSE_RIGHT = 2,
    SLICE_DROP_AXIS = -1, // as a length: one index, and the axis goes
    SLICE_WHOLE_AXIS = -2,
    PERMUTE_AXIS_BITS = 3,
};

// Which axis of its operand PERMUTE makes into this axis of its result.
static inline uint32_t permute_source_axis(int32_t order, uint32_t axis) {
    return (uint32_t)order >> PERMUTE_AXIS_BITS * axis & ((1U << PERMUTE_AXIS_BITS) - 1);
}

typedef struct {
    const char *name;
    OpcodeFormat format;
    uint32_t pops;
    OpcodeResult result;
    unsigned traits;
} OpcodeInfo;

extern const OpcodeInfo opcode_table[OPCODE_COUNT];

typedef struct {
    Opcode op;
    int32_t number; // with a payload, its size
    union {
        int64_t integer;
        double real;
        struct {
            uint32_t function, self;
        };
        const char *payload; // borrowed
    };
} Instruction;

static inline Text instruction_payload(const Instruction *instruction) {
    return (Text){instruction->payload, (size_t)instruction->number};
}

// The shape in a payload of FORMAT_SHAPE, FORMAT_ELEMENTS or FORMAT_TENSOR. Returns the bytes
// that follow it, which are a constant's elements.
Text instruction_shape(const Instruction *instruction, Shape *shape);

int64_t instruction_pops(const Instruction *instruction);
int64_t instruction_pushes(const Instruction *instruction);

void instruction_write(Buffer *out, const Instruction *instruction);
// Reads the operands of `instruction->op`. Malformed ones fail the reader.
void instruction_read_operands(Reader *reader, Instruction *instruction);
void instruction_print(Buffer *out, const Instruction *instruction);
