#include "uir/simplify/patterns.h"

#include <assert.h>

typedef struct Pattern Pattern;
struct Pattern {
    char variable; // or 0
    Uop op;        // UOP_CONST for a literal
    Scalar scalar; // a literal; or only the dtype, of a cast
    uint32_t swap; // for a commutative op, its bit in a choice of operand orders
    const Pattern *operands[UOP_MAX_ARITY];
};

typedef struct Rule Rule;
struct Rule {
    const Pattern *pattern, *replacement;
    bool (*guard)(const Match *);
    uint32_t orders;
    Rule *next;
};

typedef struct {
    Arena *arena;
    const char *rest;
    uint32_t orders;
} RuleReader;

// Arities are known, so parentheses are only for the eye.
static Text read_word(RuleReader *reader) {
    const char *start = reader->rest + strspn(reader->rest, " ()");
    reader->rest = start + strcspn(start, " ()");
    return (Text){start, (size_t)(reader->rest - start)};
}

static void name_op(Pattern *pattern, Text word) {
    for (int op = 0; op < UOP_COUNT; op++)
        if (text_equal(word, text_of(uir_ops[op].name)))
            pattern->op = op;
    for (Dtype dtype = DTYPE_BOOL; dtype < DTYPE_COUNT; dtype++)
        if (text_equal(word, text_of(uir_dtype_names[dtype])))
            *pattern = (Pattern){.op = UOP_CAST, .scalar.dtype = dtype};
    assert(pattern->op != UOP_CONST && "a rule names an unknown op");
}

static const Pattern *read_pattern(RuleReader *reader) {
    Pattern *pattern = ARENA_NEW(reader->arena, Pattern);
    Text word = read_word(reader);
    if (uir_read_literal(reader->arena, word, &pattern->scalar))
        return pattern;
    if (word.size == 1) {
        pattern->variable = word.data[0];
        return pattern;
    }
    name_op(pattern, word);
    if (uir_ops[pattern->op].commutative) {
        pattern->swap = reader->orders;
        reader->orders *= 2;
    }
    for (int i = 0; i < uir_ops[pattern->op].arity; i++)
        pattern->operands[i] = read_pattern(reader);
    return pattern;
}

static void load(Arena *arena, const RuleText *texts, Rule **by_root) {
    for (; texts->text && !arena->exhausted; texts++) {
        RuleReader reader = {arena, texts->text, 1};
        Rule *rule = ARENA_NEW(arena, Rule);
        rule->guard = texts->guard;
        rule->pattern = read_pattern(&reader);
        rule->orders = reader.orders;
        read_word(&reader); // the arrow
        rule->replacement = read_pattern(&reader);
        Rule **last = &by_root[rule->pattern->op];
        while (*last)
            last = &(*last)->next;
        *last = rule;
    }
}

void uir_load_patterns(Simplifier *s) {
    load(s->arena, uir_reduction_rules, s->reductions);
    load(s->arena, uir_alternative_rules, s->alternatives);
}

static bool accepts(char variable, const Node *node) {
    return variable >= 'x'   ? is_i32(node)
           : variable >= 'p' ? node->type.dtype == DTYPE_BOOL
           : variable >= 'k' ? is_constant(node)
           : variable >= 'f' ? node->type.dtype == DTYPE_F32
                             : true;
}

static bool matches(const Pattern *pattern, Node *node, uint32_t order, Match *match) {
    if (pattern->variable) {
        Node **slot = &match->nodes[pattern->variable - 'a'];
        if (*slot)
            return *slot == node;
        *slot = node;
        return accepts(pattern->variable, node);
    }
    if (node->op != pattern->op || node->arg != pattern->scalar.bits ||
        (pattern->scalar.dtype && node->type.dtype != pattern->scalar.dtype))
        return false;
    bool swapped = order & pattern->swap;
    for (uint32_t i = 0; i < node->count; i++)
        if (!matches(pattern->operands[i], node->sources[i ^ swapped], order, match))
            return false;
    return true;
}

static Node *instantiate(Simplifier *s, const Pattern *pattern, const Match *match) {
    if (pattern->variable)
        return bound(match, pattern->variable);
    if (pattern->op == UOP_CONST)
        return uir_constant(s, pattern->scalar.dtype, pattern->scalar.bits);
    Node *operands[UOP_MAX_ARITY] = {0};
    for (int i = 0; i < uir_ops[pattern->op].arity; i++)
        operands[i] = instantiate(s, pattern->operands[i], match);
    if (pattern->op == UOP_WHERE)
        return uir_where(s, operands[0], operands[1], operands[2]);
    if (uir_ops[pattern->op].arity == 2)
        return uir_binary(s, pattern->op, operands[0], operands[1]);
    return uir_build(s, pattern->op, pattern->op == UOP_CAST ? pattern->scalar.dtype : DTYPE_F32,
                     operands);
}

// A quick test that turns most rules away: each op below the root must be among the sources.
static bool is_plausible(const Rule *rule, const Node *node) {
    uint32_t present = 0, needed = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        const Pattern *operand = rule->pattern->operands[i];
        present |= 1u << node->sources[i]->op;
        needed |= operand->variable ? 0 : 1u << operand->op;
    }
    return !(needed & ~present);
}

static Node *apply(Simplifier *s, const Rule *rule, Node *node, uint32_t order) {
    Match match = {0};
    s->steps_left--;
    bool applies =
        matches(rule->pattern, node, order, &match) && (!rule->guard || rule->guard(&match));
    return applies ? instantiate(s, rule->replacement, &match) : NULL;
}

Node *uir_reduce_by_pattern(Simplifier *s, Node *node) {
    for (const Rule *rule = s->reductions[node->op]; rule; rule = rule->next)
        for (uint32_t order = 0; order < rule->orders && is_plausible(rule, node); order++) {
            Node *reduced = apply(s, rule, node, order);
            if (reduced)
                return reduced;
        }
    return NULL;
}

void uir_propose_patterns(Simplifier *s, Node *node) {
    for (const Rule *rule = s->alternatives[node->op]; rule; rule = rule->next)
        for (uint32_t order = 0; order < rule->orders && is_plausible(rule, node); order++)
            uir_propose(s, apply(s, rule, node, order));
}
