// Counted loops whose turns run one after another. lanes.c has those that run side by side.
#include "native/generate/generator.h"
#include "vm/value.h"

// What a loop keeps for one of its results while it runs.
typedef struct {
    const Node *result, *start;
    Term variable;    // of a carried value, or of a stack whose rows have unknown sizes
    Total total;      // of floats, or of tensors that fit registers
    const Item *room; // of a stack, or of the total of larger tensors
    const Item *lost; // what the total in `room` has lost by rounding, or NULL
} Outcome;

const Item *open_stack(Generator *g, const Node *result, const Node *start) {
    if (fact_of(result)->destination)
        return fact_of(result)->destination;
    const Item *shape = item_of(g, start);
    return new_result(g, result, shape->rank, shape->sizes);
}

static bool is_kept_in_registers(const Node *result) {
    return result->kind != KIND_TENSOR || plan_fits_registers(result);
}

static void open_total(Generator *g, Outcome *outcome, int64_t turns) {
    const Node *result = outcome->result;
    Opcode op = total_operation(result->gather);
    int64_t terms = result->is_replay ? 0 : turns;
    if (is_kept_in_registers(result)) {
        unsigned width = result->rank ? (unsigned)ir_known_count(result) : 0;
        outcome->total = total_open(g, op, width, terms);
        write_set(g->w, outcome->total.value, pass_value(g, outcome->start, result, NULL));
        return;
    }
    outcome->room = make_writable(g, outcome->start, result);
    if (total_needs_care(op, terms)) {
        outcome->lost = new_tensor(g, NULL, outcome->room->rank, outcome->room->sizes);
        write_into(g, outcome->lost, OVERWRITE, item_scalar(g, KIND_FLOAT, term_real(g->w, -0.0)));
    }
}

static void open_outcome(Generator *g, Outcome *outcome, uint32_t position, int64_t turns) {
    Writer *w = g->w;
    const Node *result = outcome->result;
    if (result->gather == GATHER_LAST) {
        const Node *parameter = result->region->parameters.items[1 + position];
        outcome->variable = write_variable(w, passing_type(g, parameter));
        write_set(w, outcome->variable, pass_carried(g, outcome->start, parameter));
    } else if (result->gather != GATHER_STACK) {
        open_total(g, outcome, turns);
    } else if (outcome->start->kind == KIND_TENSOR) {
        outcome->room = open_stack(g, result, outcome->start);
    } else {
        outcome->variable = write_variable(w, w->boxed);
        write_set(w, outcome->variable, LLVMConstNull(w->boxed));
        LIST_PUSH(g->arena, &g->scope->references,
                  (Reference){result, .variable = outcome->variable});
    }
}

// The inner loop of a `build` of several axes writes straight into the outer loop's result.
static void offer_row(Generator *g, const Outcome *outcome, const Node *value, Term index) {
    bool is_inner_stack =
        value->op == IR_RESULT && value->region->node->op == IR_LOOP &&
        value->gather == GATHER_STACK &&
        fact_of(value->region->node)->region == outcome->result->region &&
        ir_operand(value->region->node, 1 + ir_position(value))->kind == KIND_TENSOR;
    if (outcome->result->gather == GATHER_STACK && outcome->room && is_inner_stack &&
        fact_of(value)->users.count == 1 && !plan_fits_registers(value))
        fact_of(value)->destination = view_row(g, outcome->room, index);
}

// The first turn makes the stack, since only its row shows the sizes.
static const Item *stack_of_unknown_rows(Generator *g, const Outcome *outcome, const Item *row,
                                         Term index, Term turns) {
    Writer *w = g->w;
    Term sizes[SHAPE_MAX_RANK + 1] = {turns};
    memcpy(sizes + 1, row->sizes, row->rank * sizeof(Term));
    Detour first = detour_begin(w, write_compare(w, LLVMIntEQ, index, term_int(w, 0)));
    Term object = new_tensor(g, NULL, row->rank + 1, sizes)->object;
    disown(g, object);
    write_set(w, outcome->variable, box_object(g, TAG_TENSOR, object));
    detour_end(w, first, NULL, NULL);
    return item_of_object(g, outcome->result, boxed_object(g, write_get(w, outcome->variable)));
}

static void gather_row(Generator *g, const Outcome *outcome, const Node *value, Term index,
                       Term turns) {
    const Item *item = item_of(g, value);
    if (!ir_is_constant(value) && fact_of(value)->destination)
        return;
    const Item *stack =
        outcome->room ? outcome->room : stack_of_unknown_rows(g, outcome, item, index, turns);
    Item *row = view_row(g, stack, index);
    // A type can promise rows of one shape only if their sizes are the same in every turn.
    for (uint32_t axis = 0; !outcome->room && axis < row->rank; axis++)
        fail_if(g, write_compare(g->w, LLVMIntNE, row->sizes[axis], item->sizes[axis]));
    sharpen_sizes(g, value, row->sizes);
    write_into(g, row, OVERWRITE, item);
}

typedef struct {
    const Item *total, *lost, *value;
} CarefulSum;

static void add_strip_carefully(Generator *g, const Term *index, unsigned width, const void *user) {
    Writer *w = g->w;
    const CarefulSum *sum = user;
    Term position = view_position(g, sum->total, index);
    Total total = total_open(g, OP_TADD, width, -1);
    write_set(w, total.value, read_strip(g, sum->total, index, width));
    write_set(w, total.lost, read_strip(g, sum->lost, index, width));
    total_add(g, &total, read_strip(g, sum->value, index, width));
    write_store(w, write_element(w, sum->total->elements, position), write_get(w, total.value));
    write_store(w, write_element(w, sum->lost->elements, position), write_get(w, total.lost));
}

static void settle_strip(Generator *g, const Term *index, unsigned width, const void *user) {
    Writer *w = g->w;
    const CarefulSum *sum = user;
    Total total = total_open(g, OP_TADD, width, -1);
    write_set(w, total.value, read_strip(g, sum->total, index, width));
    write_set(w, total.lost, read_strip(g, sum->lost, index, width));
    write_store(w, write_element(w, sum->total->elements, view_position(g, sum->total, index)),
                total_close(g, &total));
}

static void gather_total(Generator *g, const Outcome *outcome, const Node *value) {
    if (!outcome->room)
        total_add(g, &outcome->total, pass_value(g, value, outcome->result, NULL));
    else if (outcome->lost)
        each_strip(g, outcome->room, g->w->lanes, add_strip_carefully,
                   &(CarefulSum){outcome->room, outcome->lost, item_of(g, value)});
    else
        write_into(g, outcome->room, total_operation(outcome->result->gather), item_of(g, value));
}

static void generate_turn(Generator *g, const Node *loop, const Outcome *outcomes, Term index,
                          Term turns) {
    Region *region = loop->region;
    Nodes carried = ir_carried(region);
    const Node *end = ir_last(region->body);
    Scope scope = {.outer = g->scope, .end = fact_of(end)->end};
    g->scope = &scope;
    bind(region->parameters.items[0], item_scalar(g, KIND_INT, index));
    for (uint32_t i = 0; i < carried.count; i++)
        receive_carried(g, carried.items[i], carried.items[i], outcomes[i].variable);
    for (uint32_t i = carried.count; i < region->results.count; i++)
        offer_row(g, &outcomes[i], ir_operand(end, i), index);
    release_dead(g, fact_of(loop)->position);
    generate_block(g, ir_range(region->body, 0, region->body.count - 1));
    g->node = end;
    for (uint32_t i = carried.count; i < region->results.count; i++) {
        if (outcomes[i].result->gather == GATHER_STACK)
            gather_row(g, &outcomes[i], ir_operand(end, i), index, turns);
        else
            gather_total(g, &outcomes[i], ir_operand(end, i));
    }
    for (uint32_t i = 0; i < carried.count; i++)
        write_set(g->w, outcomes[i].variable,
                  pass_carried(g, ir_operand(end, i), carried.items[i]));
    release_all(g);
    g->scope = scope.outer;
    g->node = loop;
}

static void close_outcome(Generator *g, const Outcome *outcome, uint32_t position, Term turns) {
    Writer *w = g->w;
    const Node *result = outcome->result;
    if (result->gather == GATHER_LAST) {
        const Node *parameter = result->region->parameters.items[1 + position];
        receive_carried(g, result, parameter, outcome->variable);
    } else if (outcome->room) {
        if (outcome->lost)
            each_strip(g, outcome->room, w->lanes, settle_strip,
                       &(CarefulSum){outcome->room, outcome->lost, NULL});
        bind_filled(g, result, outcome->room);
    } else if (outcome->variable) {
        // Without a turn there is no shape. The REQUIRE_STEPS that follows would fail too.
        fail_if(g, write_compare(w, LLVMIntEQ, turns, term_int(w, 0)));
        LIST_EACH (reference, g->scope->references)
            if (reference->variable == outcome->variable)
                reference->term = outcome->variable;
        disown(g, outcome->variable);
        receive_boxed(g, result, write_get(w, outcome->variable), true);
    } else {
        receive(g, result, result, total_close(g, &outcome->total));
    }
}

void generate_loop(Generator *g, Node *loop) {
    Writer *w = g->w;
    Nodes results = loop->region->results;
    Term turns = operand_term(g, 0, KIND_INT);
    int64_t known_turns = -1;
    term_is_known(turns, &known_turns);
    Outcome *outcomes = ARENA_ARRAY(g->arena, Outcome, results.count + 1);
    for (uint32_t i = 0; i < results.count; i++) {
        outcomes[i] = (Outcome){.result = results.items[i], .start = ir_operand(loop, 1 + i)};
        open_outcome(g, &outcomes[i], i, known_turns);
    }
    Count count = count_begin(w, term_int(w, 0), turns, 1);
    generate_turn(g, loop, outcomes, count.index, turns);
    count_end(w, count);
    for (uint32_t i = 0; i < results.count; i++)
        close_outcome(g, &outcomes[i], i, turns);
}
