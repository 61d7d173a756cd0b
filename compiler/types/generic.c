// Generic functions.
//
//   let square = fn x -> x * x in (square 3, square [1.5])
//
// When the value of `square` ends, its `*` is still waiting for the type of `x`. Instead of taking
// a default, that constraint goes into a Scheme, and its variables are generalised with the
// function's type. Each use of the name then gets new variables and a copy of the constraint. The
// first copy here settles on ints and the second on vectors, just as if the body had been written
// out twice. Each Use remembers its variables, from which compiler/expand makes the copies of the
// body that are compiled.
//
// A copy that is still waiting at the end of another generic function joins that function's
// scheme. So schemes can grow with each layer of calls, and the context's budget bounds them.
#include "compiler/types/checker.h"

// Whether evaluating it can neither fail nor print, and costs next to nothing.
static bool is_inert(const Expr *expr) {
    if (expr->kind == EXPR_TUPLE || expr->kind == EXPR_TENSOR) {
        LIST_EACH (item, expr->kind == EXPR_TUPLE ? expr->items : expr->tensor.elements)
            if (!is_inert(*item))
                return false;
        return true;
    }
    if (expr->kind == EXPR_UNARY)
        return expr->unary.operand->kind <= EXPR_BOOL;
    return expr->kind <= EXPR_NAME || generic_arity(expr) > 0;
}

static uint32_t builtin_arity(Builtin builtin) {
    BuiltinForm form = builtin_form(builtin);
    return form == FORM_JVP ? 3 : builtin_is_derivative(builtin) ? 2 : 1;
}

uint32_t generic_arity(const Expr *value) {
    uint32_t arity = 0;
    if (value->kind == EXPR_NAME && value->name.binding) {
        const Binding *binding = value->name.binding;
        arity = (binding->alias ? binding->alias : binding)->arity;
    } else if (check_is_builtin_name(value)) {
        arity = builtin_arity(value->builtin.id);
    } else if (value->kind == EXPR_APPLY) {
        arity = generic_arity(value->run.first);
        LIST_EACH (link, value->run.links)
            arity = arity && is_inert(link->operand) ? arity - 1 : 0;
    }
    for (; value->kind == EXPR_FN && arity < UINT8_MAX; value = value->fn.body)
        arity++;
    return arity;
}

bool generic_is_candidate(const Expr *value) {
    if (value->kind == EXPR_NAME && value->name.binding && value->name.binding->scheme)
        return true;
    if (value->kind != EXPR_TUPLE)
        return generic_arity(value) > 0;
    LIST_EACH (item, value->items)
        if (generic_arity(*item) > 0)
            return is_inert(value);
    return false;
}

// ---- Making a scheme

enum { PART_COUNT = 3 };

// A constraint's operands and result. One that it lacks is unit.
static Type *part_of(const Checker *checker, const Constraint *constraint, unsigned index) {
    Type *part = index < 2 ? constraint->operands[index] : constraint->result;
    return part ? type_resolve(part) : checker->unit;
}

// Whether it mentions a variable that only the level which has just ended can see.
static bool is_inner(Checker *checker, const Constraint *constraint) {
    for (unsigned i = 0; i < PART_COUNT; i++) {
        type_walk(checker, part_of(checker, constraint, i), checker->level + 1U, UINT32_MAX);
        LIST_EACH (part, checker->walked)
            if ((*part)->kind == TYPE_VARIABLE)
                return true;
    }
    return false;
}

// What makes two constraints say the same. Calls of one function leave many such.
typedef struct {
    Rule *rule;
    const void *expr, *name;
    const Type *parts[PART_COUNT];
} Meaning;

static bool same_meaning(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Meaning)) == 0;
}

static bool is_repeat(Checker *checker, Table *seen, const Constraint *constraint) {
    Meaning *meaning = ARENA_NEW(checker->arena, Meaning);
    *meaning = (Meaning){constraint->rule, constraint->expr, constraint->name, {0}};
    uint32_t hash =
        table_mix(table_mix(0, (uintptr_t)constraint->expr), (uintptr_t)constraint->name);
    for (unsigned i = 0; i < PART_COUNT; i++) {
        const Type *part = part_of(checker, constraint, i);
        meaning->parts[i] = part->kind == TYPE_FLOAT ? checker->real : part;
        hash = table_mix(hash, (uintptr_t)meaning->parts[i]);
    }
    if (table_find(seen, NULL, hash, same_meaning, meaning))
        return true;
    table_add(seen, checker->arena, hash, meaning);
    return false;
}

static void attach(Scheme *scheme, const Pattern *pattern) {
    LIST_EACH (item, pattern->items)
        attach(scheme, *item);
    if (pattern->kind != PATTERN_NAME)
        return;
    pattern->binding->scheme = scheme;
    scheme->first_id = scheme->id_count ? scheme->first_id : pattern->binding->id;
    scheme->id_count = pattern->binding->id >= scheme->first_id
                           ? pattern->binding->id - scheme->first_id + 1
                           : scheme->id_count;
}

static void generalize(Checker *checker, Scheme *scheme, Type *type) {
    TypeList parts = {0};
    LIST_RESERVE(checker->arena, &parts, 1 + PART_COUNT * scheme->constraints.count);
    LIST_PUSH(checker->arena, &parts, type);
    LIST_EACH (constraint, scheme->constraints)
        for (unsigned i = 0; i < PART_COUNT; i++)
            LIST_PUSH(checker->arena, &parts, part_of(checker, *constraint, i));
    scheme->whole = type_tuple(checker, parts.items, parts.count, NULL);
    type_generalize(checker, scheme->whole);
    LIST_EACH (part, checker->walked)
        if ((*part)->kind == TYPE_VARIABLE)
            LIST_PUSH(checker->arena, &scheme->variables, *part);
}

void generic_close(Checker *checker, Pattern *pattern, bool always) {
    ConstraintList waiting = wait_take_level(checker), inner = {0}, outer = {0};
    Table seen = {0};
    checker->scheme_count++;
    LIST_EACH (item, waiting) {
        Constraint *constraint = *item;
        if (!context_spend(checker->context, COST_COPY))
            return;
        if (!is_inner(checker, constraint)) {
            LIST_PUSH(checker->arena, &outer, constraint);
            continue;
        }
        // No use is needed to show that such a function is wrong.
        if (equation_needs_zeros(checker, constraint))
            default_apply(checker, constraint);
        constraint->wait = WAIT_NOTHING;
        constraint->seniority =
            constraint->seniority ? constraint->seniority : checker->scheme_count;
        if (!constraint->failed && !is_repeat(checker, &seen, constraint))
            LIST_PUSH(checker->arena, &inner, constraint);
    }
    LIST_EACH (constraint, outer)
        wait_resume(checker, *constraint);
    wait_propagate(checker, (Span){0});
    if (inner.count == 0 && !always)
        return;
    pattern->scheme = ARENA_NEW(checker->arena, Scheme);
    pattern->scheme->constraints = inner;
    attach(pattern->scheme, pattern);
    generalize(checker, pattern->scheme, pattern->type);
}

// ---- Using one

// What a type of the scheme that has just been instantiated is at this use.
static Type *here(Type *type) {
    type = type ? type_resolve(type) : NULL;
    return type && type->level == LEVEL_GENERIC ? type->copy : type;
}

Type *generic_use(Checker *checker, Expr *name, const Binding *binding) {
    Scheme *scheme = binding->scheme;
    Use *use = name->name.use = ARENA_NEW(checker->arena, Use);
    *use = (Use){.span = name->span,
                 .name = binding->name,
                 .arguments = ARENA_ARRAY(checker->arena, Type *, scheme->variables.count)};
    if (context_exhausted(checker->context) ||
        type_instantiate(checker, scheme->whole)->kind == TYPE_ERROR)
        return checker->error;
    for (uint32_t i = 0; i < scheme->variables.count; i++)
        use->arguments[i] = here(scheme->variables.items[i]);
    scheme->last_use = use;
    scheme->use_count++;
    Type *type = here(binding->type);
    LIST_EACH (original, scheme->constraints) {
        Constraint copy = **original;
        copy.operands[0] = here(copy.operands[0]);
        copy.operands[1] = here(copy.operands[1]);
        copy.result = here(copy.result);
        copy.use = use;
        wait_add(checker, &copy);
        if (context_exhausted(checker->context))
            return checker->error;
    }
    wait_propagate(checker, (Span){0});
    return type;
}
