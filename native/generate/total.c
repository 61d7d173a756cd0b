// Running sums, maxima and minima. A total has a value in each of its lanes, and only at the end
// are the lanes combined.
//
// A long sum also collects what each addition loses by rounding, and adds that at the end. So ten
// million times 0.1 is a million to 14 digits, as it is in the interpreter.
#include <math.h>

#include "native/generate/generator.h"

enum {
    MAX_PLAIN_TERMS = 128, // a sum of so few loses less than two digits
    MAX_IN_ORDER = 4,      // so few lanes are added from left to right, as the interpreter does
};

Opcode total_operation(Gather gather) {
    return gather == GATHER_MAX ? OP_MMAXIMUM : gather == GATHER_MIN ? OP_MMINIMUM : OP_TADD;
}

bool total_needs_care(Opcode op, int64_t terms) {
    return op == OP_TADD && (terms < 0 || terms > MAX_PLAIN_TERMS);
}

Term total_neutral(Writer *w, Opcode op, unsigned width) {
    double value = op == OP_TADD ? -0.0 : op == OP_MMAXIMUM ? -INFINITY : INFINITY;
    return write_splat(w, term_real(w, value), width);
}

static Term padded(Writer *w, Opcode op, Term lanes, unsigned width) {
    unsigned present = term_width(lanes) ? term_width(lanes) : 1;
    lanes = write_join(w, NULL, lanes);
    return present < width ? write_join(w, lanes, total_neutral(w, op, width - present)) : lanes;
}

Term fold_lanes(Generator *g, Opcode op, Term lanes, unsigned width) {
    Writer *w = g->w;
    unsigned count = term_width(lanes);
    if (count <= width)
        return count == width ? lanes : padded(w, op, lanes, width);
    if (width == 0 && (count > MAX_IN_ORDER)) {
        unsigned half = 2;
        while (2 * half < count && half < w->lanes)
            half *= 2;
        lanes = fold_lanes(g, op, lanes, half);
        for (; half > 2; half /= 2)
            lanes = fold_lanes(g, op, lanes, half / 2);
        return fold_lanes(g, op, lanes, 0);
    }
    Term total = write_part(w, lanes, 0, width);
    for (unsigned done = width ? width : 1; done < count; done += width ? width : 1) {
        Term part = done + width > count
                        ? padded(w, op, write_part(w, lanes, done, count - done), width)
                        : write_part(w, lanes, done, width);
        total = formula_value(w, op, total, part);
    }
    return total;
}

Total total_open(Generator *g, Opcode op, unsigned width, int64_t terms) {
    Writer *w = g->w;
    Total total = {op, width, write_variable(w, type_with_width(w->real, width)), NULL};
    write_set(w, total.value, total_neutral(w, op, width));
    if (total_needs_care(op, terms)) {
        total.lost = write_variable(w, type_with_width(w->real, width));
        write_set(w, total.lost, total_neutral(w, op, width));
    }
    return total;
}

void total_add(Generator *g, const Total *total, Term term) {
    Writer *w = g->w;
    Term old = write_get(w, total->value);
    term = fold_lanes(g, total->op, term, total->width);
    Term new = formula_value(w, total->op, old, term);
    write_set(w, total->value, new);
    if (!total->lost)
        return;
    // This is Knuth's two-sum.
    Term added = write_binary(w, LLVMFSub, new, old);
    Term of_old = write_binary(w, LLVMFSub, old, write_binary(w, LLVMFSub, new, added));
    Term lost = write_binary(w, LLVMFAdd, of_old, write_binary(w, LLVMFSub, term, added));
    write_set(w, total->lost, write_binary(w, LLVMFAdd, write_get(w, total->lost), lost));
}

Term total_close(Generator *g, const Total *total) {
    Writer *w = g->w;
    Term value = write_get(w, total->value);
    if (!total->lost)
        return value;
    // What was lost is a NaN once the sum is not finite.
    Term lost = write_get(w, total->lost);
    Term is_useful = write_compare_reals(w, LLVMRealONE, lost, term_real(w, 0));
    return write_select(w, is_useful, write_binary(w, LLVMFAdd, value, lost), value);
}
