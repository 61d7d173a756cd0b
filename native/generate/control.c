// Regions, their arms, and the ways out of them.
#include "native/generate/generator.h"

static Term *new_variables(Generator *g, Nodes nodes) {
    Term *variables = ARENA_ARRAY(g->arena, Term, nodes.count + 1);
    for (uint32_t i = 0; i < nodes.count; i++)
        variables[i] = write_variable(g->w, passing_type(g, nodes.items[i]));
    return variables;
}

Exit *open_exit(Generator *g, Region *region) {
    Exit *exit = ARENA_NEW(g->arena, Exit);
    *exit = (Exit){.region = region,
                   .start = write_label(g->w),
                   .after = write_label(g->w),
                   .parameters = new_variables(g, region->parameters),
                   .results = new_variables(g, region->results),
                   .is_shared = ARENA_ARRAY(g->arena, bool, region->results.count + 1)};
    return exit;
}

// A tensor that a loop updates is made its own once, on the way in. No turn need then test it.
static bool is_kept_unique(const Node *parameter) {
    return parameter->kind == KIND_TENSOR && !plan_fits_registers(parameter) &&
           plan_is_updated(parameter);
}

Term pass_carried(Generator *g, const Node *value, const Node *parameter) {
    bool is_unique;
    Term passed = pass_value(g, value, parameter, &is_unique);
    return is_unique || !is_kept_unique(parameter)
               ? passed
               : CALL_IMPORT(g->w, native_unshare_tensor, passed);
}

void receive_carried(Generator *g, const Node *node, const Node *parameter, Term variable) {
    receive(g, node, parameter, write_get(g->w, variable))->is_unique = is_kept_unique(parameter);
}

static uint32_t end_of(Nodes block) {
    return fact_of(ir_last(block))->end;
}

void generate_region_body(Generator *g, Scope *scope) {
    Exit *exit = scope->exit;
    Region *region = exit->region;
    scope->end = end_of(region->body);
    g->scope = scope;
    write_jump(g->w, exit->start);
    writer_move(g->w, exit->start);
    for (uint32_t i = 0; i < region->parameters.count; i++) {
        const Node *parameter = region->parameters.items[i];
        if (region->node)
            receive_carried(g, parameter, parameter, exit->parameters[i]);
        else
            receive(g, parameter, parameter, write_get(g->w, exit->parameters[i]));
    }
    release_dead(g, region->node ? fact_of(region->node)->position : 0);
    generate_block(g, region->body);
    g->scope = scope->outer;
    writer_move(g->w, exit->after);
}

// A region that runs once may use up what nothing after it needs.
static void hand_over_references(Generator *g, const Node *node, Scope *inner) {
    Scope *outer = g->scope;
    uint32_t kept = 0;
    LIST_EACH (reference, outer->references) {
        bool is_needed = !reference->node || reference->is_lent ||
                         plan_count_reads(reference->node, fact_of(node)->end + 1, outer->end);
        if (is_needed)
            outer->references.items[kept++] = *reference;
        else
            LIST_PUSH(g->arena, &inner->references, *reference);
    }
    outer->references.count = kept;
}

static void generate_region(Generator *g, Node *node) {
    Region *region = node->region;
    Scope scope = {.outer = g->scope, .exit = open_exit(g, region)};
    for (uint32_t i = 0; i < region->parameters.count; i++)
        write_set(g->w, scope.exit->parameters[i],
                  pass_carried(g, ir_operand(node, i), region->parameters.items[i]));
    if (!region->repeats)
        hand_over_references(g, node, &scope);
    generate_region_body(g, &scope);
    for (uint32_t i = 0; i < region->results.count; i++) {
        const Node *result = region->results.items[i];
        receive(g, result, result, write_get(g->w, scope.exit->results[i]))->is_unique =
            !scope.exit->is_shared[i];
    }
}

// After a WHEN that is not taken, or a TRY that fails, the code goes on at `next`.
static void generate_arm(Generator *g, const Node *node) {
    Scope *parent = g->scope, arm = *parent;
    Label next = write_label(g->w);
    arm.end = end_of(*node->arm);
    memset(&arm.references, 0, sizeof arm.references);
    LIST_EACH (reference, parent->references) {
        Reference copy = *reference;
        copy.is_lent |= node->op == IR_TRY;
        LIST_PUSH(g->arena, &arm.references, copy);
    }
    if (node->op == IR_TRY)
        arm.handler = next;
    else
        write_skip_if(g->w, write_not(g->w, operand_term(g, 0, KIND_BOOL)), next);
    g->scope = &arm;
    release_dead(g, fact_of(node)->position);
    generate_block(g, *node->arm);
    g->scope = parent;
    writer_move(g->w, next);
}

static void generate_exit(Generator *g, const Node *node) {
    Exit *exit = g->scope->exit;
    const Region *region = exit->region;
    for (uint32_t i = 0; i < node->operands.count; i++) {
        const Node *value = ir_operand(node, i);
        if (node->op == IR_BREAK) {
            bool is_unique;
            write_set(g->w, exit->results[i],
                      pass_value(g, value, region->results.items[i], &is_unique));
            exit->is_shared[i] |= !is_unique;
        } else {
            const Node *parameter = region->parameters.items[i];
            write_set(g->w, exit->parameters[i],
                      region->node ? pass_carried(g, value, parameter)
                                   : pass_value(g, value, parameter, NULL));
        }
    }
    release_all(g);
    write_jump(g->w, node->op == IR_BREAK ? exit->after : exit->start);
}

void generate_control(Generator *g, Node *node) {
    if (node->op == IR_REGION)
        generate_region(g, node);
    else if (ir_has_arm(node))
        generate_arm(g, node);
    else
        generate_exit(g, node);
}
