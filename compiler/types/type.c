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
    checker->zero = type_new(checker, TYPE_SIZE);
    checker->unnamed = type_new(checker, TYPE_LABELS);
}

Type *type_variable(Checker *checker) {
    Type *variable = type_new(checker, TYPE_VARIABLE);
    variable->level = checker->level;
    variable->birth = ++checker->births;
    return variable;
}

Type *type_real_variable(Checker *checker) {
    Type *variable = type_variable(checker);
    variable->marks = TYPE_MARK_REAL;
    return variable;
}

Type *type_of_literal(Checker *checker, const Expr *literal) {
    Type *type = type_new(checker, TYPE_INT);
    type->literal = &literal->span;
    return type;
}

Type *type_size(Checker *checker, int64_t size) {
    Type *type = type_new(checker, TYPE_SIZE);
    type->size = size;
    return type;
}

void type_tighten(Type *type) {
    type->level = 0;
    type->birth = 0;
    for (uint32_t i = 0; i < type_part_count(type); i++) {
        const Type *item = type_item(type, i);
        type->level = item->level > type->level ? item->level : type->level;
        type->birth = item->birth > type->birth ? item->birth : type->birth;
    }
}

// `naming`, unless it is NULL, goes after the items.
static Type *with_items(Checker *checker, TypeKind kind, Type *const *items, uint32_t count,
                        Type *naming) {
    Type **copies = ARENA_ARRAY(checker->arena, Type *, count + (naming != NULL));
    if (!copies)
        return checker->error;
    for (uint32_t i = 0; i < count; i++)
        copies[i] = items[i];
    Type *type = type_new(checker, kind);
    type->items = copies;
    type->count = count;
    if (naming) {
        copies[count] = naming;
        type->has_naming = true;
    }
    type_tighten(type);
    return type;
}

Type *type_compound(Checker *checker, TypeKind kind, Type *const *items, uint32_t count) {
    if (kind == TYPE_TENSOR && count == 0)
        return checker->real;
    return kind == TYPE_TUPLE && count == 1 ? items[0]
                                            : with_items(checker, kind, items, count, NULL);
}

Type *type_tuple(Checker *checker, Type *const *items, uint32_t count, Type *naming) {
    return with_items(checker, TYPE_TUPLE, items, count,
                      naming == checker->unnamed ? NULL : naming);
}

Type *type_labels(Checker *checker, const Label *labels, uint32_t count) {
    if (!labels)
        return NULL;
    Type *type = type_new(checker, TYPE_LABELS);
    type->labels = labels;
    type->size = count;
    return type;
}

Type *type_naming(const Checker *checker, const Type *tuple) {
    return tuple->has_naming ? type_item(tuple, tuple->count) : checker->unnamed;
}

Type *type_duplicate(Checker *checker, const Type *model) {
    Type *naming = type_part_count(model) > model->count ? model->items[model->count] : NULL;
    Type *copy = with_items(checker, model->kind, model->items, model->count, naming);
    if (copy->kind == TYPE_FORMULA)
        copy->op = model->op;
    return copy;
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
    return type_walk_on(checker, root, level, birth);
}

bool type_walk_on(Checker *checker, Type *root, uint32_t level, uint32_t birth) {
    checker->walked.count = checker->frames.count = 0;
    enter(checker, type_resolve(root), level, birth);
    while (checker->frames.count && context_spend(checker->context, COST_VISIT)) {
        WalkFrame *top = &checker->frames.items[checker->frames.count - 1];
        if (top->next_item < type_part_count(top->type)) {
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
    LIST_EACH (walked, checker->walked) {
        Type *part = *walked;
        if (part->kind != TYPE_VARIABLE) {
            type_tighten(part);
        } else if (part->level != LEVEL_GENERIC) {
            part->level = LEVEL_GENERIC;
            part->watcher_count = 0;
            part->instance = NULL;
        }
    }
}

// Its generic items have been copied already.
static Type *copy_part(Checker *checker, const Type *part) {
    if (part->kind == TYPE_VARIABLE) {
        Type *variable = type_variable(checker);
        variable->marks = part->marks & (uint8_t)~TYPE_MARK_WRITTEN;
        variable->least_rank = part->least_rank;
        variable->origin = part->origin;
        return variable;
    }
    Type *copy = type_duplicate(checker, part);
    if (copy->kind == TYPE_ERROR)
        return copy;
    for (uint32_t i = 0; i < type_part_count(copy); i++) {
        Type *item = type_item(part, i);
        copy->items[i] = item->level == LEVEL_GENERIC ? item->copy : item;
    }
    type_tighten(copy);
    copy->defaulted = part->defaulted;
    return copy;
}

Type *type_instantiate(Checker *checker, Type *generic) {
    generic = type_resolve(generic);
    if (generic->level != LEVEL_GENERIC)
        return generic;
    if (!type_walk(checker, generic, LEVEL_GENERIC, UINT32_MAX))
        return checker->error;
    LIST_EACH (part, checker->walked) {
        if (!context_spend(checker->context, COST_COPY))
            return checker->error;
        (*part)->copy = copy_part(checker, *part);
    }
    return generic->copy;
}
