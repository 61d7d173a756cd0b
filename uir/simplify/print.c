// Writes a graph as a program whose last statement is %out. Constants are written where they are
// used.
#include "uir/simplify/simplifier.h"

static void print_operand(Buffer *out, const Node *node) {
    buffer_add_char(out, ' ');
    if (is_constant(node))
        uir_write_literal(out, scalar_of(node));
    else
        buffer_printf(out, "%%v%u", node->notes->number);
}

static void print_expression(Buffer *out, const Node *node) {
    buffer_add_string(out, uir_ops[node->op].name);
    if (is_constant(node))
        print_operand(out, node);
    if (node->op == UOP_PARAM)
        buffer_printf(out, " %u", node->arg);
    for (uint32_t i = 0; i < node->count; i++)
        print_operand(out, node->sources[i]);
    if (node->op == UOP_PARAM || node->op == UOP_CAST)
        buffer_printf(out, " dtype=%s", uir_dtype_names[node->type.dtype]);
    if (node->op == UOP_PARAM && node->type.length)
        buffer_printf(out, " shape=[%u]", node->type.length);
    buffer_add_char(out, '\n');
}

void uir_print(Buffer *out, const Nodes *order) {
    uint32_t number = 0;
    for (uint32_t i = 0; i + 1 < order->count && !out->failed; i++) {
        Node *node = order->items[i];
        if (is_constant(node))
            continue;
        node->notes->number = number++;
        buffer_printf(out, "%%v%u = ", node->notes->number);
        print_expression(out, node);
    }
    buffer_add_string(out, "%out = ");
    print_expression(out, order->items[order->count - 1]);
}
