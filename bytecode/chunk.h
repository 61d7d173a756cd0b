// One function of a verified .baglc file.
#pragma once

#include "bytecode/baglc.h"
#include "bytecode/opcode.h"

// What a local may hold. The VM enforces it, and in return reads a typed local without a check.
typedef enum { SLOT_ANY, SLOT_INT, SLOT_FLOAT, SLOT_BOOL } SlotKind;

// What verification found out about one instruction.
typedef struct {
    uint32_t depth : 30; // of the stack before it
    uint32_t is_reachable : 1;
    uint32_t is_target : 1;
} ChunkFlow;

struct Chunk {
    uint32_t local_count; // parameters come first, and count
    uint32_t parameter_count;
    uint32_t capture_count; // every closure of it holds at least this many
    Instruction *code;
    ChunkFlow *flow;
    uint32_t length;
    uint32_t max_depth;
    Text kinds;     // a SlotKind for each local; empty in version 1
    Text positions; // pairs of an instruction's index and a Location
};

static inline SlotKind chunk_slot_kind(const Chunk *chunk, uint32_t local) {
    return local < chunk->kinds.size ? (SlotKind)chunk->kinds.data[local] : SLOT_ANY;
}

// Writes where an instruction is in the source, and then each call that was inlined on the way to
// it, innermost first. Returns how many locations it wrote, which is 0 if the file does not say.
uint32_t chunk_locate(const Chunk *chunk, uint32_t index, Location *locations, uint32_t limit);

// Checks every operand, and that each path keeps its stack in order and ends properly. Fills in
// `flow` and `max_depth`. Returns NULL or the fault.
const char *chunk_verify(const Baglc *file, Chunk *chunk, Arena *arena);
