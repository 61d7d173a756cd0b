// What variables are called when a type is shown.
//
// A size keeps the name that the user wrote, and one name means one variable for as long as it is
// held: through one message, or through the part of the source where a binding can be seen. So with
// `m: tensor<float>['n, 'd]`, the type of `transpose(m)` is shown as `tensor<float>['d, 'n]`. If a
// second variable wants a name that is held, it gets `'n2`. A variable that has no name gets a
// letter that the source does not use.
#include <inttypes.h>

#include "compiler/types/show.h"

// After this many names are found to be held, the search jumps to ones that have never been tried.
enum { MAX_PROBES = 32 };

struct VariableName {
    Text text;
    bool is_reserved;
    const Type *holder;
    uint32_t epoch, until;
};

static bool has_text(const void *name, const void *text) {
    return text_equal(((const VariableName *)name)->text, *(const Text *)text);
}

static VariableName *look_up(Checker *checker, Text text) {
    uint32_t hash = table_mix(0, text_hash(text));
    VariableName *name =
        table_find(&checker->names.table, &checker->context->work, hash, has_text, &text);
    if (name)
        return name;
    name = ARENA_NEW(checker->arena, VariableName);
    name->text = arena_text(checker->context->results, text);
    table_add(&checker->names.table, checker->arena, hash, name);
    return name;
}

void names_reserve(Checker *checker, Text name) {
    look_up(checker, name)->is_reserved = true;
}

void names_forget(Checker *checker) {
    checker->names.epoch++;
    checker->names.position = 0;
    checker->names.spare[0] = checker->names.spare[1] = 0;
}

void names_advance(Checker *checker, uint32_t position) {
    checker->names.position = position;
}

void names_suggest(Checker *checker, Type *variable, Text name) {
    if (variable->origin || name.size == 0)
        return;
    variable->origin = ARENA_NEW(checker->arena, Annotation);
    variable->origin->name = name;
}

Text names_of(const Type *variable) {
    return variable->shown ? variable->shown->text : text_of("");
}

static bool is_held(const Checker *checker, const VariableName *name) {
    return name->holder && name->epoch == checker->names.epoch &&
           name->until > checker->names.position;
}

static bool is_named(const Checker *checker, const Type *variable) {
    return variable->shown && variable->shown->holder == variable &&
           variable->shown->epoch == checker->names.epoch;
}

// The variable's choice of this rank: 'd, 'd2, 'd3 if it has a name, and otherwise 'n, 'm, … 'n1.
static VariableName *candidate(Checker *checker, const Type *variable, bool is_size,
                               uint32_t rank) {
    const char *letters = is_size ? "nmkpqrstuv" : "abcdefghij";
    uint32_t count = (uint32_t)strlen(letters);
    checker->text.size = 0;
    if (variable->origin)
        buffer_printf(&checker->text, "%.*s%.0" PRIu32, TEXT_ARG(variable->origin->name),
                      rank ? rank + 1 : 0);
    else
        buffer_printf(&checker->text, "%c%.0" PRIu32, letters[rank % count], rank / count);
    checker->arena->exhausted |= checker->text.failed;
    return look_up(checker, buffer_text(&checker->text));
}

static void choose(Checker *checker, Type *variable, bool is_size, uint32_t until) {
    VariableName *name = NULL;
    for (uint32_t probe = 0; !name && !context_exhausted(checker->context); probe++) {
        uint32_t rank = probe < MAX_PROBES ? probe : MAX_PROBES + checker->names.spare[is_size]++;
        name = candidate(checker, variable, is_size, rank);
        bool is_own = rank == 0 && variable->origin && !variable->origin->yields;
        if (is_held(checker, name) || (name->is_reserved && !is_own))
            name = NULL;
    }
    if (!name)
        return;
    *name = (VariableName){name->text, name->is_reserved, variable, checker->names.epoch, until};
    variable->shown = name;
}

// Those that the user wrote choose first, and those that have no name last.
static int turn_of(const Type *variable) {
    return variable->marks & TYPE_MARK_WRITTEN ? 0 : variable->origin ? 1 : 2;
}

void names_give(Checker *checker, const Mention *mentions, uint32_t count, uint32_t until) {
    until = until > checker->names.position ? until : checker->names.position + 1;
    for (uint32_t i = 0; i < count; i++) {
        VariableName *name = mentions[i].variable->shown;
        if (is_named(checker, mentions[i].variable) && !is_held(checker, name))
            name->until = until;
    }
    for (int turn = 0; count && turn < 3; turn++) {
        for (uint32_t i = 0; i < count; i++) {
            const Mention *mention = &mentions[i];
            Type *variable = mention->variable;
            if (turn_of(variable) == turn && !is_named(checker, variable))
                choose(checker, variable, mention->is_size, until);
            if (is_named(checker, variable))
                mention->node->name = variable->shown->text;
        }
    }
}
