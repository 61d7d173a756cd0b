// Sums, extremes and small products. Each reads its operand strip by strip, so a formula that is
// summed is never stored.
//
// A product is a sum too. `dot(a, b)` of two matrices is the sum along k of the formula
// a[i, k] * b[k, j], in which a repeats along j and b along i.
#include "native/generate/generator.h"

enum { MAX_BATCHED_ROW = 64, STRIPS_PER_TURN = 4 };

typedef struct {
    Opcode op; // as for a Total
    const Item *source;
    uint32_t axis;
    Term divisor; // of a mean, or NULL
    const Item *room;
} Reduction;

static int64_t known_or_minus_one(Term term) {
    int64_t value;
    return term_is_known(term, &value) ? value : -1;
}

typedef struct {
    const Item *source;
    const Term *outer; // the index of a row, or NULL to read all of the source
    const Total *total;
} Gathering;

static void gather_strip(Generator *g, const Term *index, unsigned width, const void *user) {
    const Gathering *gathering = user;
    Term whole[SHAPE_MAX_RANK];
    uint32_t last = gathering->source->rank - 1;
    if (gathering->outer) {
        memcpy(whole, gathering->outer, last * sizeof(Term));
        whole[last] = index[0];
        index = whole;
    }
    total_add(g, gathering->total, read_strip(g, gathering->source, index, width));
}

// Reduces the elements that `shape` covers to a vector, whose lanes are still to be combined.
static Term gather_lanes(Generator *g, Opcode op, Gathering gathering, const Item *shape) {
    Writer *w = g->w;
    int64_t count = known_or_minus_one(item_count(g, shape));
    unsigned widest = (count < 0 ? 2 : STRIPS_PER_TURN) * w->lanes;
    int64_t row = known_or_minus_one(shape->sizes[shape->rank - 1]);
    int64_t terms = count < 0 || row <= 0 ? -1 : count / (row < widest ? row : widest);
    Total total = total_open(g, op, count > widest ? 2 * w->lanes : w->lanes, terms);
    gathering.total = &total;
    each_strip(g, shape, widest, gather_strip, &gathering);
    Term lanes = total_close(g, &total);
    // The sum of nothing is 0.0, and not the -0.0 that a total starts from.
    return op == OP_TADD && count <= 0 ? write_binary(w, LLVMFAdd, lanes, term_real(w, 0)) : lanes;
}

static Term gather_row(Generator *g, Opcode op, const Item *source, const Term *outer) {
    uint32_t last = source->rank - 1;
    int64_t length = known_or_minus_one(source->sizes[last]);
    if (length <= 0 || length > REGISTER_ELEMENTS)
        return gather_lanes(g, op, (Gathering){source, outer, NULL},
                            item_dense(g, 1, &source->sizes[last]));
    Term index[SHAPE_MAX_RANK];
    memcpy(index, outer, last * sizeof(Term));
    index[last] = term_int(g->w, 0);
    return read_strip(g, source, index, (unsigned)length);
}

static Term reduce_all(Generator *g, Opcode op, const Item *source) {
    const Item *flat = flattened(g, source);
    Term none[1];
    return fold_lanes(g, op,
                      flat ? gather_row(g, op, flat, none)
                           : gather_lanes(g, op, (Gathering){source, NULL, NULL}, source),
                      0);
}

// Combines the lanes of each of `count` vectors, and gives the results as one vector. Each round
// merges the vectors in pairs, and halves the lanes that belong to each result.
static Term fold_each(Generator *g, Opcode op, Term *rows, unsigned count) {
    Writer *w = g->w;
    unsigned width = term_width(rows[0]), evens[MAX_WIDTH], odds[MAX_WIDTH];
    for (unsigned i = 0; i < width; i++) {
        evens[i] = 2 * i;
        odds[i] = 2 * i + 1;
    }
    unsigned left = count;
    for (unsigned lanes_each = width; lanes_each > 1; lanes_each /= 2) {
        for (unsigned i = 0; i < left; i += 2) {
            Term second = rows[i + 1 < left ? i + 1 : i];
            rows[i / 2] = formula_value(w, op, write_shuffle(w, rows[i], second, evens, width),
                                        write_shuffle(w, rows[i], second, odds, width));
        }
        left = (left + 1) / 2;
    }
    Term all = NULL;
    for (unsigned i = 0; i < left; i++)
        all = write_join(w, all, rows[i]);
    return write_part(w, all, 0, count);
}

static Term reduce_rows(Generator *g, const Reduction *r, const Term *index, unsigned width) {
    Writer *w = g->w;
    if (!width)
        return fold_lanes(g, r->op, gather_row(g, r->op, r->source, index), 0);
    uint32_t last = r->axis - 1;
    int64_t length = known_or_minus_one(r->source->sizes[r->axis]);
    unsigned lanes = 2;
    while (lanes < w->lanes && lanes < length)
        lanes *= 2;
    Term rows[MAX_WIDTH], outer[SHAPE_MAX_RANK];
    memcpy(outer, index, r->axis * sizeof(Term));
    for (unsigned i = 0; i < width; i++) {
        outer[last] = write_plus(w, index[last], term_int(w, i));
        rows[i] = fold_lanes(g, r->op, gather_row(g, r->op, r->source, outer), lanes);
    }
    return fold_each(g, r->op, rows, width);
}

static Term reduce_columns(Generator *g, const Reduction *r, const Term *index, unsigned width) {
    Writer *w = g->w;
    Term length = r->source->sizes[r->axis], whole[SHAPE_MAX_RANK];
    for (uint32_t axis = 0; axis < r->room->rank; axis++)
        whole[axis + (axis >= r->axis)] = index[axis];
    int64_t known = known_or_minus_one(length);
    Total total = total_open(g, r->op, width, known);
    Count count = count_begin(w, term_int(w, 0), length, 1);
    whole[r->axis] = count.index;
    total_add(g, &total, read_strip(g, r->source, whole, width));
    count_end(w, count);
    return r->op == OP_TADD && known == 0 ? write_splat(w, term_real(w, 0), width)
                                          : total_close(g, &total);
}

static void reduce_strip(Generator *g, const Term *index, unsigned width, const void *user) {
    Writer *w = g->w;
    const Reduction *r = user;
    Term strip = r->axis == r->room->rank ? reduce_rows(g, r, index, width)
                                          : reduce_columns(g, r, index, width);
    if (r->divisor)
        strip = write_binary(w, LLVMFDiv, strip, r->divisor);
    write_store(w, write_element(w, r->room->elements, view_position(g, r->room, index)), strip);
}

// Binds the current node to the reduction.
static void reduce(Generator *g, Reduction r) {
    Writer *w = g->w;
    const Node *node = g->node;
    if (!node->rank) {
        Term value = reduce_all(g, r.op, r.source);
        value = r.divisor ? write_binary(w, LLVMFDiv, value, r.divisor) : value;
        bind(node, item_scalar(g, KIND_FLOAT, value));
        return;
    }
    Term sizes[SHAPE_MAX_RANK];
    for (uint32_t axis = 0; axis < node->rank; axis++)
        sizes[axis] = r.source->sizes[axis + (axis >= r.axis)];
    r.room = new_result(g, node, node->rank, sizes);
    int64_t length = known_or_minus_one(r.source->sizes[r.axis]);
    unsigned widest = r.axis < node->rank                       ? STRIPS_PER_TURN * w->lanes
                      : length > 0 && length <= MAX_BATCHED_ROW ? w->lanes
                                                                : 1;
    each_strip(g, r.room, widest, reduce_strip, &r);
    bind_filled(g, node, r.room);
}

static void generate_total(Generator *g, const Node *node) {
    Writer *w = g->w;
    Opcode op = node->op == OP_MAX ? OP_MMAXIMUM : node->op == OP_MIN ? OP_MMINIMUM : OP_TADD;
    Reduction r = {op, operand_item(g, 0), .axis = (uint32_t)node->number};
    Term length = node->number == AXIS_ALL ? item_count(g, r.source) : r.source->sizes[r.axis];
    if (node->op != OP_SUM)
        fail_if(g, write_compare(w, LLVMIntEQ, length, term_int(w, 0)));
    if (node->op == OP_MEAN)
        r.divisor = write_cast(w, LLVMSIToFP, length, w->real);
    reduce(g, r);
}

// ---- Products

static const Item *transposed_if(Generator *g, const Item *view, bool condition) {
    if (!condition || view->rank != 2)
        return view;
    Item *turned = item_new(g, *view);
    for (uint32_t axis = 0; axis < 2; axis++) {
        turned->sizes[axis] = view->sizes[1 - axis];
        turned->strides[axis] = view->strides[1 - axis];
    }
    turned->is_dense = false;
    return turned;
}

// The axes of the formula are ordered so that a matrix is read along its rows as they lie in
// memory: the summed axis comes last if the matrix whose strips are read is adjacent along it.
static void generate_product(Generator *g, const Node *node) {
    const Item *x = transposed_if(g, operand_item(g, 0), node->number & DOT_TRANSPOSE_LEFT);
    const Item *y = transposed_if(g, operand_item(g, 1), node->number & DOT_TRANSPOSE_RIGHT);
    Reduction r = {.op = OP_TADD};
    if (x->rank == 2 && y->rank == 1) {
        r.axis = term_is(x->strides[1], 1) ? 1 : 0;
        y = view_spread(g, y, 1 - r.axis, x->sizes[0]);
        x = transposed_if(g, x, r.axis == 0);
    } else if (y->rank == 2) {
        bool is_last = !term_is(y->strides[1], 1) && term_is(y->strides[0], 1) &&
                       term_is(x->strides[x->rank - 1], 1);
        r.axis = x->rank - 1 + is_last;
        const Item *left = view_spread(g, x, x->rank - is_last, y->sizes[1]);
        y = transposed_if(g, y, is_last);
        y = x->rank == 2 ? view_spread(g, y, 0, x->sizes[0]) : y;
        x = left;
    }
    r.source = item_formula(g, node->op == OP_DOT ? OP_TMUL : OP_MTIMES, x, y);
    reduce(g, r);
}

bool generate_reduction(Generator *g, Node *node) {
    if (!node->operands.count || !plan_is_inline(node))
        return false;
    if (node->op == OP_DOT || node->op == OP_DOT_TIMES)
        generate_product(g, node);
    else if (!generate_small_reduction(g, node))
        generate_total(g, node);
    return true;
}
