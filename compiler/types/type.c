// Making types, and the walks that generalise and instantiate them.
#include "compiler/types/checker.h"

Type *type_follow_links(Type *type) {
    Type *root = type;
    while (root->link)
        root = root->link;
    while (type != root) {
        Type *next = type->link;
        type->link = root;
        type = next;
    }
    return root;
}

Type *type_new(Checker *checker, TypeKind kind) {
    Type *type = ARENA_NEW(checker->arena, Type);
    type->kind = kind;
    return type;
}

void type_init(Checker *checker) {
    checker->unit = type_new(checker, TYPE_UNIT);
    checker->boolean = type_new(checker, TYPE_BOOL);
    checker->integer = type_new(checker, TYPE_INT);
    checker->real = type_new(checker, TYPE_FLOAT);
    checker->string = type_new(checker, TYPE_STRING);
    checker->error = type_new(checker, TYPE_ERROR);
}

Type *type_variable(Checker *checker) {
    Type *variable = type_new(checker, TYPE_VARIABLE);
    variable->level = checker->level;
    variable->birth = ++checker->births;
    return variable;
}

Type *type_size(Checker *checker, int64_t size) {
    Type *type = type_new(checker, TYPE_SIZE);
    type->size = size;
    return type;
}

void type_tighten(Type *type) {
    type->level = 0;
    type->birth = 0;
    for (uint32_t i = 0; i < type->count; i++) {
        const Type *item = type_item(type, i);
        type->level = item->level > type->level ? item->level : type->level;
        type->birth = item->birth > type->birth ? item->birth : type->birth;
    }
}

Type *type_compound(Checker *checker, TypeKind kind, Type *const *items, uint32_t count) {
    if (kind == TYPE_TENSOR && count == 0)
        return checker->real;
    if (kind == TYPE_TUPLE && count == 1)
        return items[0];
    Type **copies = ARENA_ARRAY(checker->arena, Type *, count);
    if (!copies)
        return checker->error;
    for (uint32_t i = 0; i < count; i++)
        copies[i] = items[i];
    Type *type = type_new(checker, kind);
    type->items = copies;
    type->count = count;
    type_tighten(type);
    return type;
}

Type *type_function(Checker *checker, Type *parameter, Type *result) {
    return type_compound(checker, TYPE_FUNCTION, (Type *[]){parameter, result}, 2);
}

Type *type_pair(Checker *checker, Type *first, Type *second) {
    return type_compound(checker, TYPE_TUPLE, (Type *[]){first, second}, 2);
}

Type *type_of_rank(Checker *checker, uint32_t rank) {
    Type *dimensions[SHAPE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++)
        dimensions[axis] = type_variable(checker);
    return type_compound(checker, TYPE_TENSOR, dimensions, rank);
}

static void enter(Checker *checker, Type *type, uint32_t level, uint32_t birth) {
    if (type->visit == checker->visits || (type->level < level && type->birth < birth))
        return;
    type->visit = checker->visits;
    LIST_PUSH(checker->arena, &checker->frames, (WalkFrame){type, 0});
}

bool type_walk(Checker *checker, Type *root, uint32_t level, uint32_t birth) {
    checker->visits++;
    checker->walked.count = checker->frames.count = 0;
    enter(checker, type_resolve(root), level, birth);
    while (checker->frames.count && context_spend(checker->context, COST_VISIT)) {
        WalkFrame *top = &checker->frames.items[checker->frames.count - 1];
        if (top->next_item < top->type->count) {
            enter(checker, type_item(top->type, top->next_item++), level, birth);
        } else {
            LIST_PUSH(checker->arena, &checker->walked, top->type);
            checker->frames.count--;
        }
    }
    if (context_exhausted(checker->context))
        checker->walked.count = 0;
    return !context_exhausted(checker->context);
}

void type_generalize(Checker *checker, Type *type) {
    type_walk(checker, type, checker->level + 1U, UINT32_MAX);
    LIST_EACH (part, checker->walked) {
        if ((*part)->kind == TYPE_VARIABLE)
            (*part)->level = LEVEL_GENERIC;
        else
            type_tighten(*part);
    }
}

// Its generic items have been copied already.
static Type *copy_part(Checker *checker, const Type *part) {
    if (part->kind == TYPE_VARIABLE) {
        Type *variable = type_variable(checker);
        variable->marks = part->marks & TYPE_MARK_COMPARED;
        return variable;
    }
    Type *copy = type_compound(checker, part->kind, part->items, part->count);
    for (uint32_t i = 0; i < copy->count; i++) {
        Type *item = type_item(part, i);
        copy->items[i] = item->level == LEVEL_GENERIC ? item->copy : item;
    }
    type_tighten(copy);
    copy->defaulted = part->defaulted;
    return copy;
}

Type *type_instantiate(Checker *checker, Type *scheme) {
    scheme = type_resolve(scheme);
    if (scheme->level != LEVEL_GENERIC)
        return scheme;
    if (!type_walk(checker, scheme, LEVEL_GENERIC, UINT32_MAX))
        return checker->error;
    LIST_EACH (part, checker->walked) {
        if (!context_spend(checker->context, COST_COPY))
            return checker->error;
        (*part)->copy = copy_part(checker, *part);
    }
    return scheme->copy;
}
