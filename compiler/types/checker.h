// What the checker's files share.
//
// Inference is Hindley-Milner with levels. An operation that serves several types is a Constraint:
// its rule runs at once, and again whenever more is known of its operands, until it is settled or
// its level ends and it takes a default. What fails to check gets the error type, which agrees
// with everything, so each mistake is reported once.
//
// Types are graphs of any depth, so no walk over one recurses, but for the export to a Signature.
#pragma once

#include "compiler/context.h"
#include "compiler/types/builtin.h"
#include "compiler/types/type.h"

enum {
    LEVEL_GENERIC = UINT16_MAX,
    // One for each `let` value that the parser allows, and for the program around them.
    LEVEL_COUNT = CONTEXT_MAX_NESTING + 4,
};

// In steps of the context's budget.
enum { COST_VISIT = 3, COST_EXPR = 4, COST_RULE = 8, COST_COPY = 16 };

typedef struct Checker Checker;
typedef struct Constraint Constraint;

// What a constraint waits for, in the order that defaults are applied.
typedef enum {
    WAIT_NOTHING,
    WAIT_RANK,     // a tensor's rank
    WAIT_FLOAT,    // a float, unless it turns out to be a tensor
    WAIT_OPERANDS, // two unknown operands of a tensor, which both become that tensor
    WAIT_NUMBER,   // an int, unless it is known not to be
    WAIT_SIZE,     // a dimension, which has no default
} Wait;

// Applies what is known so far. It may run many times, and must then come to the same types.
typedef Wait Rule(Checker *checker, Constraint *constraint);

struct Constraint {
    Rule *rule;
    const char *name; // of the operator or builtin
    const Expr *expr; // the builtin or subscript; NULL for an operator
    Span span;
    Type *operands[2]; // the second may be NULL
    Span spans[2];
    Type *result; // NULL until a rule gives or asks for it

    Type *open;        // the variable that it waits for
    uint8_t open_rank; // the default, for WAIT_RANK
    bool failed;

    // The rest is wait.c's own.
    bool queued, ranked;
    uint8_t watched; // for each operand and the result, a bit for it and a bit for its dimensions
    uint16_t level;
    Wait wait;
    uint32_t order;
    Constraint *next_in_level, *next_in_queue;
};

typedef struct {
    uint64_t key;
    Constraint *constraint;
} Ranked;

typedef struct {
    Type *type;
    uint32_t next_item;
} WalkFrame;

typedef struct {
    Type *a, *b;
    bool items_agree;
} TypePair;

typedef enum {
    MISMATCH_TYPE,
    MISMATCH_RANK,
    MISMATCH_SIZE,
    MISMATCH_CYCLE,
    MISMATCH_EQUALITY
} MismatchKind;

// The innermost parts at which two types differ.
typedef struct {
    MismatchKind kind;
    Type *a, *b;
} Mismatch;

struct Checker {
    Context *context;
    Arena *arena;
    SyntaxTree *tree;
    Text source;
    bool silent; // the syntax was wrong, or the list of errors is full

    Type *unit, *boolean, *integer, *real, *string, *error;
    uint16_t level;
    uint32_t births, visits;

    LIST(WalkFrame) frames;
    LIST(Type *) walked;
    LIST(TypePair) pairs;
    ExprList heads;    // of the chains being checked
    Mismatch mismatch; // why the last unification failed

    Constraint *waiting[LEVEL_COUNT];
    Constraint *queue, *queue_end; // those that have news
    LIST(Ranked) heap;             // those of the level that is ending
    uint32_t constraint_count;
    Span cause; // what brought the news, if it was not a default

    // The variables that have been named, in the text of one error or binding.
    struct {
        uint32_t visit;
        int64_t types, sizes;
    } names;
    Buffer text;
};

// ---- type.c: making types, and walks over them

void type_init(Checker *checker);
Type *type_new(Checker *checker, TypeKind kind);
Type *type_variable(Checker *checker);
Type *type_size(Checker *checker, int64_t size);
// Copies the items. A tensor without dimensions is a float, and a tuple of one item is that item.
Type *type_compound(Checker *checker, TypeKind kind, Type *const *items, uint32_t count);
Type *type_function(Checker *checker, Type *parameter, Type *result);
Type *type_pair(Checker *checker, Type *first, Type *second);
// A tensor whose dimensions are new variables.
Type *type_of_rank(Checker *checker, uint32_t rank);
// Lists in `walked`, once each and items first, the parts that may hold a variable of at least
// this level or at least this birth. False, with nothing listed, if the context is exhausted.
bool type_walk(Checker *checker, Type *root, uint32_t level, uint32_t birth);
// Sets a compound type's level and birth from its items.
void type_tighten(Type *type);
// Makes generic the variables that are deeper than the current level.
void type_generalize(Checker *checker, Type *type);
Type *type_instantiate(Checker *checker, Type *scheme);

static inline Type *type_item(const Type *type, uint32_t index) {
    return type_resolve(type->items[index]);
}

static inline bool type_is(Type *type, TypeKind kind) {
    return type_resolve(type)->kind == kind;
}

// ---- unify.c. These only queue the constraints that they bring news for.

// False, with `mismatch` set, if the types differ.
bool unify(Checker *checker, Type *a, Type *b);
// These tell a variable more about itself, and leave any other type alone.
void unify_mark(Checker *checker, Type *type, uint8_t marks);
void unify_least_rank(Checker *checker, Type *type, uint32_t rank);
void unify_level(Checker *checker, Type *type, uint16_t level);

// ---- wait.c

// Runs a new constraint's rule, keeps a copy if it has to wait, and returns its result.
Type *wait_constrain(Checker *checker, Constraint *constraint);
// Adds a constraint from inside a rule. It runs later.
void wait_spawn(Checker *checker, const Constraint *constraint);
void wait_wake(Checker *checker, const Type *variable);
// Hands one variable's watchers to another.
void wait_merge(Type *from, Type *into);
// Runs the constraints that have news from the code at `cause`.
void wait_propagate(Checker *checker, Span cause);
// Applies the defaults of the current level, and leaves it.
void wait_end_level(Checker *checker);

// ---- rule.c: what rules are made of. Those that report an error set `failed`.

Type *rule_operand(const Constraint *constraint, int index);
Type *rule_result(Checker *checker, Constraint *constraint);
bool rule_agree(Checker *checker, Constraint *constraint, Type *a, Type *b);
bool rule_give(Checker *checker, Constraint *constraint, Type *result);
// Reports `mismatch`, or an error of the rule's own, with the operands' types.
Diagnostic *rule_mismatch(Checker *checker, Constraint *constraint);
Diagnostic *rule_fail(Checker *checker, Constraint *constraint, const char *code,
                      const char *format, ...) PRINTF_LIKE(4, 5);
Wait rule_wait(Constraint *constraint, Wait wait, Type *open);
// Waits for a variable that must become a tensor of at least this rank.
Wait rule_wait_for_tensor(Checker *checker, Constraint *constraint, Type *open, uint32_t least);
Wait rule_needs_tensor(Checker *checker, Constraint *constraint, Type *found);
// A tensor made from the operands, which remembers a default that they came from.
Type *rule_tensor(Checker *checker, const Constraint *constraint, Type *const *dimensions,
                  uint32_t rank);
// For a tensor that has `dropped` more axes than `part`, passes on what is known of either's
// rank. False if the tensor is still a variable, or on an error.
bool rule_relate_ranks(Checker *checker, Constraint *constraint, Type *tensor, Type *part,
                       uint32_t dropped, uint32_t least);

// ---- numbers.c, tensors.c and subscript.c: the rules

Rule rule_arithmetic, rule_number, rule_ordered, rule_real, rule_differentiable;
Rule rule_any_tensor, rule_dot, rule_transpose, rule_vectors, rule_concat, rule_reshape;
Rule rule_reduce_axis, rule_size, rule_broadcast, rule_stack;

// ---- size.c: the ints that the compiler can follow, in checked expressions

bool size_constant(Checker *checker, const Expr *expr, int64_t *value);
// A TYPE_SIZE or a dimension variable. NULL if the expression is not a size.
Type *size_of(Checker *checker, const Expr *expr);
// Checks an expression that must be a size, and returns its dimension or the error type.
Type *size_check(Checker *checker, Expr *expr);
// Checks a shape, adds its sizes to `operands`, and returns a tensor of that shape.
Type *size_check_shape(Checker *checker, Expr *shape, Builtin user, ExprList *operands);
// Whether it is the `'n` that stands for a size that `reshape` works out.
bool size_is_unknown(const Expr *expr);
// False unless every dimension is known, and their product fits.
bool size_count(Type *tensor, int64_t *count);

// ---- infer.c, pattern.c, apply.c, call.c, literal.c and subscript.c: expressions

// Gives the expression its type, unless it has one.
Type *check_expr(Checker *checker, Expr *expr);
// The same, where the type is known beforehand. Returns the error if it has another.
Diagnostic *check_against(Checker *checker, Expr *expr, Type *expected);
// Unifies, or reports the mismatch at `span` and returns the error.
Diagnostic *check_agree(Checker *checker, Span span, Type *a, Type *b);
void check_program(Checker *checker);

Type *check_annotation(Checker *checker, Annotation *annotation);
Type *check_pattern(Checker *checker, Pattern *pattern);
// The `let` or `letrec` up to its body.
void check_definition(Checker *checker, Expr *let);
Type *check_apply(Checker *checker, Expr *run);
// A builtin whose operands are as they were written.
Type *check_call(Checker *checker, Expr *call);
// Turns a builtin's bare name into a function that calls it, or into an EXPR_ERROR.
void check_builtin_value(Checker *checker, Expr *name);
Type *check_literal(Checker *checker, Expr *literal);
Type *check_subscript(Checker *checker, Expr *expr);

static inline bool check_is_builtin_name(const Expr *expr) {
    return expr->kind == EXPR_BUILTIN && !expr->type && expr->builtin.operands.count == 0;
}

// ---- report.c and spelling.c. An error is NULL when the checker is silent.

Diagnostic *report(Checker *checker, const char *code, Span span, const char *format, ...)
    PRINTF_LIKE(4, 5);
Diagnostic *report_with(Checker *checker, const char *code, Span span, const char *format,
                        va_list arguments) PRINTF_LIKE(4, 0);
#define REPORT_NOTE(checker, ...) diagnostic_note((checker)->context->diagnostics, __VA_ARGS__)
#define REPORT_HINT(checker, ...) diagnostic_hint((checker)->context->diagnostics, __VA_ARGS__)
uint32_t report_count(const Checker *checker);
// The error that was reported since there were `count`, if there has been just one.
Diagnostic *report_only_since(Checker *checker, uint32_t count);
// A type as text for a message.
const char *report_type(Checker *checker, Type *type);
// The checker's `mismatch`, without notes.
Diagnostic *report_mismatch(Checker *checker, Span span);
// Whether the `mismatch` is between an int and a float.
bool report_mixes_numbers(const Checker *checker);
// Adds the likely cause of the mismatch: a default, an int for a float, or a missing argument.
// `spans` are the one or two expressions that may be at fault.
void report_cause(Checker *checker, Diagnostic *error, const Span *spans, size_t count);
// If a default made the type, says where, and that `wanted` (which may be NULL) would mend it.
bool report_default(Checker *checker, Diagnostic *error, Type *type, Type *wanted);
void report_usage(Checker *checker, Diagnostic *error, Builtin builtin);
void report_unbound(Checker *checker, const Expr *expr);

// ---- export.c: types outside the checker

enum { EXPORT_MAX_SHOWN = 200 };

// The next variables to be named are 'a and 'n again.
void export_forget_names(Checker *checker);
// With `…` for what did not check, or lies beyond `nodes`, which is at most EXPORT_MAX_SHOWN.
const char *export_text(Checker *checker, Type *type, uint32_t nodes);
// NULL if a part did not check, or if the type is too large for a Signature.
const Signature *export_signature(Checker *checker, Type *type);
// The scheme that a signature stands for.
Type *export_read(Checker *checker, const Signature *signature);
