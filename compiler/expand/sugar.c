// Spells out the forms that lowering does not know: operations on tuples, the total of a float, and
// a size that `reshape` works out. An operand that is needed twice is first given a name.
#include "compiler/expand/expander.h"
#include "compiler/types/show.h"

// A chain of `let`s that is being written.
typedef struct {
    Expr *first, **last;
} Block;

// Returns a name for the value, which may stand in the tree many times.
static Expr *name_value(Expander *x, Block *block, Expr *value) {
    if (value->kind == EXPR_NAME)
        return value;
    Pattern *pattern = ARENA_NEW(x->arena, Pattern);
    Binding *binding = expand_new_binding(x, &(Binding){.span = value->span});
    *pattern = (Pattern){
        .kind = PATTERN_NAME, .span = value->span, .type = value->type, .binding = binding};
    Expr *let = *block->last = expand_new(x, EXPR_LET, value->span, NULL);
    let->let.pattern = pattern;
    let->let.value = value;
    block->last = &let->let.body;
    Expr *name = expand_new(x, EXPR_NAME, value->span, value->type);
    name->name.binding = binding;
    return name;
}

static Expr *end_block(Block *block, Expr *value) {
    *block->last = value;
    for (Expr *let = block->first; let != value; let = let->let.body)
        let->type = value->type;
    return block->first;
}

// A float beside a tuple is its own item.
static Expr *item_of(Expander *x, Expr *tuple, uint32_t index) {
    if (tuple->type->kind != TYPE_TUPLE)
        return tuple;
    Expr *item = expand_new(x, EXPR_ITEM, tuple->span, tuple->type->items[index]);
    item->item.tuple = tuple;
    item->item.index = index;
    return item;
}

static void add_link(Expander *x, Expr *run, Operator op, Expr *operand) {
    LIST_PUSH(x->arena, &run->run.links,
              (Link){.op = op, .operand = operand, .span = run->span, .type = run->type});
}

static Expr *binary(Expander *x, Operator op, Span span, Type *type, Expr *a, Expr *b) {
    Expr *run = expand_new(x, EXPR_BINARY, span, type);
    run->run.first = a;
    add_link(x, run, op, b);
    return run;
}

// The operation of `model` on other operands. `b` is NULL if it has only one.
static Expr *apply_like(Expander *x, const Expr *model, Type *type, Expr *a, Expr *b) {
    if (model->kind == EXPR_BINARY)
        return binary(x, model->run.links.items[0].op, model->span, type, a, b);
    Expr *expr = expand_new(x, model->kind, model->span, type);
    if (model->kind == EXPR_UNARY) {
        expr->unary.op = model->unary.op;
        expr->unary.operand = a;
        return expr;
    }
    expr->builtin.id = model->builtin.id;
    expr->builtin.axis = model->builtin.axis;
    LIST_PUSH(x->arena, &expr->builtin.operands, a);
    if (b)
        LIST_PUSH(x->arena, &expr->builtin.operands, b);
    return expr;
}

// A type can nest far deeper than any source may.
static bool may_descend(Expander *x, const Expr *model, unsigned depth) {
    if (depth > CONTEXT_MAX_NESTING)
        context_give_up(x->checker->context, model->span);
    return context_spend(x->checker->context, depth);
}

static Expr *apply_to_items(Expander *x, const Expr *model, Type *type, Expr *a, Expr *b,
                            unsigned depth) {
    if (type->kind != TYPE_TUPLE)
        return apply_like(x, model, type, a, b);
    Expr *tuple = expand_new(x, EXPR_TUPLE, model->span, type);
    for (uint32_t i = 0; i < type->count && may_descend(x, model, depth); i++)
        LIST_PUSH(x->arena, &tuple->items,
                  apply_to_items(x, model, type->items[i], item_of(x, a, i),
                                 b ? item_of(x, b, i) : NULL, depth + 1));
    return tuple;
}

static Expr *item_by_item(Expander *x, Block *block, const Expr *model, Expr *a, Expr *b) {
    a = name_value(x, block, a);
    return apply_to_items(x, model, model->type, a, b ? name_value(x, block, b) : NULL, 0);
}

Expr *expand_unary(Expander *x, Expr *unary) {
    Block block = {.last = &block.first};
    if (unary->type->kind != TYPE_TUPLE)
        return unary;
    return end_block(&block, item_by_item(x, &block, unary, unary->unary.operand, NULL));
}

// Once a run has come to a tuple, each of its later steps gives one too.
Expr *expand_binary(Expander *x, Expr *run) {
    if (run->type->kind != TYPE_TUPLE)
        return run;
    Link *links = run->run.links.items, *end = links + run->run.links.count, *link = links;
    while (link->type->kind != TYPE_TUPLE)
        link++;
    Expr *value = run->run.first;
    if (link > links) {
        value = run;
        run->run.links.count = (uint32_t)(link - links);
        run->type = link[-1].type;
        run->span = link[-1].span;
    }
    Block block = {.last = &block.first};
    for (; link < end && !context_exhausted(x->checker->context); link++) {
        Expr model = {
            .kind = EXPR_BINARY, .span = link->span, .type = link->type, .run.links = {link, 1, 1}};
        value = item_by_item(x, &block, &model, value, link->operand);
    }
    return end_block(&block, value);
}

// Lists the call's result on each tensor of a value, and each float as it is.
static void reduce_leaves(Expander *x, const Expr *call, Expr *value, ExprList *out,
                          unsigned depth) {
    const Type *type = value->type;
    if (type->kind != TYPE_TUPLE)
        LIST_PUSH(x->arena, out,
                  type->kind == TYPE_TENSOR ? apply_like(x, call, call->type, value, NULL) : value);
    for (uint32_t i = 0; type->kind == TYPE_TUPLE && i < type->count && may_descend(x, call, depth);
         i++)
        reduce_leaves(x, call, item_of(x, value, i), out, depth + 1);
}

// The total of a tuple is the sum of its parts' totals, and its norm is the norm of their norms.
static Expr *reduce_parts(Expander *x, Block *block, const Expr *call) {
    Checker *checker = x->checker;
    ExprList parts = {0};
    reduce_leaves(x, call, name_value(x, block, call->builtin.operands.items[0]), &parts, 0);
    if (parts.count == 0)
        return x->nothing;
    if (call->builtin.id == BUILTIN_NORM) {
        Type *length = type_size(checker, parts.count);
        Expr *vector =
            expand_new(x, EXPR_TENSOR, call->span, type_compound(checker, TYPE_TENSOR, &length, 1));
        vector->tensor.elements = parts;
        return apply_like(x, call, call->type, vector, NULL);
    }
    Expr *total = expand_new(x, EXPR_BINARY, call->span, call->type);
    total->run.first = parts.items[0];
    for (uint32_t i = 1; i < parts.count; i++)
        add_link(x, total, OPERATOR_ADD, parts.items[i]);
    return parts.count > 1 ? total : parts.items[0];
}

static Expr *integer(Expander *x, Span span, int64_t value) {
    Expr *expr = expand_new(x, EXPR_INT, span, x->checker->integer);
    expr->integer = value;
    return expr;
}

// Writes the size at `axis` as the number of elements, divided by each of the other sizes.
static void compute_size(Expander *x, Block *block, Expr *call, uint32_t axis) {
    Expr **operands = call->builtin.operands.items;
    Span span = operands[1 + axis]->span;
    const Type *known = call->type->items[axis];
    if (known->kind == TYPE_SIZE) {
        operands[1 + axis] = integer(x, span, known->size);
        return;
    }
    Expr *tensor = operands[0] = name_value(x, block, operands[0]);
    Expr *size = expand_new(x, EXPR_BINARY, span, x->checker->integer);
    size->run.first = integer(x, span, 1);
    for (uint32_t i = 0; i < tensor->type->count; i++) {
        Expr measure = {
            .kind = EXPR_BUILTIN, .span = span, .builtin = {.id = BUILTIN_SIZE, .axis = (int)i}};
        add_link(x, size, OPERATOR_MULTIPLY, apply_like(x, &measure, size->type, tensor, NULL));
    }
    for (uint32_t i = 0; i < call->type->count; i++)
        if (i != axis)
            add_link(x, size, OPERATOR_DIVIDE,
                     operands[1 + i] = name_value(x, block, operands[1 + i]));
    operands[1 + axis] = size->run.links.count ? size : size->run.first;
}

static void describe_printed(Expander *x, Expr *call) {
    call->builtin.signature = export_signature(x->checker, call->type);
    expand_forget_types(x);
    if (!call->builtin.signature)
        context_give_up(x->checker->context, call->span);
}

Expr *expand_builtin(Expander *x, Expr *call) {
    Block block = {.last = &block.first};
    ExprList operands = call->builtin.operands;
    Builtin id = call->builtin.id;
    BuiltinForm form = builtin_form(id);
    bool is_itemwise = form == FORM_ELEMENTWISE || form == FORM_POWER || form == FORM_PAIRWISE ||
                       form == FORM_STOP_GRADIENT;
    if (is_itemwise && call->type->kind == TYPE_TUPLE)
        return end_block(&block, item_by_item(x, &block, call, operands.items[0],
                                              operands.count > 1 ? operands.items[1] : NULL));
    if ((id == BUILTIN_SUM || id == BUILTIN_NORM) && operands.items[0]->type->kind != TYPE_TENSOR)
        return end_block(&block, reduce_parts(x, &block, call));
    if (id == BUILTIN_PRINT)
        describe_printed(x, call);
    for (uint32_t i = 1; id == BUILTIN_RESHAPE && i < operands.count; i++)
        if (size_is_unknown(operands.items[i]))
            compute_size(x, &block, call, i - 1);
    return end_block(&block, call);
}
