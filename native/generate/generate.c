// The walk over a program. Each node goes to the file that knows it, and an operation that none
// knows becomes a call of the VM's kernel. So a new builtin works here without any change.
#include "native/generate/generate.h"

#include "native/generate/generator.h"

// LLVM would take many seconds over a larger program.
enum { MAX_NODES = 30000 };

void generate_node(Generator *g, Node *node) {
    g->node = node;
    if (node->op == IR_LOOP) {
        if (!generate_loop_in_lanes(g, node))
            generate_loop(g, node);
    } else if (node->op == IR_REGION || ir_has_arm(node) || ir_is_terminator(node)) {
        generate_control(g, node);
    } else if (!generate_object(g, node) && !generate_scalar(g, node) &&
               !generate_subscript(g, node) && !generate_arrangement(g, node) &&
               !generate_reduction(g, node) && !generate_small_matrix(g, node)) {
        generate_kernel_call(g, node);
    }
}

void generate_block(Generator *g, Nodes block) {
    IR_EACH (node, block) {
        if (ir_is_static(*node))
            continue;
        generate_node(g, *node);
        if (!ir_is_terminator(*node))
            release_dead(g, fact_of(*node)->end);
    }
}

// Looks the whole program over before anything is written.
typedef struct {
    size_t nodes;
    bool catches_calls, prints;
    const char *refusal;
} Survey;

static void survey_block(Survey *survey, Nodes block, bool is_in_try) {
    IR_EACH (place, block) {
        const Node *node = *place;
        if (++survey->nodes > MAX_NODES)
            survey->refusal = "the program is too large";
        if (node->op == OP_GRAD || node->op == IR_JVP)
            survey->refusal = "a derivative needs the tape for a function that is not known";
        if (node->op == OP_LOAD_GLOBAL || node->op == OP_STORE_GLOBAL)
            survey->refusal = "the program has globals";
        survey->prints |= node->op == OP_SHOW || node->op == OP_PRINT ||
                          (node->op == OP_CALL && ir_last(node->operands)->op == IR_BYTECODE);
        survey->catches_calls |= is_in_try && node->op == OP_CALL;
        if (ir_block(node))
            survey_block(survey, *ir_block(node), is_in_try || node->op == IR_TRY);
    }
}

const char *generate_module(LLVMModuleRef module, Function *entry, bool *has_calls) {
    Survey survey = {0};
    survey_block(&survey, entry->region.body, false);
    Arena arena;
    if (survey.refusal || !arena_init(&arena, SIZE_MAX / 2))
        return survey.refusal ? survey.refusal : "there is no memory";
    Generator g = {.w = &g.writer,
                   .arena = &arena,
                   .catches_calls = survey.catches_calls,
                   .prints = survey.prints};
    writer_open(g.w, module);
    Term start = boxed_entry(&g, routine_of(&g, entry, (Nodes){0}));
    LLVMSetValueName2(start, NATIVE_ENTRY_SYMBOL, strlen(NATIVE_ENTRY_SYMBOL));
    LLVMSetLinkage(start, LLVMExternalLinkage);
    for (uint32_t i = 0; i < g.routines.count; i++)
        generate_routine(&g, g.routines.items[i]);
    LIST_EACH (routine, g.routines)
        if ((*routine)->boxed)
            generate_boxed_entry(&g, *routine);
    *has_calls = g.routines.count > 1;
    const char *refusal = arena.exhausted ? "there is no memory" : g.refusal;
    writer_close(g.w);
    arena_free(&arena);
    return refusal;
}
