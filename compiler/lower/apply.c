// A program applied to arguments of known forms, which is what the native tier compiles.
#include "compiler/lower/lower.h"

typedef struct {
    Builder *b;
    const ArgumentForm *next, *end;
    Node **parameter;
} Forms;

static bool is_parameter(const ArgumentForm *form) {
    return !form->item_count && !form->is_constant;
}

static Node *make_argument(Forms *f) {
    if (f->next == f->end)
        return builder_unit(f->b);
    const ArgumentForm *form = f->next++;
    if (form->is_constant)
        return builder_int(f->b, form->integer);
    if (is_parameter(form))
        return builder_settle(f->b, *f->parameter++, form->kind,
                              form->kind == KIND_TENSOR ? form->shape.rank : 0, form->shape.dims);
    Nodes items = builder_nodes(f->b, form->item_count);
    IR_EACH (item, items)
        *item = make_argument(f);
    return builder_apply(f->b, OP_MAKE_TUPLE, 0, items, (Span){0});
}

Function *lower_application(Builder *b, Function *program, const ArgumentForm *forms,
                            uint32_t form_count) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < form_count; i++)
        count += is_parameter(&forms[i]);
    Scope scope;
    Function *entry = builder_open_function(b, &scope, count);
    Forms f = {b, forms, forms + form_count, entry->region.parameters.items};
    Node *lambda = builder_node(b, IR_LAMBDA, (Nodes){0}, (Span){0});
    lambda->function = program;
    Node *value = BUILDER_APPLY(b, OP_CALL, 0, (Span){0}, builder_place(b, lambda));
    while (f.next < f.end)
        value = BUILDER_APPLY(b, OP_CALL, 0, (Span){0}, make_argument(&f), value);
    builder_break(b, BUILDER_NODES(b, value));
    builder_close_function(b);
    entry->size += program->size;
    entry->differentiates = program->differentiates;
    return entry;
}
