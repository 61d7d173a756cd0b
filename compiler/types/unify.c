// Making two types equal.
#include "compiler/types/checker.h"

static bool differ(Checker *checker, MismatchKind kind, Type *a, Type *b) {
    checker->mismatch = (Mismatch){kind, a, b, NULL};
    return false;
}

void unify_mark(Checker *checker, Type *type, uint8_t marks) {
    type = type_resolve(type);
    if (type->kind != TYPE_VARIABLE || !(marks & ~type->marks))
        return;
    type->marks |= marks;
    wait_wake(checker, type);
}

void unify_least_rank(Checker *checker, Type *type, uint32_t rank) {
    type = type_resolve(type);
    rank = rank < SHAPE_MAX_RANK ? rank : SHAPE_MAX_RANK;
    if (type->kind != TYPE_VARIABLE || rank <= type->least_rank)
        return;
    type->least_rank = (uint8_t)rank;
    type->marks |= TYPE_MARK_REAL;
    wait_wake(checker, type);
}

void unify_level(Checker *checker, Type *type, uint16_t level) {
    type = type_resolve(type);
    if (type->kind != TYPE_VARIABLE || level >= type->level)
        return;
    type->level = level;
    wait_wake(checker, type);
}

static void share(Checker *checker, const Type *from, Type *to) {
    unify_mark(checker, to, from->marks & (uint8_t)~TYPE_MARK_WRITTEN);
    unify_least_rank(checker, to, from->least_rank);
    unify_level(checker, to, from->level);
}

// How much it matters that a variable keeps its name.
static int claim_to_name(const Type *variable) {
    if (!variable->origin)
        return 0;
    return variable->marks & TYPE_MARK_WRITTEN ? 3 - variable->origin->yields : 1;
}

static void note_site(const Checker *checker, const Type *variable) {
    if (variable->marks & TYPE_MARK_WRITTEN)
        variable->origin->settled_at = checker->site;
}

static void merge(Checker *checker, Type *a, Type *b) {
    share(checker, a, b);
    share(checker, b, a);
    // Only a constraint that watches both learns that they are one, and it is in the shorter ring.
    wait_wake(checker, a->watcher_count < b->watcher_count ? a : b);
    Type *older = a->birth < b->birth ? a : b, *younger = older == a ? b : a;
    wait_merge(younger, older);
    if (younger->marks & older->marks & TYPE_MARK_WRITTEN)
        note_site(checker, younger);
    if (claim_to_name(younger) > claim_to_name(older)) {
        older->origin = younger->origin;
        older->marks |= younger->marks & TYPE_MARK_WRITTEN;
    }
    younger->link = older;
}

// Whatever holds the variable is about to hold the type, so the type's variables must be no deeper
// and no younger. False if the variable is one of them.
static bool adopt(Checker *checker, const Type *variable, Type *type) {
    type_walk(checker, type, variable->level + 1U, variable->birth);
    if (variable->visit == checker->visits)
        return false;
    LIST_EACH (walked, checker->walked) {
        Type *part = *walked;
        if (part->kind != TYPE_VARIABLE) {
            type_tighten(part);
            continue;
        }
        unify_level(checker, part, variable->level);
        part->birth = part->birth < variable->birth ? part->birth : variable->birth;
    }
    return true;
}

static void settle(Checker *checker, Type *variable, Type *type) {
    wait_wake(checker, variable);
    note_site(checker, variable);
    variable->link = type;
}

bool unify_bind(Checker *checker, Type *a, Type *b) {
    if (a->kind == TYPE_VARIABLE && b->kind == TYPE_VARIABLE) {
        merge(checker, a, b);
        return true;
    }
    Type *variable = a->kind == TYPE_VARIABLE ? a : b, *type = variable == a ? b : a;
    if ((variable->marks & TYPE_MARK_COMPARED) && type->count)
        return differ(checker, MISMATCH_EQUALITY, type, type);
    if ((variable->marks & TYPE_MARK_REAL) && type->kind == TYPE_INT) {
        differ(checker, MISMATCH_TYPE, a == type ? a : checker->real,
               b == type ? b : checker->real);
        checker->mismatch.variable = variable;
        return false;
    }
    if (type->count && !adopt(checker, variable, type))
        return differ(checker, MISMATCH_CYCLE, a, b);
    if (!context_exhausted(checker->context))
        settle(checker, variable, type);
    return true;
}

// What should have been learnt from a part that did not check must not be defaulted instead.
static void poison(Checker *checker, Type *type) {
    type_walk(checker, type, 1, UINT32_MAX);
    LIST_EACH (part, checker->walked) {
        if ((*part)->kind != TYPE_VARIABLE)
            type_tighten(*part);
        else if ((*part)->level != LEVEL_GENERIC)
            settle(checker, *part, checker->error);
    }
}

static bool same_labels(Checker *checker, const Type *a, const Type *b) {
    if (a->size != b->size || !context_spend(checker->context, a->size))
        return false;
    for (int64_t i = 0; i < a->size; i++)
        if (!text_equal(a->labels[i].name, b->labels[i].name))
            return false;
    return true;
}

bool unify_naming(Checker *checker, Type *a, Type *b) {
    Type *first = type_naming(checker, a), *second = type_naming(checker, b);
    if (first == second || first->kind == TYPE_ERROR || second->kind == TYPE_ERROR)
        return true;
    if (first->kind == TYPE_VARIABLE || second->kind == TYPE_VARIABLE)
        return unify_bind(checker, first, second);
    return same_labels(checker, first, second) || differ(checker, MISMATCH_TYPE, a, b);
}

static bool push_items(Checker *checker, Type *a, Type *b) {
    if (a->kind == TYPE_SIZE && b->kind == TYPE_SIZE)
        return a->size == b->size || differ(checker, MISMATCH_SIZE, a, b);
    if (a->kind != b->kind)
        return differ(checker, MISMATCH_TYPE, a, b);
    if (a->count != b->count)
        return differ(checker, a->kind == TYPE_TENSOR ? MISMATCH_RANK : MISMATCH_TYPE, a, b);
    if (a->kind == TYPE_TUPLE && !unify_naming(checker, a, b))
        return false;
    // Linked once their items agree, the two are never compared again. A tensor is too small for
    // that to matter, and stays itself so that it remembers whether a default made it.
    if (a->count && a->kind != TYPE_TENSOR)
        LIST_PUSH(checker->arena, &checker->pairs, (TypePair){a, b, true});
    context_spend(checker->context, a->count);
    for (uint32_t i = a->count; i-- > 0;)
        LIST_PUSH(checker->arena, &checker->pairs, (TypePair){a->items[i], b->items[i], false});
    return true;
}

bool unify(Checker *checker, Type *a, Type *b) {
    // Types that agree only by way of an error are not the same, and linking them could make a
    // cycle.
    bool met_error = false;
    checker->pairs.count = 0;
    for (TypePair pair = {a, b, false}; context_spend(checker->context, COST_VISIT);) {
        a = type_resolve(pair.a);
        b = type_resolve(pair.b);
        if (a == b) {
            // Nothing to learn.
        } else if (pair.items_agree) {
            b->link = met_error ? NULL : a;
        } else if (a->kind == TYPE_ERROR || b->kind == TYPE_ERROR) {
            met_error = true;
            poison(checker, a->kind == TYPE_ERROR ? b : a);
        } else if (a->kind == TYPE_FORMULA || b->kind == TYPE_FORMULA) {
            if (!equation_solve(checker, a, b))
                return false;
        } else if (a->kind == TYPE_VARIABLE || b->kind == TYPE_VARIABLE) {
            if (!unify_bind(checker, a, b))
                return false;
        } else if (!push_items(checker, a, b)) {
            return false;
        }
        if (checker->pairs.count == 0)
            break;
        pair = checker->pairs.items[--checker->pairs.count];
    }
    return true;
}
