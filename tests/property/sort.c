#include "tests/property/sort.h"

#include <ctype.h>
#include <string.h>

static const char scalar_letters[] = "ifbs"; // in the order of SortKind

static bool belongs(const Sort *sort, char capital) {
    switch (sort->kind) {
    case SORT_FLOAT: return capital != 'M';
    case SORT_INT:
    case SORT_BOOL:
    case SORT_STRING: return strchr("ABTVQ", capital);
    case SORT_TENSOR: return capital != 'Q';
    case SORT_PAIR:
        return strchr("ABTVDE", capital) && belongs(sort->first, capital) &&
               belongs(sort->second, capital);
    case SORT_FUNCTION: break;
    }
    return strchr("ABT", capital);
}

int64_t sort_size(SortBindings *bindings, char letter) {
    // Few sizes, so that shapes often meet. The last is past the width of a vector register.
    static const int64_t sizes[] = {1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 9};
    if (isdigit((unsigned char)letter))
        return letter - '0';
    int64_t *size = &bindings->sizes[letter - 'a'];
    if (!*size)
        *size = RANDOM_PICK(bindings->random, sizes);
    return *size;
}

static bool match_shape(SortBindings *bindings, const char **pattern, const Shape *shape) {
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        char letter = *(*pattern)++;
        if (islower((unsigned char)letter) && !bindings->sizes[letter - 'a'])
            bindings->sizes[letter - 'a'] = shape->dims[axis];
        if (letter == ']' || sort_size(bindings, letter) != shape->dims[axis])
            return false;
    }
    return *(*pattern)++ == ']';
}

static bool match_parts(SortBindings *bindings, const char **pattern, const Sort *sort) {
    return sort_match(bindings, pattern, sort->first) &&
           sort_match(bindings, pattern, sort->second);
}

bool sort_match(SortBindings *bindings, const char **pattern, const Sort *sort) {
    char head = *(*pattern)++;
    if (isupper((unsigned char)head)) {
        const Sort **bound = &bindings->sorts[head - 'A'];
        if (!*bound)
            *bound = sort;
        return belongs(sort, head) && sort_equal(*bound, sort);
    }
    switch (sort->kind) {
    case SORT_TENSOR: return head == '[' && match_shape(bindings, pattern, &sort->shape);
    case SORT_PAIR:
        return head == '(' && match_parts(bindings, pattern, sort) && *(*pattern)++ == ')';
    case SORT_FUNCTION: return head == '>' && match_parts(bindings, pattern, sort);
    case SORT_INT:
    case SORT_FLOAT:
    case SORT_BOOL:
    case SORT_STRING: break;
    }
    return head == scalar_letters[sort->kind];
}

static const Sort *choose(const SortBindings *outer, char capital) {
    static const char *const patterns[] = {
        "i",   "i",   "i",   "f",   "f",    "f",    "f",     "f",     "b",     "b",
        "s",   "[n]", "[n]", "[n]", "[nm]", "[nm]", "[n22]", "(VA)",  "(DE)",  "(iN)",
        ">ii", ">ff", ">ff", ">NN", ">Nf",  ">VB",  ">i>ii", ">f>iN", ">>QQQ",
    };
    for (;;) {
        SortBindings inner = {.arena = outer->arena, .random = outer->random};
        const char *pattern = RANDOM_PICK(outer->random, patterns);
        if (strchr("NMQ", capital) && strchr("(>", *pattern))
            continue; // it cannot belong, and building it would come back here
        if (strchr("VDE", capital) && *pattern == '>')
            continue;
        const Sort *sort = sort_build(&inner, &pattern);
        if (belongs(sort, capital))
            return sort;
    }
}

const Sort *sort_build(SortBindings *bindings, const char **pattern) {
    char head = *(*pattern)++;
    if (isupper((unsigned char)head)) {
        const Sort **bound = &bindings->sorts[head - 'A'];
        if (!*bound)
            *bound = choose(bindings, head);
        return *bound;
    }
    Sort *sort = ARENA_NEW(bindings->arena, Sort);
    if (head == '[') {
        sort->kind = SORT_TENSOR;
        for (char letter; (letter = *(*pattern)++) != ']';)
            sort->shape.dims[sort->shape.rank++] = sort_size(bindings, letter);
    } else if (head == '(' || head == '>') {
        sort->kind = head == '(' ? SORT_PAIR : SORT_FUNCTION;
        sort->first = sort_build(bindings, pattern);
        sort->second = sort_build(bindings, pattern);
        *pattern += head == '(';
    } else {
        sort->kind = (SortKind)(strchr(scalar_letters, head) - scalar_letters);
    }
    return sort;
}

bool sort_equal(const Sort *a, const Sort *b) {
    return a->kind == b->kind && shape_equal(&a->shape, &b->shape) &&
           (!a->first || (sort_equal(a->first, b->first) && sort_equal(a->second, b->second)));
}

void sort_print(Buffer *out, const Sort *sort) {
    switch (sort->kind) {
    case SORT_INT: buffer_add_string(out, "int"); break;
    case SORT_FLOAT: buffer_add_string(out, "float"); break;
    case SORT_BOOL: buffer_add_string(out, "bool"); break;
    case SORT_STRING: buffer_add_string(out, "string"); break;
    case SORT_TENSOR:
        buffer_add_string(out, "tensor<float>");
        shape_print(out, &sort->shape);
        break;
    case SORT_PAIR:
    case SORT_FUNCTION:
        buffer_add_char(out, '(');
        sort_print(out, sort->first);
        buffer_add_string(out, sort->kind == SORT_PAIR ? ", " : " -> ");
        sort_print(out, sort->second);
        buffer_add_char(out, ')');
        break;
    }
}
