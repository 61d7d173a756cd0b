#include "compiler/syntax/dump.h"

#include <inttypes.h>
#include <stdio.h>

#include "compiler/syntax/lexer.h"
#include "compiler/types/builtin.h"

enum { MAX_INDENT = 40 };

typedef struct {
    Buffer *out;
    Text source;
} Dumper;

static void dump_expr(Dumper *dumper, const Expr *expr, unsigned depth);

static bool is_full(const Dumper *dumper) {
    return dumper->out->failed;
}

static void line(Dumper *dumper, unsigned depth, const char *label, Text detail) {
    if (is_full(dumper))
        return;
    buffer_repeat(dumper->out, ' ', (size_t)2 * (depth < MAX_INDENT ? depth : MAX_INDENT));
    buffer_printf(dumper->out, "%s%s", label, detail.size ? " " : "");
    buffer_add(dumper->out, detail);
    buffer_add_char(dumper->out, '\n');
}

static void heading(Dumper *dumper, unsigned depth, const char *label) {
    line(dumper, depth, label, text_of(""));
}

static void quote(Dumper *dumper, unsigned depth, const char *label, Span span) {
    line(dumper, depth, label, lexer_text_at(dumper->source, span));
}

// Not quoted, since the checker writes the sizes that it works out into the tree.
static void dump_int(Dumper *dumper, int64_t value, unsigned depth) {
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    line(dumper, depth, "Int", text_of(digits));
}

static void dump_list(Dumper *dumper, ExprList list, unsigned depth) {
    LIST_EACH (item, list)
        dump_expr(dumper, *item, depth);
}

static void dump_pattern(Dumper *dumper, const Pattern *pattern, unsigned depth) {
    if (pattern->kind == PATTERN_NAME)
        line(dumper, depth, "Bind", pattern->binding->name);
    else
        heading(dumper, depth, "Unpack");
    LIST_EACH (item, pattern->items)
        dump_pattern(dumper, *item, depth + 1);
    if (pattern->annotation)
        quote(dumper, depth + 1, "Annotation", pattern->annotation->span);
}

static void dump_run(Dumper *dumper, const Expr *run, unsigned depth) {
    heading(dumper, depth, run->kind == EXPR_APPLY ? "Apply" : "Binary");
    dump_expr(dumper, run->run.first, depth + 1);
    LIST_EACH (link, run->run.links) {
        if (run->kind == EXPR_BINARY)
            heading(dumper, depth + 1, lexer_operator_text(link->op));
        dump_expr(dumper, link->operand, depth + 1);
    }
}

static void dump_subscript(Dumper *dumper, const Expr *expr, unsigned depth) {
    heading(dumper, depth, "Subscript");
    dump_expr(dumper, expr->subscript.tensor, depth + 1);
    LIST_EACH (axis, expr->subscript.axes) {
        heading(dumper, depth + 1,
                axis->kind == SUBSCRIPT_INDEX   ? "Index"
                : axis->kind == SUBSCRIPT_WHOLE ? "Whole"
                : !axis->start                  ? "SliceTo"
                : !axis->end                    ? "SliceFrom"
                                                : "Slice");
        dump_expr(dumper, axis->start, depth + 2);
        dump_expr(dumper, axis->end, depth + 2);
    }
}

static void dump_builtin(Dumper *dumper, const Expr *expr, unsigned depth) {
    line(dumper, depth, "Builtin", text_of(builtin_name(expr->builtin.id)));
    dump_list(dumper, expr->builtin.operands, depth + 1);
    char axis = (char)('0' + expr->builtin.axis);
    if (expr->builtin.axis >= 0)
        line(dumper, depth + 1, "Axis", (Text){&axis, 1});
}

// Returns the expression that continues its chain, if any.
static const Expr *dump_node(Dumper *dumper, const Expr *expr, unsigned depth) {
    switch (expr->kind) {
    case EXPR_INT: dump_int(dumper, expr->integer, depth); break;
    case EXPR_FLOAT: quote(dumper, depth, "Float", expr->span); break;
    case EXPR_BOOL: quote(dumper, depth, "Bool", expr->span); break;
    case EXPR_STRING: quote(dumper, depth, "String", expr->span); break;
    case EXPR_NAME: line(dumper, depth, "Name", expr->name.text); break;
    case EXPR_LET:
        heading(dumper, depth, expr->let.recursive ? "Letrec" : "Let");
        dump_pattern(dumper, expr->let.pattern, depth + 1);
        dump_expr(dumper, expr->let.value, depth + 1);
        if (expr->let.body)
            heading(dumper, depth, "In");
        return expr->let.body;
    case EXPR_FN:
        heading(dumper, depth, "Fn");
        dump_pattern(dumper, expr->fn.parameter, depth + 1);
        dump_expr(dumper, expr->fn.body, depth + 1);
        break;
    case EXPR_IF:
        heading(dumper, depth, "If");
        dump_expr(dumper, expr->branch.condition, depth + 1);
        dump_expr(dumper, expr->branch.then, depth + 1);
        heading(dumper, depth, "Else");
        return expr->branch.otherwise;
    case EXPR_APPLY:
    case EXPR_BINARY: dump_run(dumper, expr, depth); break;
    case EXPR_UNARY:
        line(dumper, depth, "Unary", text_of(lexer_operator_text(expr->unary.op)));
        dump_expr(dumper, expr->unary.operand, depth + 1);
        break;
    case EXPR_TUPLE:
        heading(dumper, depth, "Tuple");
        for (uint32_t i = 0; i < expr->items.count; i++) {
            if (expr->labels)
                line(dumper, depth + 1, "Label", expr->labels[i].name);
            dump_expr(dumper, expr->items.items[i], depth + 1);
        }
        break;
    case EXPR_ITEM:
        line(dumper, depth, "Item", expr->item.label ? expr->item.label->name : text_of(""));
        dump_expr(dumper, expr->item.tuple, depth + 1);
        break;
    case EXPR_TENSOR:
        heading(dumper, depth, "Tensor");
        dump_list(dumper, expr->tensor.elements, depth + 1);
        break;
    case EXPR_SUBSCRIPT: dump_subscript(dumper, expr, depth); break;
    case EXPR_BUILTIN: dump_builtin(dumper, expr, depth); break;
    case EXPR_ERROR: heading(dumper, depth, "Error"); break;
    }
    return NULL;
}

static void dump_expr(Dumper *dumper, const Expr *expr, unsigned depth) {
    while (expr && !is_full(dumper))
        expr = dump_node(dumper, expr, depth);
}

void dump_tree(Buffer *out, Text source, const SyntaxTree *tree) {
    Dumper dumper = {out, source};
    dump_list(&dumper, tree->expressions, 0);
}
