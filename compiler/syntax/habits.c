#include "compiler/syntax/habits.h"

#include <string.h>

typedef struct {
    const char *spellings; // with a space between them
    const char *hint;
} Habit;

static const Habit names[] = {
    {"fun lambda function func", "a function is written `fn x -> body`"},
    {"def", "a function is defined as `let f = fn x -> body in …`"},
    {"var val const", "a name is bound by `let x = value in …`"},
    {"return", "there is no `return`: a function gives the value of its body"},
    {"for while range", "loop with `fold(n, init, fn (i, state) -> …)`, `map(f, t)` or `letrec`"},
    {"match elif elsif", "choose with `if a then x else if b then y else z`"},
    {"np numpy jnp jax torch math Array List",
     "there are no modules: builtins such as `dot`, `sum` and `zeros` are always in scope"},
    {"import from", "`import \"std/stats\"` lines go at the very start, with the name in quotes"},
    {"printf println print_int print_float print_endline", "`print(x)` writes any value"},
    {"True False", "the booleans are `true` and `false`"},
    {"and", "write `&&`; to bind two names, write a `let … in` for each"},
    {"or", "write `||`"},
    {"not", "write `!`"},
    {"mod", "write `a % b`"},
    {"fst snd", "take a tuple apart with a pattern: `let (a, b) = pair in …`"},
    {"len length shape", "`size(t, 0)` is the length of a tensor's first axis"},
    {"matmul", "`dot(a, b)` multiplies matrices and vectors"},
    {"array tensor", "a tensor is written with brackets alone: `[1.0, 2.0]`"},
    {"arange linspace", "`build([n], fn i -> float(i))` makes a tensor from its indices"},
    {"rand randn random", "`uniform(seed, [n])` and `normal(seed, [n])` give random tensors"},
    {"concatenate append vstack hstack", "`concat(a, b, axis)` joins tensors along an axis"},
    {"stack", "`[u, v]` stacks tensors of one shape"},
    {"identity", "`eye(n)` is the identity matrix"},
    {"inv", "write `inverse(a)`, or `solve(a, b)` for its product with `b`"},
    {"diag", "`diagonal(m)` reads a diagonal, and `eye(n) * outer(v, ones([n]))` makes one"},
    {"trace", "write `sum(diagonal(m))`"},
    {"det slogdet", "`logdet(a)` is the logarithm of the determinant's absolute value"},
    {"arctan arcsin arccos arctan2", "the inverses are `asin`, `acos`, `atan` and `atan2`"},
    {"gammaln", "write `lgamma(x)`"},
    {"jacfwd jacrev", "write `jacobian f x`, which chooses the cheaper mode"},
    {"vmap", "`build([size(t, 0)], fn i -> f t[i])` applies `f` to each row"},
    {"nan NaN", "`inf - inf` is NaN, and `isnan(x)` tests for it"},
    {"float_of_int", "write `float(n)`"},
    {"int_of_float truncate", "write `int(x)`"},
    {"ln", "`log` is the natural logarithm"},
    {"log2 log10", "divide by the logarithm of the base: `log(x) / log(10.0)`"},
    {"sign", "write `step(x) - step(-x)`"},
    {"round", "write `floor(x + 0.5)`"},
    {"clip clamp", "write `minimum(maximum(x, low), high)`"},
    {"where", "choose for each element with `map(fn x -> if … then … else …, t)`"},
    {"zeros_like ones_like", "`0.0 * t` has the shape of `t`, and so does `0.0 * t + 1.0`"},
    {"exit quit help", "in the REPL, `:quit` leaves and `:help` lists the commands"},
    {"power", "write `pow(x, 2.0)`"},
    {"None newaxis",
     "`reshape(v, [size(v, 0), 1])` adds an axis, and `broadcast` and `outer` repeat a vector"},
    {"axis", "an axis is a plain operand: `sum(t, 0)`"},
};

static const Habit signs[] = {
    {"**", "there is no power operator: write `pow(x, 2.0)`"},
    {"+. -. *. /.", "floats use the same `+ - * /` as ints, and a digit on each side of the point"},
    {"(*", "comments are written `// …` or `/* … */`"},
    {"()", "there is no `()` value: a function takes one argument, and a tuple two or more"},
    {"=>", "a function's arrow is `->`"},
    {"<> /=", "write `!=`"},
    {"===", "write `==`"},
    {"+= -= *= := <-", "nothing is ever assigned to: bind a new value with `let x = … in`"},
    {"::", "a slice has no step: it is `start:end`"},
    {";;", "one `;` separates expressions, and a `let` goes on with `in`"},
    {"[|", "a tensor is written `[1.0, 2.0]`"},
    {"|>", "there is no pipe: write `f x`"},
    {".(", "a subscript is written `v[i]`"},
};

static const Habit items[] = {
    {"T", "write `transpose(m)`"},
    {"shape size length", "write `size(t, axis)`"},
    {"at", "write `update(t, i, x)`"},
};

typedef struct {
    uint32_t first, last;
    const char *name, *hint;
} Character;

static const Character characters[] = {
    {0, 0, "a NUL byte", "if the file is UTF-16, save it as UTF-8"},
    {0x1B, 0x1B, "a terminal escape", "this looks like coloured output; save the plain text"},
    {'#', '#', NULL, "comments are written `// …` or `/* … */`"},
    {'@', '@', NULL, "write `dot(a, b)` for a matrix product"},
    {'^', '^', NULL, "there is no power operator: write `pow(x, 2.0)`"},
    {'&', '&', NULL, "write `&&`"},
    {'|', '|', NULL, "write `||`"},
    {'.', '.', NULL, "a point goes between digits, or before an item's name, as in `p.w`"},
    {'\'', '\'', NULL, "a string takes double quotes, and a name cannot hold `'`"},
    {'\\', '\\', NULL, "a function is written `fn x -> body`"},
    {'?', '?', NULL, "choose with `if a then x else y`"},
    {'{', '{', NULL, "group with parentheses; a tuple with names is `(w = 1.0, b = 2.0)`"},
    {0xB2, 0xB3, "a superscript", "write `x * x` or `pow(x, 3.0)`"},
    {0xB5, 0xB5, "a micro sign", "names are ASCII: spell it out, as `mu`"},
    {0xC0, 0xD6, "an accented letter", "names are ASCII letters, digits and `_`"},
    {0xD8, 0xF6, "an accented letter", "names are ASCII letters, digits and `_`"},
    {0xF8, 0x24F, "an accented letter", "names are ASCII letters, digits and `_`"},
    {0x3C0, 0x3C0, "a Greek letter", "names are ASCII: write `pi`"},
    {0x370, 0x3FF, "a Greek letter", "names are ASCII: spell it out, as `theta` or `sigma`"},
    {0x400, 0x52F, "a Cyrillic letter", "names are ASCII letters, digits and `_`"},
    {0x221E, 0x221E, "an infinity sign", "write `inf`"},
    {0xD7, 0xD7, "a multiplication sign", "write `*`"},
    {0x200B, 0x200D, "a zero-width character", "delete it"},
    {0x2010, 0x2015, "a Unicode dash", "write the ASCII minus `-`"},
    {0x2018, 0x201F, "a curly quote", "write a straight `\"` around a string, or `'` as in `'n`"},
    {0x2192, 0x2192, "a Unicode arrow", "write `->`"},
    {0x2212, 0x2212, "a Unicode minus", "write the ASCII minus `-`"},
    {0xFEFF, 0xFEFF, "a byte order mark", "delete it: one may only start the file"},
};

static bool is_spelt(const Habit *habit, Text text, bool prefix) {
    for (const char *at = habit->spellings; *at;) {
        Text spelling = {at, strcspn(at, " ")};
        Text start = {text.data, prefix && spelling.size < text.size ? spelling.size : text.size};
        if (text_equal(spelling, start))
            return true;
        at += spelling.size + (at[spelling.size] == ' ');
    }
    return false;
}

static const char *find_hint(const Habit *habits, size_t count, Text text, bool prefix) {
    for (size_t i = 0; i < count; i++)
        if (is_spelt(&habits[i], text, prefix))
            return habits[i].hint;
    return NULL;
}

const char *habits_name_hint(Text name) {
    return find_hint(names, COUNT_OF(names), name, false);
}

const char *habits_sign_hint(Text rest) {
    return find_hint(signs, COUNT_OF(signs), rest, true);
}

const char *habits_item_hint(Text name) {
    return find_hint(items, COUNT_OF(items), name, false);
}

static Character find_character(uint32_t code_point) {
    for (size_t i = 0; i < COUNT_OF(characters); i++)
        if (characters[i].first <= code_point && code_point <= characters[i].last)
            return characters[i];
    return (Character){0};
}

const char *habits_character_name(uint32_t code_point) {
    return find_character(code_point).name;
}

const char *habits_character_hint(uint32_t code_point) {
    return find_character(code_point).hint;
}
