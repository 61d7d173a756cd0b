// The IR as text, for --dump-ir. A size that is not a constant shows as `_`.
#include <ctype.h>
#include <inttypes.h>

#include "base/number.h"
#include "compiler/ir/ir.h"

enum { MAX_INDENT = 40 };

static void dump_block(Buffer *out, Nodes block, uint32_t depth);

static void dump_value(Buffer *out, const Node *node) {
    switch (node->op) {
    case OP_PUSH_INT: buffer_printf(out, "%" PRId64, node->integer); break;
    case OP_PUSH_FLOAT: number_write(out, node->real); break;
    case OP_PUSH_BOOL: buffer_add_string(out, node->integer ? "true" : "false"); break;
    case OP_PUSH_UNIT: buffer_add_string(out, "()"); break;
    default: buffer_printf(out, "%%%u", node->id);
    }
}

static void dump_definition(Buffer *out, const Node *node) {
    static const char *const kinds[] = {"", ": int", ": float", ": bool", ": tensor"};
    buffer_printf(out, "%%%u%s", node->id, kinds[node->kind]);
    for (uint32_t axis = 0; axis < node->rank; axis++) {
        buffer_add_string(out, axis ? ", " : "[");
        if (ir_known_size(node, axis) < 0)
            buffer_add_char(out, '_');
        else
            dump_value(out, node->sizes[axis]);
    }
    buffer_add_string(out, node->rank ? "]" : "");
}

static void dump_list(Buffer *out, Nodes nodes, void (*dump)(Buffer *, const Node *)) {
    for (uint32_t i = 0; i < nodes.count; i++) {
        buffer_add_string(out, i ? ", " : "");
        dump(out, nodes.items[i]);
    }
}

static void dump_operands(Buffer *out, const Node *node) {
    buffer_add_string(out, node->operands.count ? " " : "");
    dump_list(out, node->operands, dump_value);
}

static void dump_instruction(Buffer *out, const Node *node) {
    OpcodeFormat format = opcode_table[node->op].format;
    size_t start = out->size;
    if (format >= FORMAT_STRING && node->op != OP_SHOW)
        instruction_print(out, &(Instruction){.op = node->op,
                                              .number = (int32_t)node->payload->size,
                                              .payload = node->payload->data});
    else if (format == FORMAT_NUMBER || format == FORMAT_GLOBAL)
        buffer_printf(out, "%s<%d>", opcode_table[node->op].name, node->number);
    else
        buffer_add_string(out, opcode_table[node->op].name);
    for (size_t i = start; i < out->size && out->data[i] != ' '; i++)
        out->data[i] = (char)tolower(out->data[i]);
}

static void indent(Buffer *out, uint32_t depth) {
    buffer_repeat(out, ' ', 2 * (depth < MAX_INDENT ? depth : MAX_INDENT));
}

static void dump_braces(Buffer *out, Nodes block, uint32_t depth) {
    buffer_add_string(out, " {\n");
    dump_block(out, block, depth + 1);
    indent(out, depth);
    buffer_add_char(out, '}');
}

static void dump_function(Buffer *out, const Function *function, uint32_t depth) {
    buffer_add_string(out, "function");
    if (function->self)
        buffer_printf(out, " %%%u", function->self->id);
    buffer_add_char(out, '(');
    dump_list(out, function->region.parameters, dump_definition);
    buffer_add_char(out, ')');
    dump_braces(out, function->region.body, depth);
}

static void dump_region(Buffer *out, const Node *node, uint32_t depth) {
    const Region *region = node->region;
    dump_list(out, region->results, dump_definition);
    buffer_printf(out, "%s%s", region->results.count ? " = " : "",
                  region->repeats ? "loop" : "region");
    for (uint32_t i = 0; i < region->parameters.count; i++) {
        buffer_add_string(out, i ? ", " : " ");
        dump_definition(out, region->parameters.items[i]);
        buffer_add_string(out, " = ");
        dump_value(out, ir_operand(node, i));
    }
    dump_braces(out, region->body, depth);
}

static void dump_loop(Buffer *out, const Node *node, uint32_t depth) {
    static const char *const gathers[] = {"", "stack ", "sum ", "max ", "min "};
    const Region *loop = node->region;
    dump_list(out, loop->results, dump_definition);
    buffer_printf(out, "%sfor %%%u below ", loop->results.count ? " = " : "",
                  loop->parameters.items[0]->id);
    dump_value(out, ir_operand(node, 0));
    for (uint32_t i = 0; i < loop->results.count; i++) {
        buffer_printf(out, ", %s", gathers[loop->results.items[i]->gather]);
        if (i < ir_carried(loop).count) {
            dump_value(out, ir_carried(loop).items[i]);
            buffer_add_string(out, " = ");
        }
        dump_value(out, ir_operand(node, 1 + i));
    }
    dump_braces(out, loop->body, depth);
}

static void dump_node(Buffer *out, const Node *node, uint32_t depth) {
    if (node->op == IR_REGION) {
        dump_region(out, node, depth);
    } else if (node->op == IR_LOOP) {
        dump_loop(out, node, depth);
    } else if (ir_has_arm(node)) {
        buffer_add_string(out, node->op == IR_WHEN ? "when" : "try");
        dump_operands(out, node);
        dump_braces(out, *node->arm, depth);
    } else if (ir_is_terminator(node)) {
        buffer_add_string(out, node->op == IR_BREAK ? "break" : "repeat");
        dump_operands(out, node);
    } else {
        dump_definition(out, node);
        buffer_add_string(out, " = ");
        if (node->op == IR_LAMBDA)
            dump_function(out, node->function, depth);
        else if (node->op >= OPCODE_COUNT)
            buffer_add_string(out, node->op == IR_JVP ? "jvp" : "gate");
        else
            dump_instruction(out, node);
        if (node->op != IR_LAMBDA)
            dump_operands(out, node);
    }
}

static void dump_block(Buffer *out, Nodes block, uint32_t depth) {
    for (uint32_t i = 0; i < block.count && !out->failed; i++) {
        indent(out, depth);
        dump_node(out, block.items[i], depth);
        buffer_add_char(out, '\n');
    }
}

void ir_dump(Buffer *out, const Function *entry) {
    dump_function(out, entry, 0);
    buffer_add_char(out, '\n');
}
