// The operand of FUSED: a chain of element-wise steps that runs in one pass over its inputs.
#pragma once

#include "base/source.h"
#include "bytecode/opcode.h"

enum { FUSION_MAX_INPUTS = 16, FUSION_MAX_STEPS = 32 };

typedef struct {
    Opcode op;
    // Values are numbered with the inputs first, then each step's result. A step of one operand
    // names it twice.
    uint8_t operands[2];
    Location location;
} FusionStep;

// Its result is the last step's. Steps stand in evaluation order.
typedef struct {
    uint32_t input_count, step_count;
    FusionStep steps[FUSION_MAX_STEPS];
} Fusion;

void fusion_write(Buffer *out, const Fusion *fusion);
// Fails the reader unless each step is element-wise and uses only earlier values.
void fusion_read(Reader *reader, Fusion *fusion);
// Lists a payload that fusion_read accepts.
void fusion_print(Buffer *out, Text payload);
