// Constraints that wait for their operands' types.
//
// An operation such as `*` has no one type. Its rule says what follows from what is known so far,
// and if that is not everything, the constraint watches the type variables that it mentions.
// Unifying one of them puts the constraint in a queue, and wait_propagate runs its rule again.
//
//   (fn v -> v * 2.0) [1.0]
//
// Here the rule of `*` first meets an unknown `v` and a float. It gives the product the type of
// `v`, and waits. The argument makes `v` a vector, which wakes the rule, and this time it is done.
//
// A constraint belongs to the outermost level (the depth of `let` values) that can see one of its
// variables, since only code at that level can still settle it. It pulls its other variables out
// to that level too, so that no inner `let` generalises them. When a level ends, whatever still
// waits there takes a default: without the argument above, `v` would be a float. The exception is
// a generic function, whose level is a floor that its constraints do not sink through.
#include <stdlib.h>

#include "compiler/types/rules.h"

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

const Constraint *wait_find_copy(const Type *variable) {
    const Watcher *watcher = variable->watchers;
    for (uint32_t i = 0; i < variable->watcher_count; i++) {
        watcher = watcher->next;
        if (watcher->constraint->use && watcher->constraint->wait != WAIT_NOTHING)
            return watcher->constraint;
    }
    return NULL;
}

// ---- The constraints of the level that is ending, in the order of their defaults

static void heap_push(Checker *checker, Constraint *constraint) {
    Ranked entry = {constraint->key = default_key(constraint), constraint};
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

enum { PART_COUNT = 3 };

static void meet_variable(Checker *checker, Constraint *constraint, Type *variable, bool is_new) {
    if (variable->kind != TYPE_VARIABLE)
        return;
    if (is_new)
        watch(checker, constraint, variable);
    LIST_PUSH(checker->arena, &checker->met, variable);
    uint16_t level = variable->level > constraint->floor ? variable->level : constraint->floor;
    constraint->level = level < constraint->level ? level : constraint->level;
}

// Meets a variable, or those inside a tuple or a formula.
static void meet_part(Checker *checker, Constraint *constraint, Type *part, bool is_new) {
    meet_variable(checker, constraint, part, is_new);
    if (part->count == 0)
        return;
    type_walk(checker, part, 1, UINT32_MAX);
    LIST_EACH (inner, checker->walked)
        if ((*inner)->kind == TYPE_VARIABLE)
            meet_variable(checker, constraint, *inner,
                          !(*inner)->watchers || (*inner)->watchers->constraint != constraint);
}

// Watches the variables of a waiting constraint that are new to it, and brings them all to the
// outermost level among them.
static void keep_waiting(Checker *checker, Constraint *constraint) {
    Type *parts[PART_COUNT] = {constraint->operands[0], constraint->operands[1],
                               constraint->result};
    checker->met.count = 0;
    for (unsigned i = 0; i < PART_COUNT; i++) {
        if (!parts[i])
            continue;
        Type *part = type_resolve(parts[i]);
        bool is_tensor = part->kind == TYPE_TENSOR;
        uint8_t bit = (uint8_t)(1U << (2 * i + is_tensor));
        bool is_new = !(constraint->watched & bit);
        for (uint32_t axis = 0; axis < (is_tensor ? part->count : 1); axis++)
            meet_part(checker, constraint, is_tensor ? type_item(part, axis) : part, is_new);
        constraint->watched |= bit;
    }
    LIST_EACH (variable, checker->met)
        unify_level(checker, *variable, constraint->level);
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

static bool is_hopeless(const Constraint *constraint) {
    return did_not_check(constraint->operands[0]) ||
           (constraint->operands[1] && did_not_check(constraint->operands[1])) ||
           (constraint->result && did_not_check(constraint->result)) ||
           (constraint->use && constraint->use->failed);
}

static Wait run_rule(Checker *checker, Constraint *constraint) {
    checker->site = constraint->span;
    for (;;) {
        if (!context_spend(checker->context, COST_RULE) || is_hopeless(constraint))
            return give_up(checker, constraint);
        checker->use = constraint->use;
        Wait wait = constraint->rule(checker, constraint);
        checker->use = NULL;
        if (constraint->failed)
            return give_up(checker, constraint);
        // The rule may itself have settled what it then waited for.
        if (wait == WAIT_NOTHING || wait == WAIT_SIZE || type_is(constraint->open, TYPE_VARIABLE))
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
    kept->floor = checker->floor;
    kept->order = checker->constraint_count++;
    return kept;
}

void wait_propagate(Checker *checker, Span cause) {
    checker->cause = cause;
    while (checker->queue && !context_exhausted(checker->context)) {
        Constraint *constraint = checker->queue;
        checker->queue = constraint->next_in_queue;
        constraint->queued = false;
        if (constraint->wait == WAIT_NOTHING ||
            (constraint->wait = run_rule(checker, constraint)) == WAIT_NOTHING)
            continue;
        keep_waiting(checker, constraint);
        if (constraint->ranked && constraint->key != default_key(constraint))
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

static Constraint *add(Checker *checker, const Constraint *model, Rule *rule) {
    Constraint *kept = keep(checker,
                            &(Constraint){.rule = rule,
                                          .name = model->name,
                                          .expr = model->expr,
                                          .span = model->span,
                                          .operands = {model->operands[0], model->operands[1]},
                                          .spans = {model->spans[0], model->spans[1]},
                                          .result = model->result,
                                          .use = model->use,
                                          .seniority = model->seniority},
                            WAIT_ANYTHING);
    context_spend(checker->context, COST_COPY);
    file_by_level(checker, kept);
    enqueue(checker, kept);
    return kept;
}

void wait_add(Checker *checker, const Constraint *constraint) {
    add(checker, constraint, constraint->rule);
}

void wait_spawn(Checker *checker, const Constraint *parent, Rule *rule, Type *a, Type *b,
                Type *result) {
    Constraint *child = add(checker, parent, rule);
    child->operands[0] = a;
    child->operands[1] = b;
    child->result = result ? result : checker->unit;
    // A parent that has waited may have been woken from inside a later generic function.
    if (parent->wait != WAIT_NOTHING)
        child->floor = parent->floor;
}

// ---- The end of a level

// Takes out of the current level a constraint that is waiting in it, or returns NULL. On the way it
// passes on those that have been pulled out to other levels.
static Constraint *next_in_level(Checker *checker) {
    Constraint **first = &checker->waiting[checker->level];
    while (*first && context_spend(checker->context, COST_VISIT)) {
        Constraint *constraint = *first;
        *first = constraint->next_in_level;
        if (constraint->wait != WAIT_NOTHING && constraint->level < checker->level)
            file_by_level(checker, constraint);
        else if (constraint->wait != WAIT_NOTHING)
            return constraint;
    }
    return NULL;
}

static void rank_waiting(Checker *checker) {
    for (Constraint *constraint; (constraint = next_in_level(checker));)
        heap_push(checker, constraint);
}

void wait_end_level(Checker *checker) {
    wait_propagate(checker, (Span){0});
    for (rank_waiting(checker); checker->heap.count && context_spend(checker->context, COST_RULE);
         rank_waiting(checker)) {
        Ranked first = heap_pop(checker);
        Constraint *constraint = first.constraint;
        if (!constraint->ranked || constraint->wait == WAIT_NOTHING || first.key != constraint->key)
            continue;
        if (constraint->level < checker->level) {
            file_by_level(checker, constraint);
            continue;
        }
        checker->site = constraint->span;
        default_apply(checker, constraint);
        if (constraint->failed)
            constraint->wait = give_up(checker, constraint);
        wait_propagate(checker, (Span){0});
        if (constraint->wait != WAIT_NOTHING)
            heap_push(checker, constraint);
    }
    checker->level--;
}

static int compare_order(const void *a, const void *b) {
    uint32_t first = (*(Constraint *const *)a)->order, second = (*(Constraint *const *)b)->order;
    return (first > second) - (first < second);
}

ConstraintList wait_take_level(Checker *checker) {
    ConstraintList taken = {0};
    wait_propagate(checker, (Span){0});
    for (Constraint *constraint; (constraint = next_in_level(checker));)
        LIST_PUSH(checker->arena, &taken, constraint);
    if (taken.count)
        qsort(taken.items, taken.count, sizeof(Constraint *), compare_order);
    checker->level--;
    return taken;
}

void wait_resume(Checker *checker, Constraint *constraint) {
    constraint->level = checker->level;
    constraint->floor = checker->floor;
    keep_waiting(checker, constraint);
    file_by_level(checker, constraint);
}
