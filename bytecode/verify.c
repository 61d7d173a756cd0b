// What the VM may assume of a chunk: operands are in range, the stack has one depth at each
// instruction and never underflows, and control stays inside the code. Types are not verified
// here; the loader checks at run time whatever it cannot prove.
#include "bytecode/chunk.h"

typedef struct {
    const Baglc *file;
    Chunk *chunk;
    Arena *arena;
    LIST(uint32_t) pending; // reached by a jump, and not yet followed
} Verifier;

static const char *check_function(const Verifier *v, const Instruction *instruction) {
    if (instruction->function >= v->file->chunk_count)
        return "names a function that does not exist";
    uint32_t count = (uint32_t)instruction->number;
    if (count > BAGLC_MAX_SLOTS)
        return "has a count that is out of range";
    bool recursive = instruction->op == OP_MAKE_REC_CLOSURE;
    if (recursive && instruction->self > count)
        return "puts the closure outside its own captures";
    uint32_t captures = instruction->op == OP_CALL_FUNCTION ? 0 : count + recursive;
    if (captures < v->file->chunks[instruction->function].capture_count)
        return "gives a function fewer captures than it uses";
    return NULL;
}

static const char *check_operands(const Verifier *v, const Instruction *instruction) {
    uint32_t number = (uint32_t)instruction->number;
    switch (opcode_table[instruction->op].format) {
    case FORMAT_LOCAL: return number < v->chunk->local_count ? NULL : "names no local";
    case FORMAT_CAPTURE: return number < v->chunk->capture_count ? NULL : "names no capture";
    case FORMAT_GLOBAL: return number < BAGLC_MAX_SLOTS ? NULL : "names no global";
    case FORMAT_TARGET: return number < v->chunk->length ? NULL : "jumps out of its function";
    case FORMAT_COUNT: return number <= BAGLC_MAX_SLOTS ? NULL : "has a count that is out of range";
    case FORMAT_CLOSURE:
    case FORMAT_REC_CLOSURE: return check_function(v, instruction);
    case FORMAT_NONE:
    case FORMAT_INT32:
    case FORMAT_INT64:
    case FORMAT_BOOL:
    case FORMAT_FLOAT:
    case FORMAT_NUMBER:
    case FORMAT_STRING:
    case FORMAT_SHAPE:
    case FORMAT_ELEMENTS:
    case FORMAT_TENSOR:
    case FORMAT_FUSION: break;
    }
    return NULL;
}

static const char *arrive(Verifier *v, uint32_t index, uint32_t depth) {
    if (index == v->chunk->length)
        return "runs off the end of its function";
    ChunkFlow *flow = &v->chunk->flow[index];
    if (flow->is_reachable)
        return flow->depth == depth ? NULL : "joins a path whose stack has another depth";
    flow->is_reachable = true;
    flow->depth = depth;
    return LIST_PUSH(v->arena, &v->pending, index) ? NULL : "does not fit in memory";
}

static const char *follow(Verifier *v, uint32_t index) {
    const Instruction *instruction = &v->chunk->code[index];
    const OpcodeInfo *info = &opcode_table[instruction->op];
    int64_t left = v->chunk->flow[index].depth - instruction_pops(instruction);
    if (left < 0)
        return "causes a stack underflow";
    uint32_t depth = (uint32_t)(left + instruction_pushes(instruction));
    if (depth > BAGLC_MAX_SLOTS)
        return "causes a stack overflow";
    if (depth > v->chunk->max_depth)
        v->chunk->max_depth = depth;
    const char *fault = NULL;
    if (info->format == FORMAT_TARGET) {
        v->chunk->flow[instruction->number].is_target = true;
        fault = arrive(v, (uint32_t)instruction->number, depth);
    }
    return fault || info->traits & OPCODE_LEAVES ? fault : arrive(v, index + 1, depth);
}

static const char *check_counts(const Chunk *chunk) {
    if (chunk->length == 0)
        return "has no code";
    if (chunk->local_count > BAGLC_MAX_SLOTS || chunk->capture_count > BAGLC_MAX_SLOTS)
        return "has too many locals or captures";
    if (chunk->parameter_count > chunk->local_count)
        return "has more parameters than locals";
    for (size_t i = 0; i < chunk->kinds.size; i++)
        if ((uint8_t)chunk->kinds.data[i] > SLOT_BOOL)
            return "has a local of an unknown kind";
    return NULL;
}

static const char *describe(const Verifier *v, uint32_t index, const char *fault) {
    return arena_format(v->arena, "function %td, instruction %u: %s %s", v->chunk - v->file->chunks,
                        index, opcode_table[v->chunk->code[index].op].name, fault);
}

const char *chunk_verify(const Baglc *file, Chunk *chunk, Arena *arena) {
    Verifier v = {.file = file, .chunk = chunk, .arena = arena};
    const char *fault = check_counts(chunk);
    if (fault)
        return arena_format(arena, "function %td %s", chunk - file->chunks, fault);
    for (uint32_t index = 0; index < chunk->length; index++)
        if ((fault = check_operands(&v, &chunk->code[index])))
            return describe(&v, index, fault);
    if (!(chunk->flow = ARENA_ARRAY(arena, ChunkFlow, chunk->length)) || arrive(&v, 0, 0))
        return "the file does not fit in memory";
    while (v.pending.count) {
        uint32_t index = v.pending.items[--v.pending.count];
        if ((fault = follow(&v, index)))
            return describe(&v, index, fault);
    }
    return NULL;
}
