#include "tests/property/generate.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "tests/property/forms.h"
#include "tests/property/sort.h"
#include "value/datum.h"

enum {
    MAX_SIZE = 100, // about how many forms a program may have
    MAX_SCOPE = 256,
    NAME_COUNT = 8,    // `a` to `h`: so few that they often shadow one another
    CALLS_IN_LEAF = 2, // how deep calls of variables nest once the size is spent
};

typedef struct {
    char name;
    const Sort *sort;
} Variable;

typedef struct {
    Recipe recipe;
    Random random;
    Arena arena;
    Buffer *out;
    Variable scope[MAX_SCOPE];
    uint32_t depth;
} Generator;

// One use of a form.
typedef struct {
    SortBindings bindings;
    uint32_t first_name;
    int hole_size;
} Instance;

static void write_expression(Generator *g, const Sort *sort, int size);

static SortBindings no_bindings(Generator *g) {
    return (SortBindings){.arena = &g->arena, .random = &g->random};
}

static char name_at(uint32_t index) {
    return (char)('a' + index % NAME_COUNT);
}

static void bind(Generator *g, char name, const Sort *sort) {
    assert(g->depth < MAX_SCOPE);
    g->scope[g->depth++] = (Variable){name, sort};
}

static int64_t choose_int(Generator *g) {
    static const int64_t extremes[] = {
        INT64_MAX, -INT64_MAX, INT64_MAX / 2 + 1, INT32_MAX, INT32_MIN, 3037000500, 65536, 255};
    if (g->recipe.extremes && random_percent(&g->random, 4))
        return RANDOM_PICK(&g->random, extremes);
    return (int64_t)random_below(&g->random, 10) - 2;
}

static double choose_float(Generator *g) {
    static const double extremes[] = {1e308, -1e308, 5e-324, 1e-200, 1e16, -0.0, 0.1, 710};
    static const double identities[] = {0, 1, 1, -1, 2, 0.5}; // what an optimiser looks for
    if (g->recipe.extremes && random_percent(&g->random, 12))
        return RANDOM_PICK(&g->random, extremes);
    if (random_percent(&g->random, 30))
        return RANDOM_PICK(&g->random, identities);
    return ((double)random_below(&g->random, 40) - 15.5) / 10;
}

static void write_float(Generator *g, double value) {
    bool negative = __builtin_signbit(value);
    buffer_add_string(g->out, negative ? "(" : "");
    number_write(g->out, value * (1 + g->recipe.deviation));
    buffer_add_string(g->out, negative ? ")" : "");
}

static void write_elements(Generator *g, const Shape *shape, uint32_t axis, bool constant) {
    static const Sort element = {.kind = SORT_FLOAT};
    if (axis == shape->rank && (constant || random_percent(&g->random, 50))) {
        write_float(g, choose_float(g));
    } else if (axis == shape->rank) {
        write_expression(g, &element, -CALLS_IN_LEAF);
    } else {
        for (int64_t i = 0; i < shape->dims[axis]; i++) {
            buffer_add_string(g->out, i ? ", " : "[");
            write_elements(g, shape, axis + 1, constant);
        }
        buffer_add_char(g->out, ']');
    }
}

static void write_parameter(Generator *g, char name, const Sort *sort) {
    buffer_printf(g->out, "fn %c: ", name);
    sort_print(g->out, sort);
    buffer_add_string(g->out, " -> ");
    bind(g, name, sort);
}

static void write_literal(Generator *g, const Sort *sort, int size) {
    static const char *const strings[] = {"\"\"", "\"a\"", "\"ab\""};
    switch (sort->kind) {
    case SORT_INT: {
        int64_t value = choose_int(g);
        buffer_printf(g->out, value < 0 ? "(%" PRId64 ")" : "%" PRId64, value);
        return;
    }
    case SORT_FLOAT: write_float(g, choose_float(g)); return;
    case SORT_BOOL:
        buffer_add_string(g->out, random_percent(&g->random, 50) ? "true" : "false");
        return;
    case SORT_STRING: buffer_add_string(g->out, RANDOM_PICK(&g->random, strings)); return;
    case SORT_TENSOR:
        buffer_add_char(g->out, '(');
        write_elements(g, &sort->shape, 0, random_percent(&g->random, 50));
        break;
    case SORT_PAIR:
        buffer_add_char(g->out, '(');
        write_expression(g, sort->first, size);
        buffer_add_string(g->out, ", ");
        write_expression(g, sort->second, size);
        break;
    case SORT_FUNCTION:
        buffer_add_char(g->out, '(');
        write_parameter(g, name_at(random_below(&g->random, NAME_COUNT)), sort->first);
        write_expression(g, sort->second, size);
        g->depth--;
        break;
    }
    buffer_add_char(g->out, ')');
}

// Whether calls, patterns and subscripts lead from a value of one sort to the other.
static bool leads_to(const Sort *from, const Sort *to, bool may_call) {
    if (sort_equal(from, to) || (from->kind == SORT_TENSOR && to->kind == SORT_FLOAT))
        return true;
    if (from->kind == SORT_PAIR)
        return leads_to(from->first, to, may_call) || leads_to(from->second, to, may_call);
    return from->kind == SORT_FUNCTION && may_call && leads_to(from->second, to, may_call);
}

static void write_subscript(Generator *g, const Shape *shape) {
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        buffer_printf(g->out, "%s%u", axis ? ", " : "[",
                      random_below(&g->random, (size_t)shape->dims[axis]));
    buffer_add_char(g->out, ']');
}

// Writes the variable within the calls, patterns and subscript that lead to the wanted sort.
static void write_use(Generator *g, Variable variable, const Sort *wanted, int size) {
    const Sort *sort = variable.sort;
    if (sort_equal(sort, wanted)) {
        buffer_add_char(g->out, variable.name);
        return;
    }
    bool may_call = size > -CALLS_IN_LEAF;
    Buffer *out = g->out, use = {0};
    g->out = &use;
    buffer_add_char(&use, variable.name);
    while (!sort_equal(sort, wanted) && sort->kind != SORT_TENSOR) {
        if (sort->kind == SORT_FUNCTION) {
            buffer_add_char(&use, ' ');
            write_expression(g, sort->first, size > 1 ? size / 2 : size - 1);
            sort = sort->second;
            continue;
        }
        bool first = leads_to(sort->first, wanted, may_call) &&
                     (!leads_to(sort->second, wanted, may_call) || random_percent(&g->random, 50));
        Buffer pair = use;
        use = (Buffer){0};
        buffer_printf(&use, "(let %s = %s in it)", first ? "(it, _)" : "(_, it)",
                      buffer_text(&pair).data);
        buffer_free(&pair);
        sort = first ? sort->first : sort->second;
    }
    g->out = out;
    buffer_printf(out, use.size == 1 ? "%s" : "(%s)", buffer_text(&use).data);
    if (!sort_equal(sort, wanted))
        write_subscript(g, &sort->shape);
    buffer_free(&use);
}

// Favours the newest. NULL if no variable in sight leads to the sort.
static const Variable *choose_variable(Generator *g, const Sort *sort, int size) {
    const Variable *chosen = NULL;
    bool shadowed[NAME_COUNT] = {0};
    for (uint32_t i = g->depth; i-- > 0;) {
        const Variable *variable = &g->scope[i];
        bool usable = !shadowed[variable->name - 'a'] &&
                      (size <= 1 || variable->sort->kind == SORT_FUNCTION) &&
                      leads_to(variable->sort, sort, size > -CALLS_IN_LEAF);
        shadowed[variable->name - 'a'] = true;
        if (usable && (!chosen || random_percent(&g->random, 35)))
            chosen = variable;
    }
    return chosen;
}

static void write_size(Generator *g, Instance *instance, const char *hole) {
    if (*hole == 'M')
        shape_print(g->out, &sort_build(&instance->bindings, &hole)->shape);
    else
        buffer_printf(g->out, "%" PRId64, sort_size(&instance->bindings, *hole));
}

static void write_hole(Generator *g, Instance *instance, const char *hole) {
    SortBindings *bindings = &instance->bindings;
    const char *rest = hole + 1;
    switch (*hole) {
    case 'x':
    case 'y':
    case 'z': buffer_add_char(g->out, name_at(instance->first_name + *hole - 'x')); break;
    case '+':
        rest += strlen("x:");
        bind(g, name_at(instance->first_name + hole[1] - 'x'), sort_build(bindings, &rest));
        break;
    case '-': g->depth--; break;
    case ':': sort_print(g->out, sort_build(bindings, &rest)); break;
    case '#': write_size(g, instance, rest); break;
    case '~': write_float(g, random_real(&g->random) / 4); break;
    default: {
        int size = (instance->hole_size + 1) / 2 +
                   (int)random_below(&g->random, (size_t)instance->hole_size + 1);
        write_expression(g, sort_build(bindings, &hole), size);
    }
    }
}

static int count_expression_holes(const char *text) {
    int count = 0;
    for (; (text = strchr(text, '{')); text++)
        count += !strchr("xyz+-:#~", text[1]);
    return count;
}

static bool form_fits(Generator *g, const Form *form, const Sort *sort, SortBindings *bindings) {
    const char *pattern = form->sort;
    if (form->traits & g->recipe.banned)
        return false;
    *bindings = no_bindings(g);
    return sort_match(bindings, &pattern, sort);
}

static uint32_t weight_of(const Generator *g, const Form *form) {
    enum { FAVOUR = 8 };
    return form->weight * (form->traits & g->recipe.favoured ? FAVOUR : 1);
}

static const Form *choose_form(Generator *g, const Sort *sort, SortBindings *bindings) {
    uint32_t total = 0;
    for (size_t i = 0; i < form_count; i++)
        total += weight_of(g, &forms[i]);
    for (;;) {
        const Form *form = forms;
        for (uint32_t draw = random_below(&g->random, total); draw >= weight_of(g, form); form++)
            draw -= weight_of(g, form);
        if (form_fits(g, form, sort, bindings))
            return form;
    }
}

static void write_form(Generator *g, const Sort *sort, int size) {
    Instance instance = {.first_name = random_below(&g->random, NAME_COUNT)};
    const Form *form = choose_form(g, sort, &instance.bindings);
    int holes = count_expression_holes(form->text);
    instance.hole_size = (size - 1) / (holes > 1 ? holes : 1);
    uint32_t depth = g->depth;
    unsigned banned = g->recipe.banned;
    g->recipe.banned |= form->traits & FORM_LONG;
    buffer_add_char(g->out, '(');
    for (const char *at = form->text; *at; at++) {
        if (*at == '{') {
            write_hole(g, &instance, at + 1);
            at += strcspn(at, "}");
        } else {
            buffer_add_char(g->out, *at);
        }
    }
    buffer_add_char(g->out, ')');
    g->depth = depth;
    g->recipe.banned = banned;
}

// What it writes can stand as an argument. A size of 1 or less gives a leaf.
static void write_expression(Generator *g, const Sort *sort, int size) {
    const Variable *variable = choose_variable(g, sort, size);
    if (variable && random_percent(&g->random, size <= 1 ? 80 : 30))
        write_use(g, *variable, sort, size);
    else if (size <= 1)
        write_literal(g, sort, size);
    else
        write_form(g, sort, size);
}

static double choose_argument(Generator *g) {
    return g->recipe.extremes ? choose_float(g) : 2 * random_real(&g->random);
}

static void write_argument(Generator *g, Buffer *out, const Sort *sort) {
    int64_t count = 0;
    switch (sort->kind) {
    case SORT_INT: datum_write(out, &(Datum){DATUM_INT, .integer = choose_int(g)}); break;
    case SORT_FLOAT: datum_write(out, &(Datum){DATUM_FLOAT, .real = choose_argument(g)}); break;
    case SORT_BOOL:
        datum_write(out, &(Datum){DATUM_BOOL, .integer = random_percent(&g->random, 50)});
        break;
    case SORT_STRING: datum_write(out, &(Datum){DATUM_STRING, .bytes = text_of("a")}); break;
    case SORT_TENSOR:
        datum_write(out, &(Datum){DATUM_TENSOR, .shape = sort->shape});
        for (shape_count(&sort->shape, &count); count > 0; count--)
            datum_add_element(out, choose_argument(g));
        break;
    case SORT_PAIR:
        datum_write(out, &(Datum){DATUM_TUPLE, .count = 2});
        write_argument(g, out, sort->first);
        write_argument(g, out, sort->second);
        break;
    case SORT_FUNCTION: assert(!"a function cannot be an argument");
    }
}

Program program_generate(Recipe recipe) {
    Program program = {0};
    Generator g = {.recipe = recipe, .random = {.seed = recipe.seed}, .out = &program.source};
    arena_init(&g.arena, SIZE_MAX);
    SortBindings bindings = no_bindings(&g);
    while (*recipe.parameters) {
        const Sort *sort = sort_build(&bindings, &recipe.parameters);
        write_parameter(&g, name_at(g.depth), sort);
        write_argument(&g, &program.arguments, sort);
    }
    buffer_add_char(&program.source, '\n');
    const Sort *result = sort_build(&bindings, &recipe.result);
    write_form(&g, result, 2 + (int)random_below(&g.random, MAX_SIZE));
    arena_free(&g.arena);
    return program;
}

bool program_uses_math_library(const Program *program) {
    static const char *const names[] = {"exp", "log", "erf",     "sin",     "cos",
                                        "tan", "pow", "sigmoid", "softplus"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(buffer_text(&program->source).data, names[i]))
            return true;
    return false;
}

void generate_free(Program *program) {
    buffer_free(&program->source);
    buffer_free(&program->arguments);
}

void program_describe(Buffer *out, const Program *program) {
    Reader reader = reader_of(buffer_text(&program->arguments));
    for (const char *lead = "// args: "; reader.rest.size; lead = "; ") {
        buffer_add_string(out, lead);
        datum_display(out, &reader, false);
    }
    buffer_printf(out, "\n%s\n", buffer_text(&program->source).data);
}
