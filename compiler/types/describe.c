// A generic function's type in words that a newcomer can read:
//
//   ('a, 'b) -> 'c where 'a and 'b are tensors; 'c follows from the arguments
//
// It says what each variable of the type may be. How they depend on each other is left out, since
// that can be as long as the function's body.
#include "compiler/types/rules.h"
#include "compiler/types/show.h"

enum { MAX_VARIABLES = 8, MAX_ITEMS = 6 };

typedef enum {
    NEED_NOTHING,
    NEED_NUMBER,
    NEED_FLOATS,
    NEED_SCALAR,
    NEED_TENSOR,
    NEED_ITEMS,
    NEED_ARGUMENTS, // it is only in the result
} Need;

// For one variable and for several.
static const char *const phrases[][2] = {
    [NEED_NUMBER] = {"is an int, a float, a tensor or a tuple",
                     "are ints, floats, tensors or tuples"},
    [NEED_FLOATS] = {"is a float, a tensor or a tuple", "are floats, tensors or tuples"},
    [NEED_SCALAR] = {"is an int or a float", "are ints or floats"},
    [NEED_TENSOR] = {"is a tensor", "are tensors"},
    [NEED_ITEMS] = {"is a tuple with", NULL},
    [NEED_ARGUMENTS] = {"follows from the arguments", "follow from the arguments"},
};

typedef struct {
    Type *variable;
    Need need;
} Described;

static bool is_part(Type *part, const Type *variable) {
    return part && type_resolve(part) == variable;
}

static Need need_of(const Scheme *scheme, const Type *variable, bool is_in_parameter) {
    Need need = NEED_NOTHING;
    LIST_EACH (item, scheme->constraints) {
        const Constraint *constraint = *item;
        bool is_operand = is_part(constraint->operands[0], variable) ||
                          is_part(constraint->operands[1], variable);
        if (constraint->rule == rule_print ||
            !(is_operand || is_part(constraint->result, variable)))
            continue;
        if (!is_in_parameter)
            return NEED_ARGUMENTS;
        if (is_operand && constraint->rule == rule_item)
            return NEED_ITEMS;
        need = variable->least_rank                  ? NEED_TENSOR
               : variable->marks & TYPE_MARK_ORDERED ? NEED_SCALAR
               : variable->marks & TYPE_MARK_REAL    ? NEED_FLOATS
               : constraint->rule == rule_item       ? need
                                                     : NEED_NUMBER;
    }
    return need;
}

static void write_items(Buffer *out, const Scheme *scheme, const Type *variable) {
    Text names[MAX_ITEMS];
    uint32_t count = 0;
    LIST_EACH (constraint, scheme->constraints) {
        if ((*constraint)->rule != rule_item || !is_part((*constraint)->operands[0], variable))
            continue;
        Text name = (*constraint)->expr->item.label->name;
        uint32_t at = 0;
        while (at < count && !text_equal(names[at], name))
            at++;
        if (at < count)
            continue;
        if (count == MAX_ITEMS) {
            buffer_add_string(out, " …");
            return;
        }
        buffer_printf(out, " .%.*s", TEXT_ARG(name));
        names[count++] = name;
    }
}

// Writes the clause for `first`, and for those after it that have the same need.
static void write_clause(Buffer *out, const Scheme *scheme, Described *first,
                         const Described *end) {
    Need need = first->need;
    uint32_t count = 0, written = 0;
    for (const Described *other = first; other < end; other++)
        count += other->need == need && (other == first || need != NEED_ITEMS);
    for (Described *other = first; written < count; other++) {
        if (other->need != need)
            continue;
        written++;
        buffer_printf(out, "%s'%.*s",
                      written == 1      ? ""
                      : written < count ? ", "
                                        : " and ",
                      TEXT_ARG(names_of(other->variable)));
        other->need = NEED_NOTHING;
    }
    buffer_printf(out, " %s", phrases[need][count > 1]);
    if (need == NEED_ITEMS)
        write_items(out, scheme, first->variable);
}

// Lists the type variables of the type that has just been written, and returns how many.
static uint32_t list_variables(Checker *checker, Described *out) {
    uint32_t count = 0;
    LIST_EACH (mention, checker->names.mentions) {
        uint32_t at = 0;
        while (at < count && out[at].variable != mention->variable)
            at++;
        if (at == count && count < MAX_VARIABLES && !mention->is_size &&
            mention->variable->level == LEVEL_GENERIC)
            out[count++] = (Described){mention->variable, NEED_NOTHING};
    }
    return count;
}

// Marks as visited what is in the parameters of a curried function.
static void visit_parameters(Checker *checker, Type *type) {
    checker->visits++;
    for (type = type_resolve(type); type->kind == TYPE_FUNCTION; type = type_item(type, 1))
        if (!type_walk_on(checker, type->items[0], LEVEL_GENERIC, UINT32_MAX))
            return;
}

const char *describe_binding(Checker *checker, const Binding *binding, ExportStyle style) {
    const char *type = export_text(checker, binding->type ? binding->type : checker->error, style);
    if (!binding->scheme || !binding->type)
        return type;
    Described variables[MAX_VARIABLES];
    uint32_t count = list_variables(checker, variables);
    visit_parameters(checker, binding->type);
    for (uint32_t i = 0; i < count; i++)
        variables[i].need = need_of(binding->scheme, variables[i].variable,
                                    variables[i].variable->visit == checker->visits ||
                                        !type_is(binding->type, TYPE_FUNCTION));
    Buffer *out = &checker->text;
    out->size = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (variables[i].need == NEED_NOTHING)
            continue;
        buffer_add_string(out, out->size ? "; " : " where ");
        write_clause(out, binding->scheme, &variables[i], variables + count);
    }
    return arena_format(checker->context->results, "%s%.*s", type, TEXT_ARG(buffer_text(out)));
}
