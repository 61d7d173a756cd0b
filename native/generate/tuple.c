// The optimiser takes most tuples apart, but not one that a recursive function returns, such as a
// value and its tangent. If that holds only scalars, it travels in registers, and it is put on the
// heap only where something wants a Value.
#include "native/generate/generator.h"
#include "vm/value.h"

enum { MAX_ITEMS = 16, MAX_NESTING = 4 };

bool tuple_is_plain(const Node *node) {
    if (node->op != OP_MAKE_TUPLE || node->operands.count > MAX_ITEMS)
        return false;
    IR_EACH (item, node->operands)
        if ((*item)->kind == KIND_ANY || (*item)->kind == KIND_TENSOR)
            return false;
    return true;
}

static const Node *find_like(const Node *value, int nesting);

// Every value of a result has one type, so any BREAK can show it.
static const Node *find_in_block(Nodes block, uint32_t position, int nesting) {
    IR_EACH (node, block) {
        const Node *like = (*node)->op == IR_BREAK ? find_like(ir_operand(*node, position), nesting)
                           : ir_has_arm(*node)     ? find_in_block(*(*node)->arm, position, nesting)
                                                   : NULL;
        if (like)
            return like;
    }
    return NULL;
}

static const Node *find_like(const Node *value, int nesting) {
    if (tuple_is_plain(value))
        return value;
    if (value->op != IR_RESULT || value->kind != KIND_ANY || nesting == MAX_NESTING ||
        (value->region->node && value->region->node->op == IR_LOOP))
        return NULL;
    return find_in_block(value->region->body, ir_position(value), nesting + 1);
}

const Node *tuple_like(const Node *variable) {
    return variable->op == IR_RESULT ? find_like(variable, 0) : NULL;
}

LLVMTypeRef tuple_type(Generator *g, const Node *like) {
    LLVMTypeRef items[MAX_ITEMS];
    for (uint32_t i = 0; i < like->operands.count; i++)
        items[i] = passing_type(g, ir_operand(like, i));
    return LLVMStructTypeInContext(g->w->context, items, like->operands.count, false);
}

const Item *item_tuple(Generator *g, const Node *like, Term term) {
    return item_new(g, (Item){FORM_TUPLE, KIND_ANY, .term = term, .like = like});
}

const Item *tuple_make(Generator *g, const Node *node) {
    Term tuple = LLVMGetUndef(tuple_type(g, node));
    for (uint32_t i = 0; i < node->operands.count; i++)
        tuple = LLVMBuildInsertValue(g->w->builder, tuple,
                                     operand_term(g, i, ir_operand(node, i)->kind), i, "");
    return item_tuple(g, node, tuple);
}

const Item *tuple_item(Generator *g, const Item *tuple, uint32_t index) {
    return item_scalar(g, ir_operand(tuple->like, index)->kind,
                       LLVMBuildExtractValue(g->w->builder, tuple->term, index, ""));
}

Term tuple_box(Generator *g, const Item *tuple) {
    Writer *w = g->w;
    uint32_t count = tuple->like->operands.count;
    Term record = CALL_IMPORT(w, native_new_record, LLVMConstNull(w->pointer), term_int(w, count));
    for (uint32_t i = 0; i < count; i++)
        store_boxed(g, record_item(g, record, i), box_scalar(g, tuple_item(g, tuple, i)));
    return box_object(g, TAG_TUPLE, record);
}

Term tuple_unbox(Generator *g, const Node *like, Term boxed) {
    Term tuple = LLVMGetUndef(tuple_type(g, like)), record = boxed_object(g, boxed);
    for (uint32_t i = 0; i < like->operands.count; i++) {
        Term item = unbox_passed(g, ir_operand(like, i), load_boxed(g, record_item(g, record, i)));
        tuple = LLVMBuildInsertValue(g->w->builder, tuple, item, i, "");
    }
    return tuple;
}
