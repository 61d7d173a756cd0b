// What a constraint's types become when its level ends and nothing has settled them.
#include "compiler/types/rules.h"

enum { ORDER_BITS = 32, WAIT_BITS = 4, SENIORITY_BITS = 26 };

// From first to last.
typedef enum { STAGE_FORM, STAGE_TYPE, STAGE_LAST_RESORT, STAGE_NO_DEFAULT } Stage;

static Stage stage_of(const Constraint *constraint) {
    if (constraint->wait < WAIT_RANK)
        return STAGE_FORM;
    if (constraint->wait >= WAIT_SIZE)
        return STAGE_NO_DEFAULT;
    // A generic function's default of an int or a float cannot stand for its caller's tensor.
    bool is_overruled = constraint->wait != WAIT_RANK && type_resolve(constraint->open)->least_rank;
    return is_overruled ? STAGE_LAST_RESORT : STAGE_TYPE;
}

// Within STAGE_TYPE, the defaults of a generic function come before those of the code that uses it.
uint64_t default_key(const Constraint *constraint) {
    const uint64_t youngest = (1U << SENIORITY_BITS) - 1;
    Stage stage = stage_of(constraint);
    uint64_t seniority =
        stage == STAGE_TYPE && constraint->seniority ? constraint->seniority & youngest : youngest;
    uint64_t key = ((uint64_t)stage << SENIORITY_BITS | seniority) << WAIT_BITS | constraint->wait;
    return key << ORDER_BITS | constraint->order;
}

bool default_is_real(Type *type) {
    type = type_resolve(type);
    if (type->kind != TYPE_VARIABLE)
        return type->kind == TYPE_FLOAT;
    const Constraint *copy = wait_find_copy(type);
    return (type->marks & TYPE_MARK_REAL) ||
           (copy && copy->wait == WAIT_FLOAT && type_resolve(copy->open) == type);
}

static Type *default_type(Checker *checker, const Constraint *constraint) {
    const Type *open = type_resolve(constraint->open);
    bool is_real = constraint->wait != WAIT_NUMBER || (open->marks & TYPE_MARK_REAL);
    uint32_t rank = constraint->wait == WAIT_RANK && constraint->open_rank > open->least_rank
                        ? constraint->open_rank
                        : open->least_rank;
    Type *type =
        rank ? type_of_rank(checker, rank) : type_new(checker, is_real ? TYPE_FLOAT : TYPE_INT);
    // A span of its own tells this default from another of the same operation.
    Span *origin = ARENA_NEW(checker->arena, Span);
    *origin = constraint->span;
    type->defaulted = origin;
    return type;
}

static void report_unknown_size(Checker *checker, Constraint *constraint) {
    if (constraint->rule == rule_equation) {
        checker->mismatch = (Mismatch){MISMATCH_SIZE, rule_operand(constraint, 0),
                                       rule_operand(constraint, 1), NULL};
        REPORT_HINT(checker, rule_mismatch(checker, constraint),
                    "two sizes must be equal whatever their variables are");
        return;
    }
    Diagnostic *error =
        rule_fail(checker, constraint, "unknown-size",
                  "%s needs a size that is not known when compiling", constraint->name);
    REPORT_HINT(
        checker, error,
        "a size can be divided only where it is a number or a multiple, as in `v: tensor<float>[2 * 'n]`");
}

static void report_unknown_tuple(Checker *checker, Constraint *constraint) {
    Text label = constraint->expr->item.label->name;
    Diagnostic *error =
        rule_fail(checker, constraint, "unknown-tuple",
                  "Nothing says which tuple `.%.*s` is taken from", TEXT_ARG(label));
    REPORT_HINT(checker, error,
                "annotate it with all its items, as in `p: (%.*s: float, rest: tensor<float>['n])`",
                TEXT_ARG(label));
    unify(checker, constraint->open, checker->error);
}

void default_apply(Checker *checker, Constraint *constraint) {
    switch (constraint->wait) {
    case WAIT_NOTHING:
    case WAIT_ANYTHING: constraint->wait = WAIT_NOTHING; break;
    case WAIT_TENSOR: unify_least_rank(checker, constraint->open, 1); break;
    case WAIT_ITEM: report_unknown_tuple(checker, constraint); break;
    case WAIT_SIZE: report_unknown_size(checker, constraint); break;
    case WAIT_OPERANDS:
        if (rule_agree(checker, constraint, constraint->operands[0], constraint->result))
            rule_agree(checker, constraint, constraint->operands[1], constraint->result);
        break;
    case WAIT_ELEMENT:
    case WAIT_RANK:
    case WAIT_FLOAT:
    case WAIT_NUMBER:
        rule_agree(checker, constraint, constraint->open, default_type(checker, constraint));
        break;
    }
}
