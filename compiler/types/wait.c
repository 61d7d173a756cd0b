// Constraints that wait for their operands' types: waking them, their levels, and their defaults.
#include "compiler/types/checker.h"

struct Watcher {
    Constraint *constraint;
    Watcher *next;
};

static void enqueue(Checker *checker, Constraint *constraint) {
    if (constraint->queued || constraint->wait == WAIT_NOTHING)
        return;
    constraint->queued = true;
    constraint->next_in_queue = NULL;
    *(checker->queue ? &checker->queue_end->next_in_queue : &checker->queue) = constraint;
    checker->queue_end = constraint;
}

void wait_wake(Checker *checker, const Type *variable) {
    if (!variable->watcher_count || !context_spend(checker->context, variable->watcher_count))
        return;
    const Watcher *watcher = variable->watchers;
    for (uint32_t i = 0; i < variable->watcher_count; i++) {
        watcher = watcher->next;
        enqueue(checker, watcher->constraint);
    }
}

static void append_ring(Type *variable, Watcher *last, uint32_t count) {
    if (variable->watchers) {
        Watcher *first = variable->watchers->next;
        variable->watchers->next = last->next;
        last->next = first;
    }
    variable->watchers = last;
    variable->watcher_count += count;
}

void wait_merge(Type *from, Type *into) {
    if (from->watchers)
        append_ring(into, from->watchers, from->watcher_count);
}

static void watch(Checker *checker, Constraint *constraint, Type *variable) {
    Watcher *watcher = ARENA_NEW(checker->arena, Watcher);
    *watcher = (Watcher){constraint, watcher};
    append_ring(variable, watcher, 1);
}

// ---- The constraints of the level that is ending, by kind of default and then source order

static uint64_t rank_of(const Constraint *constraint) {
    return (uint64_t)constraint->wait << 32 | constraint->order;
}

static void heap_push(Checker *checker, Constraint *constraint) {
    Ranked entry = {rank_of(constraint), constraint};
    if (!LIST_PUSH(checker->arena, &checker->heap, entry))
        return;
    Ranked *heap = checker->heap.items;
    uint32_t at = checker->heap.count - 1;
    for (; at > 0 && heap[(at - 1) / 2].key > entry.key; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
    constraint->ranked = true;
}

static Ranked heap_pop(Checker *checker) {
    Ranked *heap = checker->heap.items, first = heap[0];
    uint32_t count = --checker->heap.count, at = 0;
    for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].key < heap[child].key;
        if (heap[count].key <= heap[child].key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

// ---- Running rules

enum { PART_COUNT = 3, MAX_VARIABLES = PART_COUNT * SHAPE_MAX_RANK };

// Watches the variables of a waiting constraint that are new to it, and brings them all to the
// outermost level among them.
static void keep_waiting(Checker *checker, Constraint *constraint) {
    Type *parts[PART_COUNT] = {constraint->operands[0], constraint->operands[1],
                               constraint->result};
    Type *variables[MAX_VARIABLES];
    uint32_t count = 0;
    for (unsigned i = 0; i < PART_COUNT; i++) {
        Type *part = parts[i] ? type_resolve(parts[i]) : checker->unit;
        bool is_tensor = part->kind == TYPE_TENSOR;
        uint8_t bit = (uint8_t)(1U << (2 * i + is_tensor));
        for (uint32_t axis = 0; axis < (is_tensor ? part->count : 1); axis++) {
            Type *variable = is_tensor ? type_item(part, axis) : part;
            if (variable->kind != TYPE_VARIABLE)
                continue;
            variables[count++] = variable;
            if (!(constraint->watched & bit))
                watch(checker, constraint, variable);
            if (variable->level < constraint->level)
                constraint->level = variable->level;
        }
        constraint->watched |= parts[i] ? bit : 0;
    }
    for (uint32_t i = 0; i < count; i++)
        unify_level(checker, variables[i], constraint->level);
}

static bool did_not_check(Type *type) {
    type = type_resolve(type);
    for (uint32_t axis = 0; type->kind == TYPE_TENSOR && axis < type->count; axis++)
        if (type_is(type->items[axis], TYPE_ERROR))
            return true;
    return type->kind == TYPE_ERROR;
}

static Wait give_up(Checker *checker, Constraint *constraint) {
    if (!constraint->result)
        constraint->result = checker->error;
    else if (type_is(constraint->result, TYPE_VARIABLE))
        unify(checker, constraint->result, checker->error);
    return WAIT_NOTHING;
}

static Wait run_rule(Checker *checker, Constraint *constraint) {
    for (;;) {
        if (!context_spend(checker->context, COST_RULE) || did_not_check(constraint->operands[0]) ||
            (constraint->operands[1] && did_not_check(constraint->operands[1])) ||
            (constraint->result && did_not_check(constraint->result)))
            return give_up(checker, constraint);
        Wait wait = constraint->rule(checker, constraint);
        if (constraint->failed)
            return give_up(checker, constraint);
        // The rule may itself have settled what it then waited for.
        if (wait == WAIT_NOTHING || type_is(constraint->open, TYPE_VARIABLE))
            return wait;
    }
}

static void file_by_level(Checker *checker, Constraint *constraint) {
    constraint->ranked = false;
    constraint->next_in_level = checker->waiting[constraint->level];
    checker->waiting[constraint->level] = constraint;
}

static Constraint *keep(Checker *checker, const Constraint *constraint, Wait wait) {
    Constraint *kept = ARENA_NEW(checker->arena, Constraint);
    *kept = *constraint;
    kept->wait = wait;
    kept->level = checker->level;
    kept->order = checker->constraint_count++;
    return kept;
}

void wait_propagate(Checker *checker, Span cause) {
    checker->cause = cause;
    while (checker->queue && !context_exhausted(checker->context)) {
        Constraint *constraint = checker->queue;
        checker->queue = constraint->next_in_queue;
        constraint->queued = false;
        Wait before = constraint->wait;
        if (before == WAIT_NOTHING ||
            (constraint->wait = run_rule(checker, constraint)) == WAIT_NOTHING)
            continue;
        keep_waiting(checker, constraint);
        if (constraint->ranked && constraint->wait != before)
            heap_push(checker, constraint);
    }
    checker->cause = (Span){0};
}

Type *wait_constrain(Checker *checker, Constraint *constraint) {
    Wait wait = run_rule(checker, constraint);
    if (wait != WAIT_NOTHING) {
        rule_result(checker, constraint);
        Constraint *kept = keep(checker, constraint, wait);
        keep_waiting(checker, kept);
        file_by_level(checker, kept);
    }
    wait_propagate(checker, constraint->span);
    return constraint->result;
}

void wait_spawn(Checker *checker, const Constraint *constraint) {
    Constraint *kept = keep(checker, constraint, WAIT_FLOAT);
    file_by_level(checker, kept);
    enqueue(checker, kept);
}

// ---- Defaults

static Type *default_type(Checker *checker, const Constraint *constraint) {
    const Type *open = type_resolve(constraint->open);
    bool is_real = constraint->wait == WAIT_FLOAT || (open->marks & TYPE_MARK_REAL);
    uint32_t rank =
        constraint->open_rank > open->least_rank ? constraint->open_rank : open->least_rank;
    Type *type = constraint->wait == WAIT_RANK ? type_of_rank(checker, rank)
                                               : type_new(checker, is_real ? TYPE_FLOAT : TYPE_INT);
    // A span of its own tells this default from another of the same operation.
    Span *origin = ARENA_NEW(checker->arena, Span);
    *origin = constraint->span;
    type->defaulted = origin;
    return type;
}

static void apply_default(Checker *checker, Constraint *constraint) {
    if (constraint->wait == WAIT_SIZE) {
        const Expr *expr = constraint->expr;
        Diagnostic *error =
            rule_fail(checker, constraint, "unknown-size",
                      "%s needs a size that is not known when compiling", constraint->name);
        if (expr->kind == EXPR_SUBSCRIPT)
            REPORT_HINT(
                checker, error,
                "write the slice's end, or give the tensor a type with numbers, as in `v: tensor<float>[8]`");
        else
            REPORT_HINT(checker, error,
                        "give the operand a type with numbers, as in `v: tensor<float>[8]`");
    } else if (constraint->wait == WAIT_OPERANDS) {
        if (rule_agree(checker, constraint, constraint->operands[0], constraint->result))
            rule_agree(checker, constraint, constraint->operands[1], constraint->result);
    } else {
        rule_agree(checker, constraint, constraint->open, default_type(checker, constraint));
    }
    if (constraint->failed)
        constraint->wait = give_up(checker, constraint);
    wait_propagate(checker, (Span){0});
}

static void rank_waiting(Checker *checker) {
    Constraint **first = &checker->waiting[checker->level];
    while (*first && context_spend(checker->context, COST_VISIT)) {
        Constraint *constraint = *first;
        *first = constraint->next_in_level;
        if (constraint->wait != WAIT_NOTHING && constraint->level < checker->level)
            file_by_level(checker, constraint);
        else if (constraint->wait != WAIT_NOTHING)
            heap_push(checker, constraint);
    }
}

void wait_end_level(Checker *checker) {
    wait_propagate(checker, (Span){0});
    for (rank_waiting(checker); checker->heap.count && context_spend(checker->context, COST_RULE);
         rank_waiting(checker)) {
        Ranked first = heap_pop(checker);
        Constraint *constraint = first.constraint;
        if (!constraint->ranked || first.key != rank_of(constraint))
            continue;
        if (constraint->level < checker->level) {
            file_by_level(checker, constraint);
            continue;
        }
        apply_default(checker, constraint);
        if (constraint->wait != WAIT_NOTHING)
            heap_push(checker, constraint);
    }
    checker->level--;
}
