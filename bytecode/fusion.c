#include "bytecode/fusion.h"

#include "bytecode/scalar.h"

void fusion_write(Buffer *out, const Fusion *fusion) {
    buffer_add_u8(out, (uint8_t)fusion->input_count);
    buffer_add_u8(out, (uint8_t)fusion->step_count);
    for (uint32_t i = 0; i < fusion->step_count; i++) {
        const FusionStep *step = &fusion->steps[i];
        buffer_add_u8(out, (uint8_t)step->op);
        buffer_add_u8(out, step->operands[0]);
        buffer_add_u8(out, step->operands[1]);
        location_write(out, step->location);
    }
}

static bool read_step(Reader *reader, FusionStep *step, uint32_t value_count) {
    uint8_t tag = reader_u8(reader);
    if (tag >= OPCODE_COUNT || !scalar_is_elementwise((Opcode)tag))
        return false;
    step->op = (Opcode)tag;
    step->operands[0] = reader_u8(reader);
    step->operands[1] = reader_u8(reader);
    step->location = location_read(reader);
    return step->operands[0] < value_count && step->operands[1] < value_count &&
           (opcode_table[tag].pops == 2 || step->operands[0] == step->operands[1]);
}

void fusion_read(Reader *reader, Fusion *fusion) {
    fusion->input_count = reader_u8(reader);
    fusion->step_count = reader_u8(reader);
    bool valid = fusion->input_count <= FUSION_MAX_INPUTS && fusion->step_count >= 1 &&
                 fusion->step_count <= FUSION_MAX_STEPS;
    for (uint32_t i = 0; valid && i < fusion->step_count; i++)
        valid = read_step(reader, &fusion->steps[i], fusion->input_count + i);
    if (!valid) {
        fusion->step_count = 0;
        reader_fail(reader);
    }
}

void fusion_print(Buffer *out, Text payload) {
    Reader reader = reader_of(payload);
    Fusion fusion;
    fusion_read(&reader, &fusion);
    buffer_printf(out, "%u {", fusion.input_count);
    for (uint32_t i = 0; i < fusion.step_count; i++) {
        const FusionStep *step = &fusion.steps[i];
        buffer_printf(out, "%s$%u = %s $%u", i ? "; " : "", fusion.input_count + i,
                      opcode_table[step->op].name, step->operands[0]);
        if (opcode_table[step->op].pops == 2)
            buffer_printf(out, " $%u", step->operands[1]);
    }
    buffer_add_char(out, '}');
}
