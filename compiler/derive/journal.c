// Spares reverse mode from saving a table that a loop changes in place and reads deep inside its
// turns, as in dynamic programming:
//
//     fold(n, t, fn (i, t) -> fold(m, t, fn (j, t) -> update(t, (i + 1, j), sin(t[i, j]))))
//
// To replay a turn would take the whole table as it then was. So the loop is run three times
// instead. The first run counts what is read from tables. The second writes all of that to a
// vector, the *journal*. The third is the one that is differentiated. It carries its place in the
// journal, and there `t[i, j]` is `recall(journal[place], t[i, j])`, which has the value of the
// first and passes its gradient to the second. No value then comes from the table, so dead code
// removal leaves only the table's gradient.
//
// The way that each branch went is in the journal too, so that no rounding can make the third run
// lose its place.
#include "compiler/derive/deriver.h"

static bool is_table(Deriver *d, const Node *value) {
    return deriver_fact(d, value)->traits & VALUE_IS_TABLE;
}

bool deriver_reads_table(Deriver *d, const Node *node) {
    IR_EACH (inner, ir_has_block(node) ? *ir_block(node) : (Nodes){0})
        if (deriver_reads_table(d, *inner))
            return true;
    return deriver_reads_part(node) && is_table(d, ir_operand(node, 0));
}

// What fails in a `try` would have to give its entries back.
bool deriver_can_journal(Deriver *d, const Node *node) {
    if (node->op == IR_TRY || node->op == IR_LAMBDA)
        return false;
    IR_EACH (inner, ir_has_block(node) ? *ir_block(node) : (Nodes){0})
        if (!deriver_can_journal(d, *inner))
            return false;
    if (ir_has_region(node))
        return node->operands.count + node->region->results.count < IR_MAX_WIDTH / 2;
    bool takes_table = deriver_reads_part(node) || ir_is_update(node) || node->op == OP_SIZE;
    for (uint32_t i = takes_table; i < node->operands.count && !ir_is_terminator(node); i++)
        if (is_table(d, ir_operand(node, i)))
            return false;
    return true;
}

// ---- One run

typedef enum { RUN_COUNTS, RUN_WRITES, RUN_RECALLS } RunKind;

typedef struct {
    Deriver *d;
    RunKind kind;
    Node *place, *journal; // as they are at this point of the run
} Run;

// The values, and after them what the run carries: its place, and the journal if it writes that.
static Nodes with_state(const Run *run, Nodes values) {
    Node *state[] = {run->place, run->journal};
    return builder_join(run->d->b, values, (Nodes){state, run->kind == RUN_WRITES ? 2 : 1});
}

static void take_state(Run *run, Nodes all, uint32_t first) {
    run->place = all.items[first];
    if (run->kind == RUN_WRITES)
        run->journal = all.items[first + 1];
}

// Gives a float or a tensor its entry in the journal, and returns the value that the run goes on
// with.
static Node *enter(Run *run, Node *value, Span span) {
    Rewriter *r = run->d->r;
    r->b->origin = (Origin){.is_replay = true};
    Nodes sizes = builder_sizes(r->b, value);
    Node *place = run->place, *count = builder_product(r->b, sizes);
    run->place = REWRITER_SAFE(r, OP_IADD, span, place, count);
    if (run->kind == RUN_WRITES && value->rank == 0) {
        run->journal = REWRITER_APPLY(r, OP_INDEX_SET, 0, span, run->journal, value, place);
    } else if (run->kind == RUN_WRITES) {
        Node *flat = REWRITER_APPLY(r, OP_RESHAPE, 0, span, value, count);
        run->journal = REWRITER_APPLY(r, OP_SLICE_SET, 0, span, run->journal, flat, place, count);
    } else if (run->kind == RUN_RECALLS && value->rank == 0) {
        return REWRITER_APPLY(r, OP_INDEX, 0, span, run->journal, place);
    } else if (run->kind == RUN_RECALLS) {
        Node *flat = REWRITER_APPLY(r, OP_SLICE, 0, span, run->journal, place, count);
        return rewriter_apply(r, OP_RESHAPE, 0, builder_join(r->b, (Nodes){&flat, 1}, sizes), span);
    }
    return value;
}

static Node *recall(Builder *b, Node *value, Node *source) {
    if (!ir_is_number(value) || value == source)
        return value;
    Node *node = builder_node(b, IR_RECALL, BUILDER_NODES(b, value, source), source->span);
    builder_share_shape(b, node, value);
    return builder_place(b, node);
}

static void copy_block(Run *run, Nodes block);

static void copy_arm(Run *run, const Node *arm) {
    Rewriter *r = run->d->r;
    Node *condition = rewriter_image(ir_operand(arm, 0));
    Node *entry = enter(run, REWRITER_APPLY(r, OP_PACK, 0, arm->span, condition), arm->span);
    if (run->kind == RUN_RECALLS)
        condition =
            REWRITER_APPLY(r, OP_INEQ, 0, arm->span,
                           REWRITER_APPLY(r, OP_UNPACK, 0, arm->span, entry), builder_int(r->b, 0));
    Run inside = *run;
    Scope scope;
    builder_open_arm(r->b, &scope);
    copy_block(&inside, *arm->arm);
    rewriter_close_arm(r, condition);
}

static void copy_region(Run *run, const Node *node) {
    Rewriter *r = run->d->r;
    const Region *region = node->region;
    Nodes initial = rewriter_images(r, node->operands);
    if (region->repeats)
        initial = with_state(run, initial);
    Scope scope;
    const Region *copy =
        builder_open_region(r->b, &scope, initial, with_state(run, region->results).count);
    rewriter_set_images(r, region->parameters, copy->parameters);
    if (region->repeats)
        take_state(run, copy->parameters, region->parameters.count);
    copy_block(run, region->body);
    Nodes results = rewriter_close_region(r, initial);
    rewriter_set_images(r, region->results, results);
    take_state(run, results, region->results.count);
}

static void copy_loop(Run *run, const Node *node) {
    Rewriter *r = run->d->r;
    const Region *region = node->region;
    Nodes carried = ir_carried(region), operands = rewriter_images(r, node->operands);
    Nodes gathered = ir_range(region->results, carried.count, region->results.count);
    Output *outputs = ARENA_ARRAY(r->b->arena, Output, gathered.count + 1);
    if (!outputs)
        return;
    Loop loop;
    builder_open_loop(r->b, &loop, operands.items[0],
                      with_state(run, ir_range(operands, 1, 1 + carried.count)), node->span);
    region->parameters.items[0]->image = loop.index;
    rewriter_set_images(r, carried, loop.carried);
    take_state(run, loop.carried, carried.count);
    copy_block(run, ir_range(region->body, 0, region->body.count - 1));
    Nodes values = rewriter_images(r, ir_last(region->body)->operands);
    for (uint32_t i = 0, at = carried.count; i < gathered.count; i++, at++)
        outputs[i] = rewriter_output(gathered.items[i], operands.items[1 + at], values.items[at]);
    Nodes next = with_state(run, ir_range(values, 0, carried.count));
    rewriter_adopt(r, node);
    Nodes results = rewriter_close_loop(r, &loop, next, outputs, gathered.count);
    rewriter_set_images(r, ir_range(region->results, 0, carried.count), results);
    take_state(run, results, carried.count);
    rewriter_set_images(r, gathered, ir_range(results, next.count, results.count));
}

static void copy_node(Run *run, Node *node) {
    Rewriter *r = run->d->r;
    if (deriver_is_stuck(run->d) || !deriver_reads_table(run->d, node)) {
        rewriter_copy(r, node);
    } else if (node->op == IR_REGION) {
        copy_region(run, node);
    } else if (node->op == IR_LOOP) {
        copy_loop(run, node);
    } else {
        rewriter_copy(r, node);
        node->image = recall(r->b, enter(run, node->image, node->span), node->image);
    }
}

static void copy_block(Run *run, Nodes block) {
    Rewriter *r = run->d->r;
    IR_EACH (place, block) {
        Node *node = *place;
        if (ir_is_terminator(node)) {
            Nodes values = with_state(run, rewriter_images(r, node->operands));
            rewriter_adopt(r, node);
            (node->op == IR_BREAK ? builder_break : builder_repeat)(r->b, values);
        } else if (ir_has_arm(node)) {
            copy_arm(run, node);
        } else {
            copy_node(run, node);
        }
    }
}

// ---- The three runs

static Run run_loop(Deriver *d, Node *loop, RunKind kind, Node *journal) {
    Run run = {d, kind, builder_int(d->b, 0), journal};
    copy_node(&run, loop);
    return run;
}

static bool journal_node(void *deriver, Node *node) {
    Deriver *d = deriver;
    Rewriter *r = d->r;
    if (!deriver_fact(d, node)->needs_journal || deriver_is_stuck(d))
        return false;
    Origin ambient = r->ambient;
    Nodes results = node->region->results;
    r->hook = NULL;
    Node *count = run_loop(d, node, RUN_COUNTS, NULL).place;
    count = REWRITER_APPLY(r, OP_IMAX, 0, node->span, count, builder_int(d->b, 0));
    Node *empty = rewriter_fill(r, builder_float(d->b, 0), (Nodes){&count, 1}, node->span);
    r->ambient.is_replay = r->ambient.is_quiet = true;
    Node *journal = run_loop(d, node, RUN_WRITES, empty).journal;
    Nodes values = rewriter_images(r, results);
    run_loop(d, node, RUN_RECALLS, journal);
    for (uint32_t i = 0; i < values.count; i++)
        results.items[i]->image = recall(d->b, values.items[i], rewriter_image(results.items[i]));
    r->ambient = ambient;
    r->hook = journal_node;
    return true;
}

Nodes deriver_add_journals(Deriver *d) {
    return deriver_copy_with_hook(d, journal_node);
}
