// The emitter's steps in order, and the file, in the layout that docs/bytecode.md gives.
#include "compiler/emit/code.h"
#include "compiler/optimize/optimize.h"

void emit_adapt(Context *context, Builder *builder, Function *entry) {
    bool optimizes = context->options->optimize;
    if ((entry->has_loop || entry->differentiates || entry->attempts) &&
        !context_exhausted(context)) {
        emit_expand(builder, entry);
        context_verify(context, entry, "expanding");
        if (!context_exhausted(context))
            optimize_drop_dead(context->arena, entry, !optimizes);
    }
    if (optimizes && !context_exhausted(context)) {
        emit_fuse(builder, context->diagnostics->source, entry);
        emit_share_slices(entry);
    }
    context_verify(context, entry, "fusing");
}

// Drops each OP_KEEP, and turns labels into instruction numbers.
static void resolve_jumps(Code *code) {
    Step *steps = code->steps.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < code->steps.count; i++) {
        steps[i].expiring = count; // it is free by now, and serves as the step's new number
        count += steps[i].instruction.op != OP_KEEP;
    }
    LIST_EACH (step, code->steps)
        if (opcode_table[step->instruction.op].format == FORMAT_TARGET)
            step->instruction.number =
                (int32_t)steps[code->labels.items[step->instruction.number]].expiring;
    LIST_EACH (step, code->steps)
        if (step->instruction.op != OP_KEEP)
            steps[step->expiring] = *step;
    code->steps.count = count;
}

static void write_positions(Buffer *out, const Code *code) {
    size_t count_at = out->size;
    uint32_t count = 0;
    buffer_add_u32(out, 0);
    for (uint32_t i = 0; i < code->steps.count; i++) {
        const Node *source = code->steps.items[i].source;
        if (!source)
            continue;
        // The instruction's own place comes first, and then each call that was inlined.
        Span spans[1 + IR_MAX_CALLS] = {source->span};
        uint32_t end = 1 + ir_list_calls(source->calls, spans + 1);
        for (uint32_t k = source->span.end == 0; k < end; k++, count++) {
            buffer_add_u32(out, i);
            location_write(out, source_locate(code->context->diagnostics->source, spans[k]));
        }
    }
    buffer_set_u32(out, count_at, count);
}

static void write_chunk(Buffer *out, const Code *code, const Node *lambda) {
    buffer_add_u32(out, code->kinds.count);
    buffer_add_u32(out, lambda->function->region.parameters.count);
    buffer_add_u32(out, lambda->operands.count);
    buffer_add_u32(out, code->steps.count);
    LIST_EACH (step, code->steps)
        instruction_write(out, &step->instruction);
    buffer_add(out, (Text){(const char *)code->kinds.items, code->kinds.count});
    write_positions(out, code);
}

// Gives each list its item 0, and so somewhere to write once memory has run out.
static bool code_init(Code *code, const Node *entry, CodeSize size) {
    Arena *arena = code->context->arena;
    LIST_RESERVE(arena, &code->steps, size.steps);
    LIST_RESERVE(arena, &code->variables, size.variables);
    return LIST_PUSH(arena, &code->functions, entry) && LIST_PUSH(arena, &code->steps, (Step){0}) &&
           LIST_PUSH(arena, &code->variables, (Variable){0}) &&
           LIST_PUSH(arena, &code->labels, 0) && LIST_PUSH(arena, &code->arms, (Arm){0});
}

static void write_chunks(Buffer *out, Code *code) {
    Context *context = code->context;
    uint64_t instructions = 0;
    for (uint32_t i = 0; i < code->functions.count && !context_exhausted(context); i++) {
        const Node *lambda = code->functions.items[i];
        code_select(code, lambda);
        if (context_exhausted(context))
            return;
        code_assign_locals(code, lambda->function->region.parameters.count);
        resolve_jumps(code);
        write_chunk(out, code, lambda);
        instructions += code->steps.count;
        if (instructions > BAGLC_MAX_INSTRUCTIONS || code->kinds.count > BAGLC_MAX_SLOTS)
            context_give_up(context, context->focus);
    }
}

void emit_program(Context *context, Function *entry, const Signature *type, Buffer *out) {
    Node lambda = {.op = IR_LAMBDA, .function = entry};
    Code code = {.context = context};
    if (!code_init(&code, &lambda, code_find_captures(context, &lambda)))
        return;
    buffer_add_string(out, BAGLC_MAGIC);
    buffer_add_u32(out, BAGLC_VERSION);
    buffer_add_u32(out, 0); // the entry function
    size_t count_at = out->size;
    buffer_add_u32(out, 0);
    write_chunks(out, &code);
    buffer_set_u32(out, count_at, code.functions.count);
    signature_write(out, type);
    context->arena->exhausted |= out->failed;
}
