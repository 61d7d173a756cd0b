// Reverse mode for a stretch of nodes that plan.c has left to the VM's tape.
//
// If the stretch makes y and z from a and b, and the gradients of y and z are dy and dz, then what
// a and b gain is the gradient of `fn (a, b) -> dot(dy, y) + dot(dz, z)`. That is an ordinary GRAD.
#include "compiler/derive/reverse.h"

static bool has_gradient(Deriver *d, Nodes stretch) {
    IR_EACH (place, stretch)
        IR_EACH (value, ir_definitions(place))
            if (deriver_fact(d, *value)->shadow)
                return true;
    return false;
}

static Node *weighted_function(Deriver *d, Nodes stretch, Nodes inputs, Nodes points, Span span) {
    FunctionScope scope;
    Nodes parameters = rewriter_open_function(d->r, &scope, inputs.count)->region.parameters;
    for (uint32_t i = 0; i < inputs.count; i++) {
        builder_share_shape(d->b, parameters.items[i], points.items[i]);
        inputs.items[i]->image = parameters.items[i];
    }
    Node *total = NULL;
    IR_EACH (place, stretch) {
        rewriter_copy(d->r, *place);
        IR_EACH (value, ir_definitions(place)) {
            Node *gradient = reverse_take(d, *value);
            if (gradient)
                total = deriver_add_products(d, total, gradient, rewriter_image(*value), span);
        }
    }
    builder_break(d->b, BUILDER_NODES(d->b, total));
    for (uint32_t i = 0; i < inputs.count; i++)
        inputs.items[i]->image = points.items[i];
    return builder_place(d->b, rewriter_close_function(d->r, &scope));
}

void reverse_by_tape(Deriver *d, Nodes stretch) {
    Builder *b = d->b;
    Nodes inputs = deriver_inputs(d, stretch), points = rewriter_images(d->r, inputs);
    if (!has_gradient(d, stretch) || deriver_is_stuck(d))
        return;
    // Another path may sweep these nodes too, and then needs their first copies.
    NodeList images = {0};
    IR_EACH (place, stretch)
        IR_EACH (value, ir_definitions(place))
            LIST_PUSH(b->arena, &images, (*value)->image);
    Span span = ir_last(stretch)->span;
    Node *function = weighted_function(d, stretch, inputs, points, span);
    if (deriver_is_stuck(d))
        return;
    IR_EACH (place, stretch)
        IR_EACH (value, ir_definitions(place))
            (*value)->image = *images.items++;

    b->origin = (Origin){.is_replay = d->is_replay, .is_quiet = true};
    Node *all =
        builder_apply(b, OP_GRAD, 0, builder_join(b, points, (Nodes){&function, 1}), (Span){0});
    b->origin = (Origin){0};
    d->checks += 2; // it may hold any number of them
    for (uint32_t i = 0; i < inputs.count; i++)
        reverse_gain(d, inputs.items[i],
                     builder_refine(b, builder_field(b, all, 1 + i), points.items[i]));
}
