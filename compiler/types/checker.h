// What the checker's files share.
//
// Inference is Hindley-Milner with levels. An operation that serves several types is a Constraint:
// its rule runs at once, and again whenever more is known of its operands, until it is settled or
// its level ends and it takes a default (wait.c). A function that `let` binds keeps its unsettled
// constraints instead, and each use gets copies of them (generic.c). What fails to check gets the
// error type, which agrees with everything, so each mistake is reported once.
//
// Types are graphs of any depth, so no walk over one recurses, but for the export to a Signature.
#pragma once

#include "base/table.h"
#include "compiler/context.h"
#include "compiler/types/builtin.h"
#include "compiler/types/type.h"

enum {
    RANK_MATRIX = 2,
    LEVEL_GENERIC = UINT16_MAX,
    // One for each `let` value that the parser allows, and for the program around them.
    LEVEL_COUNT = CONTEXT_MAX_NESTING + 6,
};

// In steps of the context's budget.
enum { COST_VISIT = 3, COST_EXPR = 4, COST_RULE = 8, COST_COPY = 16 };

typedef struct Checker Checker;
typedef struct Constraint Constraint;

// What a constraint waits for, in the order that defaults are applied.
typedef enum {
    WAIT_NOTHING,
    WAIT_ELEMENT,  // what is to be stacked, which becomes a float
    WAIT_TENSOR,   // any floats, which become a tensor of a rank that is left to WAIT_RANK
    WAIT_ITEM,     // a tuple with names, which has no default
    WAIT_RANK,     // a tensor's rank
    WAIT_FLOAT,    // a float, unless it turns out to be a tensor
    WAIT_OPERANDS, // two unknown operands of a tensor or a tuple, which both take its type
    WAIT_NUMBER,   // an int, unless it is known not to be
    WAIT_SIZE,     // a dimension, which has no default
    WAIT_ANYTHING, // a type that may also stay unknown
} Wait;

// Applies what is known so far. It may run many times, and must then come to the same types.
typedef Wait Rule(Checker *checker, Constraint *constraint);

struct Constraint {
    Rule *rule;
    const char *name; // of the operator or builtin
    const Expr *expr; // the builtin, literal, subscript or item; NULL for an operator
    Span span;
    Type *operands[2]; // the second may be NULL
    Span spans[2];
    Type *result; // NULL until a rule gives or asks for it

    Type *open;        // the variable that it waits for; NULL for WAIT_SIZE
    uint8_t open_rank; // the default, for WAIT_RANK
    bool failed;
    bool is_outlined; // for tuples.c

    // These are set in a copy of a generic function's constraint.
    Use *use;           // which gets the blame if it fails
    uint32_t seniority; // from 1, in the order that the functions were defined

    // The rest is wait.c's own.
    bool queued, ranked;
    uint8_t watched; // for each operand and the result, a bit for it and a bit for its dimensions
    uint16_t level;
    uint16_t floor; // the level of the innermost generic function around it, or 0
    Wait wait;
    uint32_t order;
    uint64_t key; // its place in the order of defaults, while it is `ranked`
    Constraint *next_in_level, *next_in_queue;
};

typedef LIST(Constraint *) ConstraintList;
typedef LIST(Type *) TypeList;

// One copy of a generic function, made for the values that some uses give its variables.
typedef struct {
    Type **arguments;
    Binding *bindings; // for the names of its pattern, by their ids from the scheme's `first_id`
} SchemeCopy;

// What a generic `let` leaves for its uses to settle.
struct Scheme {
    ConstraintList constraints;  // none of them is waiting any more
    Type *whole;                 // a tuple of the pattern's type and every type in `constraints`
    TypeList variables;          // the generic ones of `whole`
    uint32_t first_id, id_count; // a range that covers the pattern's bindings
    bool takes_work;             // evaluating its value does more than make a function
    const Use *last_use;
    uint32_t use_count;
    LIST(SchemeCopy) copies;
};

// A place that names a generic binding.
struct Use {
    Span span;
    Text name;
    Type **arguments; // what each of the scheme's variables is here
    bool failed;
};

// A type whose dimensions must not turn out to be negative.
typedef struct {
    Span span;
    Type *type;
} Length;

// Size variables of one name, in two parameters of one curried function.
typedef struct {
    const Annotation *first, *second;
} Namesakes;

// A variable that is about to be shown, and where its name goes.
typedef struct {
    Type *variable;
    bool is_size;
    Signature *node; // valid only until names_give returns
} Mention;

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
    const Type *variable; // that could not take one of them, or NULL
} Mismatch;

struct Checker {
    Context *context;
    Arena *arena;
    SyntaxTree *tree;
    Compilation *compilation;
    bool silent; // the syntax was wrong, or the list of errors is full
    // In a plain check, which front.c describes, an operation that could wait to see a stack, a
    // tuple or a size variable assumes floats and numbers at once. Its first error ends it.
    bool is_plain, plain_failed;
    bool needs_expansion; // the tree has a form that lowering does not know

    Type *unit, *boolean, *integer, *real, *string, *error;
    Type *zero;    // the TYPE_SIZE
    Type *unnamed; // the TYPE_LABELS of a tuple without names
    uint16_t level;
    uint16_t floor; // as in a Constraint
    uint32_t births, visits;

    LIST(WalkFrame) frames;
    TypeList walked, met;
    LIST(TypePair) pairs;
    ExprList heads;    // of the chains being checked
    Mismatch mismatch; // why the last unification failed

    Constraint *waiting[LEVEL_COUNT];
    Constraint *queue, *queue_end; // those that have news
    LIST(Ranked) heap;             // those of the level that is ending
    uint32_t constraint_count;
    Span cause; // what brought the news, if it was not a default

    Span site; // the code whose types are being unified
    Use *use;  // of the constraint that is running, or NULL

    int64_t formula_stop; // the context's `work` at which polynomial_of gives up
    uint32_t scheme_count, failed_uses;
    bool has_measures; // some type is `size`
    ExprList items;    // each `p.w` of the source, if names are to be listed
    LIST(Length) lengths;
    LIST(Namesakes) namesakes;

    struct { // names.c's own
        Table table;
        uint32_t epoch, position, spare[2];
        LIST(Mention) mentions;
    } names;
    Buffer text;
};

// ---- type.c: making types, and walks over them

void type_init(Checker *checker);
Type *type_new(Checker *checker, TypeKind kind);
Type *type_variable(Checker *checker);
// An int from which a later error can lead back to this literal.
Type *type_of_literal(Checker *checker, const Expr *literal);
Type *type_size(Checker *checker, int64_t size);
// Copies the items. A tensor without dimensions is a float, and a tuple of one item is that item.
Type *type_compound(Checker *checker, TypeKind kind, Type *const *items, uint32_t count);
// `naming` is a TYPE_LABELS or a variable, or NULL for no names.
Type *type_tuple(Checker *checker, Type *const *items, uint32_t count, Type *naming);
// NULL if `labels` is.
Type *type_labels(Checker *checker, const Label *labels, uint32_t count);
// A tuple's TYPE_LABELS, or the variable that stands for them.
Type *type_naming(const Checker *checker, const Type *tuple);
// A new type like `model`, whose parts the caller then replaces before it calls type_tighten.
Type *type_duplicate(Checker *checker, const Type *model);
// A variable for something that is made of floats.
Type *type_real_variable(Checker *checker);
Type *type_function(Checker *checker, Type *parameter, Type *result);
Type *type_pair(Checker *checker, Type *first, Type *second);
// A tensor whose dimensions are new variables.
Type *type_of_rank(Checker *checker, uint32_t rank);
// Lists in `walked`, once each and items first, the parts that may hold a variable of at least
// this level or at least this birth. False, with nothing listed, if the context is exhausted.
bool type_walk(Checker *checker, Type *root, uint32_t level, uint32_t birth);
// The same, but it leaves out what has been listed since `visits` last changed.
bool type_walk_on(Checker *checker, Type *root, uint32_t level, uint32_t birth);
// Sets a compound type's level and birth from its items.
void type_tighten(Type *type);
// Makes generic the variables that are deeper than the current level.
void type_generalize(Checker *checker, Type *type);
// Leaves the copy of each generic part in that part's `copy`.
Type *type_instantiate(Checker *checker, Type *generic);

static inline Type *type_item(const Type *type, uint32_t index) {
    return type_resolve(type->items[index]);
}

// Resolves a type, and a generalised variable to its `instance` if it has one.
static inline Type *type_as_used(Type *type) {
    type = type_resolve(type);
    while (type->kind == TYPE_VARIABLE && type->level == LEVEL_GENERIC && type->instance)
        type = type_resolve(type->instance);
    return type;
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
// Makes two types equal, where one is a variable. False, with `mismatch` set, if it cannot be.
bool unify_bind(Checker *checker, Type *a, Type *b);

// Makes the names of two tuples of one length equal, and leaves their items alone.
bool unify_naming(Checker *checker, Type *a, Type *b);

// ---- equation.c

// Makes two dimensions equal, where one is a formula. If that must wait, it adds a constraint.
bool equation_solve(Checker *checker, Type *a, Type *b);
Rule rule_equation;
// Whether a constraint is a waiting equation that only empty axes can satisfy, as `2 * 'n = 'n` is.
bool equation_needs_zeros(Checker *checker, const Constraint *constraint);

// ---- wait.c

// Runs a new constraint's rule, keeps a copy if it has to wait, and returns its result.
Type *wait_constrain(Checker *checker, Constraint *constraint);
// Adds a constraint that is to run at the next propagation.
void wait_add(Checker *checker, const Constraint *constraint);
// Adds one for a part of the types that `parent` is about. `b` and `result` may be NULL.
void wait_spawn(Checker *checker, const Constraint *parent, Rule *rule, Type *a, Type *b,
                Type *result);
void wait_wake(Checker *checker, const Type *variable);
// Hands one variable's watchers to another.
void wait_merge(Type *from, Type *into);
// Runs the constraints that have news from the code at `cause`.
void wait_propagate(Checker *checker, Span cause);
// A constraint that is waiting for this variable on behalf of a generic function, or NULL.
const Constraint *wait_find_copy(const Type *variable);
// Applies the defaults of the current level, and leaves it.
void wait_end_level(Checker *checker);
// Leaves the current level, and returns what was waiting in it, in the order that it was added.
ConstraintList wait_take_level(Checker *checker);
// Makes one of those wait in the current level.
void wait_resume(Checker *checker, Constraint *constraint);

// ---- default.c

// Gives the type that a constraint waits for its default, or reports that there is none.
void default_apply(Checker *checker, Constraint *constraint);
// Constraints take their defaults in rising order of this.
uint64_t default_key(const Constraint *constraint);
// Whether a type is a float, or is sure to be made of floats if nothing else settles it.
bool default_is_real(Type *type);

// ---- generic.c

// How many arguments an unchecked expression takes before it does any work; 0 if it does some.
uint32_t generic_arity(const Expr *value);
// Whether it is such a function, or a tuple that holds one and takes no work to make.
bool generic_is_candidate(const Expr *value);
// Ends the level of a candidate's value. It gives the pattern a scheme if `always`, or if there
// is anything to put in one.
void generic_close(Checker *checker, Pattern *pattern, bool always);
// The type of a name whose binding has a scheme.
Type *generic_use(Checker *checker, Expr *name, const Binding *binding);

// ---- size.c: the ints that the compiler can follow, in checked expressions

// Whether the expression's value is a number that is already known.
bool size_constant(Checker *checker, const Expr *expr, int64_t *value);
// The dimension that it equals. NULL if the expression is not a size.
Type *size_of(Checker *checker, const Expr *expr);
// The dimension that `end - start` equals, if there is one, although neither need be a size.
Type *size_between(Checker *checker, const Expr *start, const Expr *end);
// Gives a binding the size of its value, if that is one.
void size_bind(Checker *checker, Binding *binding, const Expr *value);
// Makes sure that a dimension comes out as a polynomial, and not below 0. Returns it, or an error.
Type *size_require(Checker *checker, Span span, Type *dimension);
// Reports the first of `lengths` that came out negative.
void size_check_lengths(Checker *checker);
// Adds a note that says why an expression is not a size.
void size_explain(Checker *checker, Diagnostic *error, const Expr *expr);
// Checks an expression that must be a size, and returns its dimension or the error type.
Type *size_check(Checker *checker, Expr *expr);
// Checks a shape, adds its sizes to `operands`, and returns a tensor of that shape.
Type *size_check_shape(Checker *checker, Expr *shape, Builtin user, ExprList *operands);
// Whether it is the `'n` that stands for a size that `reshape` works out.
bool size_is_unknown(const Expr *expr);
// False unless every dimension is known, and their product fits.
bool size_count(Checker *checker, Type *tensor, int64_t *count);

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
// The `let` or `letrec` up to its body. One in the prelude is compiled only if it is used.
void check_definition(Checker *checker, Expr *let, bool is_prelude);
Type *check_apply(Checker *checker, Expr *run);
// A builtin whose operands are as they were written.
Type *check_call(Checker *checker, Expr *call);
// Turns a builtin's bare name into a function that calls it, or into an EXPR_ERROR.
void check_builtin_value(Checker *checker, Expr *name);
Type *check_literal(Checker *checker, Expr *literal);
// If a literal's rows are literals of floats, it makes one list of those. Their types must be
// known.
void check_flatten_literal(Checker *checker, Expr *literal);
// `build`, `map`, `fold` and `scan`; and `grad` and its kin. These are in functional.c.
Type *check_loop(Checker *checker, Expr *call);
Type *check_derivative(Checker *checker, Expr *call);
// For those: checks one operand, and puts a shape's sizes in its place among the operands.
void check_operand(Checker *checker, const Expr *call, Expr *operand, Type *expected);
Type *check_shape_operand(Checker *checker, Expr *call, uint32_t index);
// Checks the result of the program against the option `expect_type`, and ends its level.
void check_expected_type(Checker *checker, const Expr *result);
Type *check_subscript(Checker *checker, Expr *expr);

static inline bool check_is_builtin_name(const Expr *expr) {
    return expr->kind == EXPR_BUILTIN && !expr->type && expr->builtin.operands.count == 0;
}

// ---- warn.c

typedef struct WrittenSizes WrittenSizes;

// Lists the size variables of a checked pattern that are still free. NULL if there are none.
const WrittenSizes *warn_list_free(Checker *checker, const Pattern *pattern);
// Warns of those that have since been forced to a number, or to one another.
void warn_narrowed(Checker *checker, const WrittenSizes *sizes);
// The same for a function's parameter. It also notes those that a later parameter writes again.
void warn_after_function(Checker *checker, const Expr *fn, const WrittenSizes *sizes);
// Warns of those that nothing has tied.
void warn_not_shared(Checker *checker);

// ---- report.c and spelling.c. An error is NULL when the checker is silent.

Diagnostic *report(Checker *checker, const char *code, Span span, const char *format, ...)
    PRINTF_LIKE(4, 5);
Diagnostic *report_with(Checker *checker, const char *code, Span span, const char *format,
                        va_list arguments) PRINTF_LIKE(4, 0);
#define REPORT_NOTE(checker, ...) diagnostic_note((checker)->context->diagnostics, __VA_ARGS__)
#define REPORT_HINT(checker, ...) diagnostic_hint((checker)->context->diagnostics, __VA_ARGS__)
Text report_text(const Checker *checker, Span span);
uint32_t report_count(const Checker *checker);
// The error that was reported since there were `count`, if there has been just one.
Diagnostic *report_only_since(Checker *checker, uint32_t count);
// A type, or a dimension, as text for a message.
const char *report_type(Checker *checker, Type *type);
const char *report_size(Checker *checker, Type *dimension);
// Marks a type that does not fit where it is used. True if it has been marked before, and comes
// from one place in the source, so that another error would have the same cause.
bool report_blames_again(Type *type);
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
