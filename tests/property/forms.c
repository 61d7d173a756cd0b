#include "tests/property/forms.h"

#include <stdio.h>

#include "tests/support/builtins.h"

enum { INEXACT = FORM_INEXACT, SENSITIVE = FORM_SENSITIVE, MAY_FAIL = FORM_MAY_FAIL };

// clang-format off
const Form forms[] = {
    // Bindings, calls and branches
    {14, 0, "T", "let {x} = {A} in\n{+x:A}{T}"},
    {10, 0, "T", "let {x} = {T} in\n{+x:T}{T}"},
    {2, 0, "T", "let {x}: {:A} = {A} in\n{+x:A}{T}"},
    {6, 0, "T", "let {x} = {>AT} in\n{+x:>AT}{T}"},
    {4, 0, "T", "let {x} = {>A>BT} in\n{+x:>A>BT}{T}"},
    {4, 0, "T", "let ({x}, {y}) = {(AB)} in\n{+x:A}{+y:B}{T}"},
    {2, 0, "T", "let ({x}, (_, {y}: {:B}), {z}) = ({A}, {(iB)}, {f}) in\n{+x:A}{+y:B}{+z:f}{T}"},
    {4, 0, "T", "{>AT} {A}"},
    {3, 0, "T", "{>A>BT} {A} {B}"},
    {12, 0, "T", "if {b} then {T} else {T}"},
    {3, 0, "T", "if {b} then {T} else if {b} then {T} else {T}"},
    {120, 0, ">AB", "fn {x}: {:A} -> {+x:A}{B}"},
    {80, 0, ">(AB)T", "fn ({x}: {:A}, {y}: {:B}) -> {+x:A}{+y:B}{T}"},
    {80, 0, "(AB)", "{A}, {B}"},

    // Polymorphism
    {2, 0, "T", "let first = fn p -> fn q -> p in first (first {T} {A}) (first {B} 0)"},
    {2, 0, "T", "let twice = fn f -> fn v -> f (f v) in twice {>TT} {T}"},
    {1, 0, "T", "let after = fn f -> fn g -> fn v -> f (g v) in after {>BT} {>AB} {A}"},
    {3, 0, "b", "let same = fn p -> fn q -> p == q in same (same {i} {i}) (same {s} {s})"},
    {3, 0, "[n]", "let by: float = {f} in let mix = fn t: tensor<float>['n] -> t * by - t in "
                  "let _ = mix {[m]} in mix {[n]}"},

    // Recursion, on a counter that stays below 5
    {3, 0, "T", "letrec go = fn {x}: int -> fn {y}: {:T} -> {+x:i}{+y:T}"
                "if {x} <= 0 then {y} else go ({x} - 1) {T}{-}{-} in\ngo ({i} % 5) {T}"},
    {2, 0, "T", "letrec go = fn k: int -> fn {x}: {:T} -> fn {y}: {:T} -> {+x:T}{+y:T}"
                "if k <= 0 then {T} else if {b} then go (k - 1) {y} {x} else go (k - 2) {T} {x}"
                "{-}{-} in\ngo 3 {T} {T}"},
    {3, 0, "T", "letrec down = fn {x}: int -> {+x:i}if {x} <= 0 then {T} else "
                "let {y} = down ({x} - 1) in {+y:T}{T}{-}{-} in\ndown ({i} % 5)"},
    {1, 0, "T", "letrec tree = fn k: int -> if k < 2 then {T} else "
                "{>T>TT} (tree (k - 1)) (tree (k - 2)) in\ntree 3"},
    {1, 0, "T", "letrec even = fn k: int -> fn {x}: {:T} -> {+x:T}"
                "letrec odd = fn j: int -> if j == 0 then {T} else even (j - 1) {T} in "
                "if k == 0 then {x} else odd (k - 1){-} in\neven (abs({i} % 5)) {T}"},
    {1, 0, "T", "letrec go = fn {x}: int -> fn done: ({:A} -> {:T}) -> {+x:i}if {x} <= 0 then "
                "done {A} else go ({x} - 1) (fn {y}: {:A} -> done {+y:A}{A}){-}{-} in\ngo 2 {>AT}"},
    {3, 0, "T", "fold({i} % 5, {T}, fn ({x}: int, {y}: {:T}) -> {+x:i}{+y:T}{T})"},
    {9, 0, "(A[n])", "scan({#n}, {A}, fn ({x}: int, {y}: {:A}) -> {+x:i}{+y:A}({A}, {f}))"},
    {6, 0, "[n2m]", "let (_, ys) = scan({#n}, {A}, fn (_, {y}: {:A}) -> {+y:A}({A}, {[2m]})) "
                    "in ys"},
    {3, 0, "[nm]", "let (_, ys) = scan({#n}, {A}, fn (_, {y}: {:A}) -> {+y:A}({A}, {[m]})) in ys"},

    // Operations that are here only to fail, or not, while their results go unused
    {1, MAY_FAIL, "T", "let _ = {i} / {i} in {T}"},
    {1, MAY_FAIL, "T", "let _ = log({N} + {~}) in {T}"},
    {1, MAY_FAIL, "T", "let _ = {i} * 4611686018427387904 in {T}"},

    // Ints and bools
    {20, 0, "i", "{i} + {i}"},
    {20, 0, "i", "{i} - {i}"},
    {12, 0, "i", "{i} * {i}"},
    {5, 0, "i", "-{i}"},
    {3, 0, "i", "abs({i})"},
    {4, 0, "i", "{i} / {#n}"},
    {4, 0, "i", "{i} % {#n}"},
    {5, MAY_FAIL, "i", "{i} / {i}"},
    {3, MAY_FAIL, "i", "{i} % {i}"},
    {3, 0, "i", "int(let d = {f} in 8.0 * d / (1.0 + d * d) + {~})"},
    {2, SENSITIVE | MAY_FAIL, "i", "int({f})"},
    {2, 0, "i", "size({M}, 0)"},
    {1, 0, "i", "size({[nm]}, 1)"},
    {2, 0, "i", "maximum({i}, minimum({i}, {i}))"},
    {1, INEXACT, "i", "argmax({[n]} + uniform({i}, [{#n}]))"},
    {1, INEXACT, "i", "argmin({[n]} + normal({i}, [{#n}]))"},
    {2, SENSITIVE, "i", "argmax({[n]}) - argmin({[m]})"},
    {12, 0, "b", "{i} < {i}"},
    {8, 0, "b", "{i} <= {i}"},
    {8, 0, "b", "{i} > {i}"},
    {8, 0, "b", "{i} >= {i}"},
    {8, 0, "b", "{i} == {i}"},
    {20, 0, "b", "{f} + {~} < {f}"},
    {10, 0, "b", "{f} >= {~}"},
    {8, SENSITIVE, "b", "{f} < {f}"},
    {8, SENSITIVE, "b", "{f} <= {f}"},
    {8, SENSITIVE, "b", "{f} > {f}"},
    {8, SENSITIVE, "b", "{f} >= {f}"},
    {10, SENSITIVE, "b", "{Q} == {Q}"},
    {10, SENSITIVE, "b", "{Q} != {Q}"},
    {10, 0, "b", "{b} && {b}"},
    {10, 0, "b", "{b} || {b}"},
    {10, 0, "b", "!{b}"},

    // Arithmetic on floats and tensors
    {20, 0, "N", "{N} + {N}"},
    {20, 0, "N", "{N} - {N}"},
    {24, 0, "N", "{N} * {N}"},
    {5, 0, "N", "-{N}"},
    {6, 0, "N", "{N} / (let d = {N} in 1.0 + d * d)"},
    {4, 0, "N", "sqrt(let d = {N} in 0.5 + d * d)"},
    {4, 0, "N", "relu({N} + {~})"},
    {2, 0, "N", "step({N} + {~})"},
    {2, 0, "N", "abs({N} + {~})"},
    // On a huge operand the steps of floor and int are so fine that they look like a slope.
    {1, 0, "N", "floor(let d = {N} in 8.0 * d / (1.0 + d * d) + {~})"},
    {1, SENSITIVE, "N", "floor({N})"},
    {2, 0, "N", "maximum({N} + {~}, {N})"},
    {2, 0, "N", "minimum({f} + {~}, {N})"},
    {1, MAY_FAIL, "N", "{N} / float({i})"},
    {1, MAY_FAIL, "N", "sqrt({N} + {~})"},
    {6, SENSITIVE | MAY_FAIL, "N", "{N} / {N}"},
    {2, SENSITIVE | MAY_FAIL, "N", "sqrt({N})"},
    {3, SENSITIVE, "N", "relu({N}) - step({N})"},
    {3, SENSITIVE, "N", "maximum({N}, minimum({N}, {f}))"},
    {4, 0, "f", "float({i})"},
    {4, 0, "M", "{M} + {f}"},
    {4, 0, "M", "{f} - {M}"},
    {4, 0, "M", "{M} - {f}"},
    {8, 0, "M", "{f} * {M}"},
    {2, 0, "M", "{M} / (2.0 + sin({f}))"},
    {2, 0, "M", "{f} / (let d = {M} in 1.0 + d * d)"},

    // The math library, which is exact only on floats
    {3, SENSITIVE, "f", "exp({f})"},
    {2, SENSITIVE | MAY_FAIL, "f", "log({f})"},
    {2, SENSITIVE | MAY_FAIL, "f", "pow({f}, {f})"},
    {3, SENSITIVE, "f", "sin({f}) * cos({f})"},
    {3, SENSITIVE, "f", "tanh({f}) + sigmoid({f}) - erf({f})"},
    {5, INEXACT, "N", "exp(let d = {N} in d / (1.0 + d * d))"},
    {5, INEXACT, "N", "log(let d = {N} in 1.5 + d * d)"},
    {3, INEXACT, "N", "pow(1.5 + sin({N}), cos({f}))"},
    {1, INEXACT, "N", "pow({N}, 2.0)"},
    {4, INEXACT, "N", "tanh({N})"},
    {3, INEXACT, "N", "sigmoid({N})"},
    {3, INEXACT, "N", "sin({N})"},
    {3, INEXACT, "N", "cos({N})"},
    {2, INEXACT, "N", "erf({N})"},

    // Products and reductions
    {14, INEXACT, "f", "dot({[k]}, {[k]})"},
    {10, INEXACT, "[n]", "dot({[nk]}, {[k]})"},
    {10, INEXACT, "[n]", "dot({[k]}, {[kn]})"},
    {12, INEXACT, "[nm]", "dot({[nk]}, {[km]})"},
    {5, INEXACT, "[nm]", "dot(transpose({[kn]}), {[km]})"},
    {5, INEXACT, "[nm]", "dot({[nk]}, transpose({[mk]}))"},
    {4, 0, "[nm]", "outer({[n]}, {[m]})"},
    {10, INEXACT, "f", "sum({M})"},
    {3, INEXACT, "f", "mean({M})"},
    {2, INEXACT, "f", "logsumexp({M})"},
    {1, INEXACT, "f", "max({M} + uniform({i}, {#M}))"},
    {1, INEXACT, "f", "min({M} + uniform({i}, {#M}))"},
    {1, INEXACT, "f", "sum({[n]}, 0)"},
    {1, INEXACT, "[n]", "max({[kn]} + uniform({i}, [{#k}, {#n}]), 0)"},
    {1, INEXACT, "[n]", "logsumexp({[nk]}, 1)"},
    {1, INEXACT, "[nm]", "mean({[2nm]}, 0)"},
    {1, INEXACT, "[nm]", "logsumexp({[nm2]}, 2)"},
    {3, INEXACT, "[n]", "sum({[kn]}, 0)"},
    {2, INEXACT, "[n]", "mean({[nk]}, 1)"},
    {2, INEXACT, "[n]", "logsumexp({[kn]}, 0)"},
    {1, INEXACT, "[n]", "min({[nk]} + normal({i}, [{#n}, {#k}]), 1)"},
    {2, INEXACT, "[nm]", "sum({[n2m]}, 1)"},
    {3, INEXACT, "M", "softmax({M})"},

    // Making and rearranging tensors
    {12, 0, "[2]", "[{f}, {f}]"},
    {12, 0, "[3]", "[{f}, {f}, {f}]"},
    {12, 0, "[22]", "[[{f}, {f}], [{f}, {f}]]"},
    {10, 0, "[nm]", "transpose({[mn]})"},
    {6, 0, "[nm]", "reshape({[mn]}, [{#n}, {#m}])"},
    {3, 0, "[n]", "reshape({[1n]}, [{#n}])"},
    {3, 0, "[nm]", "broadcast({[m]}, {[nm]}, 0)"},
    {3, 0, "[nm]", "broadcast({[n]}, {[nm]}, 1)"},
    {1, 0, "[n]", "broadcast({f}, {[n]}, 0)"},
    {4, 0, "[nkm]", "broadcast({[nm]}, {[nkm]}, 1)"},
    {4, 0, "[nkm]", "reshape({[mkn]}, [{#n}, {#k}, {#m}])"},
    {3, 0, "[4]", "reshape({[22]}, ['n])"},
    {1, 0, "M", "reshape(reshape({M}, [1, 1, 1, 1, 1, 1, 1, 'n]), {#M})"},
    {5, 0, "[3]", "concat({[1]}, {[2]})"},
    {5, 0, "[3m]", "concat({[2m]}, {[1m]})"},
    {1, 0, "M", "zeros({#M})"},
    {1, 0, "M", "ones({#M})"},
    {1, 0, "M", "uniform({i}, {#M})"},
    {3, 0, "M", "map({>ff}, {M})"},
    {1, INEXACT, "M", "map(sin, {M})"},
    {1, INEXACT, "f", "let reduce = mean in reduce {[n]}"},
    {2, 0, "[n]", "let back = fn t: tensor<float>['n] -> "
                  "build([size(t, 0)], fn j -> t[size(t, 0) - 1 - j]) in back {[n]}"},
    {4, 0, "[nkm]", "build([{#n}, {#k}, {#m}], fn ({x}: int, _, {y}: int) -> {+x:i}{+y:i}{f})"},
    {4, 0, "[n]", "build([{#n}], fn {x}: int -> {+x:i}{f})"},
    {4, 0, "[nm]", "build([{#n}, {#m}], fn ({x}: int, {y}: int) -> {+x:i}{+y:i}{f})"},

    // Subscripts. An index that goes through a call is checked only at run time.
    {5, 0, "f", "{[n]}[abs({i} % {#n})]"},
    {3, 0, "f", "{[nm]}[{#n} - 1, abs({i} % {#m})]"},
    {2, 0, "f", "let at = abs({i} % {#m}) in {[nm]}[abs({i} % {#n})][at]"},
    {1, MAY_FAIL, "f", "{[n]}[(fn k: int -> k) {i}]"},
    {3, 0, "[n]", "{[kn]}[abs({i} % {#k})]"},
    {3, 0, "[n]", "{[nk]}[:, abs({i} % {#k})]"},
    {3, 0, "[2]", "{[3]}[1:]"},
    {3, 0, "[2]", "let at = abs({i} % 3) in {[4]}[at:at + 2]"},
    {3, 0, "[n2]", "{[n3]}[:, 0:2]"},
    {2, 0, "[2]", "let at = 1 + abs({i} % 3) in {[k4]}[0, at - 1:at + 1]"},
    {2, 0, "[22]", "{[33]}[1:, :2]"},
    {2, 0, "[nm]", "{[n2m]}[:, abs({i} % 2)]"},
    {1, MAY_FAIL, "[2]", "let at = (fn k: int -> k) {i} in {[4]}[at:at + 2]"},

    // Derivatives
    {10, INEXACT, "D", "grad (fn {x}: {:D} -> {+x:D}{f}{-}) {D}"},
    {4, INEXACT, "D", "grad {>Df} {D}"},
    {2, INEXACT, "f", "grad (grad {>ff}) {f}"},
    {3, INEXACT, "T", "let ({x}, {y}) = value_and_grad {>Df} {D} in\n{+x:f}{+y:D}{T}"},
    {20, INEXACT, ">DD", "grad {>Df}"},
};
// clang-format on

const size_t form_count = COUNT_OF(forms);

static bool is_used_under_grad(const char *builtin) {
    for (size_t i = 0; i < form_count; i++)
        if (!(forms[i].traits & (SENSITIVE | MAY_FAIL)) &&
            builtins_mention(text_of(forms[i].text), builtin))
            return true;
    return false;
}

bool forms_use_every_builtin(void) {
    bool complete = true;
    for (const char *const *name = builtins_names; *name; name++)
        if (!is_used_under_grad(*name)) {
            fprintf(stderr, "FAILED: no form of the random programs has `%s` under grad\n", *name);
            complete = false;
        }
    return complete;
}
