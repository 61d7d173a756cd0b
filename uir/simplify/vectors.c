// `stack` and `index`. An index that is out of range is an error, so it need not be considered.
#include "uir/simplify/simplifier.h"

// The elements that an index may choose.
typedef struct {
    Node *const *elements;
    uint32_t first, last;
} Reach;

static bool find_reach(Simplifier *s, const Node *node, Reach *reach) {
    if (node->op != UOP_INDEX || node->sources[0]->op != UOP_STACK)
        return false;
    const Node *stack = node->sources[0];
    const Facts *index = facts_of(node->sources[1]);
    if (index->high < 0 || index->low >= stack->count)
        return false;
    *reach = (Reach){stack->sources, (uint32_t)fmax(index->low, 0),
                     (uint32_t)fmin(index->high, stack->count - 1)};
    s->steps_left -= reach->last - reach->first;
    return true;
}

// The vector whose elements these are, each in its own place; or NULL.
static Node *origin_of(Reach reach) {
    Node *vector = NULL;
    for (uint32_t i = reach.first; i <= reach.last; i++) {
        const Node *element = reach.elements[i];
        if (!has_constant(element, UOP_INDEX) || element->sources[1]->arg != i ||
            (vector && vector != element->sources[0]))
            return NULL;
        vector = element->sources[0];
    }
    return vector;
}

Node *uir_reduce_vector(Simplifier *s, Node *node) {
    if (node->op == UOP_STACK) {
        Node *vector = origin_of((Reach){node->sources, 0, node->count - 1});
        return vector && type_equal(vector->type, node->type) ? vector : NULL;
    }
    if (node->op == UOP_INDEX && node->sources[0]->type.length == 1 &&
        !is_constant(node->sources[1]))
        return uir_with_integer(s, UOP_INDEX, node->sources[0], 0);
    Reach reach;
    if (!find_reach(s, node, &reach))
        return NULL;
    Node *vector = origin_of(reach);
    if (vector)
        return uir_binary(s, UOP_INDEX, vector, node->sources[1]);
    for (uint32_t i = reach.first; i < reach.last; i++)
        if (reach.elements[i] != reach.elements[reach.last])
            return NULL;
    return reach.elements[reach.last];
}

enum { WHOLE = -1 };

// Indexes a stack of the elements in reach, or of one operand of each. The others are left out.
static Node *index_again(Simplifier *s, Reach reach, int operand, Node *index) {
    s->operands.count = 0;
    s->steps_left -= reach.last;
    for (uint32_t i = 0; i <= reach.last; i++) {
        Node *element = reach.elements[i < reach.first ? reach.first : i];
        if (!LIST_PUSH(s->arena, &s->operands,
                       operand == WHOLE ? element : element->sources[operand]))
            return NULL;
    }
    Node *stack = uir_build_list(s, UOP_STACK, &s->operands);
    return stack ? uir_binary(s, UOP_INDEX, stack, index) : NULL;
}

static bool elements_are_alike(Reach reach) {
    const Node *model = reach.elements[reach.first];
    if (!uop_is_arithmetic(model->op))
        return false;
    for (uint32_t i = reach.first; i <= reach.last; i++)
        if (reach.elements[i]->op != model->op ||
            !type_equal(reach.elements[i]->sources[0]->type, model->sources[0]->type))
            return false;
    return true;
}

// Choosing among results of one operation is that operation on chosen operands.
static Node *index_first(Simplifier *s, Reach reach, Node *index) {
    Node *model = reach.elements[reach.first], *sources[UOP_MAX_ARITY] = {0};
    for (uint32_t i = 0; i < model->count; i++)
        if (!(sources[i] = index_again(s, reach, (int)i, index)))
            return NULL;
    return uir_rebuild(s, model, sources);
}

void uir_propose_vectors(Simplifier *s, Node *node) {
    Reach reach;
    if (!find_reach(s, node, &reach))
        return;
    Node *index = node->sources[1];
    uir_propose(s, index_again(s, reach, WHOLE, index));
    if (elements_are_alike(reach))
        uir_propose(s, index_first(s, reach, index));
    if (reach.last == reach.first + 1)
        uir_propose(s, uir_where(s, uir_with_integer(s, UOP_CMPLT, index, reach.last),
                                 reach.elements[reach.first], reach.elements[reach.last]));
}
