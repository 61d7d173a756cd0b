#include "tests/property/forms.h"

#include <stdio.h>

#include "tests/support/builtins.h"

enum {
    INEXACT = FORM_INEXACT,
    SENSITIVE = FORM_SENSITIVE,
    MAY_FAIL = FORM_MAY_FAIL,
    STOPS = FORM_STOPS_GRADIENT,
    LOOP = FORM_LOOP,
    LONG = FORM_LOOP | FORM_LONG | FORM_INEXACT,
};

// clang-format off
// Each of these binds w to a tensor that is too long for a literal.
#define LONG_VECTOR "let w = dot(uniform(1, [40, {#n}]) - 0.5, {[n]}) in "
#define LONG_MATRIX "let w = sin(outer(uniform(1, [20]), {[n]}) + 1.0) in "
// Gives the holes after it two floats to use.
#define READ(first, second) "let ({x}, {y}) = (" first ", " second ") in {+x:f}{+y:f}"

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

    {2, 0, "N", "let square = fn p -> p * p in let _ = (square {i}, square {M}) in square {N}"},
    {1, INEXACT, "f", "let total = fn p -> sum(p * p) in total {M} - total {[n]}"},
    {2, 0, "[2]", "let gaps = fn t: tensor<float>['n] -> t[1:] - t[:size(t, 0) - 1] in gaps (gaps {[4]})"},
    {2, LOOP, "[n]", "let ramp = fn count: size -> build([count], fn {x}: int -> {+x:i}{f}{-}) in ramp {#n}"},

    // Tuples with names, and arithmetic on tuples
    {2, 0, "T", "let p = (left = {A}, right = {T}) in p.right"},
    {1, 0, "T", "let ({x}, {y}) = (left = {A}, right = {B}) in\n{+x:A}{+y:B}{T}"},
    {10, 0, "(DE)", "{(DE)} * {f} - {(DE)}"},
    {5, INEXACT, "(DE)", "tanh({(DE)})"},
    {2, INEXACT, "f", "sum({(DE)})"},

    // Failing, and looking inside
    {2, 0, "T", "try({T}, {T})"},
    {2, 0, "T", "try(let _ = 1 / ({i} % 2) in {T}, {T})"},
    {1, 0, "T", "try(let {x} = {T} in {+x:T}let _ = log({N} + {~}) in {x}{-}, {T})"},
    {1, LOOP, "T", "fold(3, {T}, fn ({x}: int, {y}: {:T}) -> {+x:i}{+y:T}"
                   "try(let _ = 1 / ({x} - {i} % 3) in {T}, {y}))"},
    {1, 0, "T", "try(let _ = assert({b}, \"refused\") in {T}, {T})"},
    {2, 0, "V", "print({V})"},
    {1, 0, "T", "let _ = print({i}) in {T}"},

    // Recursion, on a counter that stays below 5
    {3, LOOP, "T", "letrec go = fn {x}: int -> fn {y}: {:T} -> {+x:i}{+y:T}"
                "if {x} <= 0 then {y} else go ({x} - 1) {T}{-}{-} in\ngo ({i} % 5) {T}"},
    {2, LOOP, "T", "letrec go = fn k: int -> fn {x}: {:T} -> fn {y}: {:T} -> {+x:T}{+y:T}"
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
    {3, LOOP, "T", "fold({i} % 5, {T}, fn ({x}: int, {y}: {:T}) -> {+x:i}{+y:T}{T})"},
    {9, LOOP, "(A[n])", "scan({#n}, {A}, fn ({x}: int, {y}: {:A}) -> {+x:i}{+y:A}({A}, {f}))"},
    {6, LOOP, "[n2m]", "let (_, ys) = scan({#n}, {A}, fn (_, {y}: {:A}) -> {+y:A}({A}, {[2m]})) "
                    "in ys"},
    {3, LOOP, "[nm]", "let (_, ys) = scan({#n}, {A}, fn (_, {y}: {:A}) -> {+y:A}({A}, {[m]})) in ys"},

    {2, LOOP, "([n][nm])", "let (_, ys) = scan({#n}, {A}, fn (_, {y}: {:A}) -> {+y:A}({A}, {(f[m])})) in ys"},
    {2, LOOP, "([n][nm])", "build([{#n}], fn {x}: int -> {+x:i}{(f[m])})"},
    {2, LOOP, "N", "fold({i} % 5, {N}, fn ({x}: int, {y}: {:N}) -> {+x:i}{+y:N}{y} + {N})"},
    // These are too long to be unrolled, and long enough for vector loops.
    {1, LONG, "f", "mean(build([70], fn k -> let {x} = 0.03 * float(k) in {+x:f}{f}))"},
    {1, LONG, "f", "let w = uniform({i}, [70]) in mean(map({>ff}, w) * w)"},
    {1, LONG, "f", "fold(20, {f}, fn (k, {y}: float) -> let {x} = k % 3 in {+x:i}{+y:f}tanh({f}))"},

    // Loops that walk along tensors, which is what the optimiser proves bounds for and vectorises
    {3, LOOP, "[n]", "let (p, q) = ({[n]}, {[n]}) in build([{#n}], fn k -> " READ("p[k]", "q[{#n} - 1 - k]") "{f})"},
    {3, LOOP, "[nm]", "let (p, q) = ({[mn]}, {[m]}) in build([{#n}, {#m}], fn (k, j) -> " READ("p[j, k]", "q[j]") "{f})"},
    {2, LOOP, "[nm]", "let p = {[nm]} in build([{#n}], fn k -> let {x} = p[k] in {+x:[m]}{[m]})"},
    {2, LOOP, "T", "let p = {[n]} in fold({#n}, {T}, fn (k, {y}: {:T}) -> let {x} = p[k] in {+x:f}{+y:T}{T})"},
    {2, LOOP, "[n]", "let p = {[n]} in let (_, ys) = scan({#n}, {f}, fn (k, s) -> " READ("p[k]", "s") "({f}, {f})) in ys"},
    {2, LONG, "f", LONG_VECTOR "dot(build([39], fn k -> " READ("w[k + 1]", "w[k]") "{f}), uniform(2, [39])) / 9.0"},
    {1, LONG, "f", LONG_VECTOR "mean(build([20], fn k -> " READ("w[2 * k]", "w[39 - k]") "{f}))"},
    {1, LONG, "f", LONG_VECTOR "mean(build([38], fn k -> let {x} = w[k:k + 3] in {+x:[3]}{f}))"},
    {1, LONG, "f", LONG_VECTOR "max(build([40], fn k -> " READ("w[k]", "w[0]") "{f} + 0.0137 * float(k)))"},
    {2, LONG, "f", LONG_VECTOR "fold(40, {f}, fn (k, s) -> " READ("w[k]", "w[k / 2]") "s - 0.1 * {f})"},
    {1, LONG, "f", LONG_VECTOR "fold(40, 0.0, fn (k, s) -> " READ("w[k]", "float(k % 3)") "if {b} then s + 0.1 * {f} else s)"},
    {1, LONG, "f", LONG_VECTOR "let stop = {i} % 41 in fold(stop, 0.0, fn (k, s) -> " READ("w[k]", "w[stop - 1 - k]") "s + 0.1 * {f})"},
    {1, LONG, "f", LONG_VECTOR "mean(fold(39, w, fn (k, t) -> " READ("t[k]", "t[k + 1]") "update(t, k + 1, sin({f}))))"},
    {1, LONG | MAY_FAIL, "f", LONG_VECTOR "let by = {i} in mean(build([36], fn k -> " READ("w[k + by]", "log(float(k + by))") "{f}))"},
    {2, LONG, "[n]", LONG_MATRIX "build([{#n}], fn j -> mean(build([20], fn k -> " READ("w[k, j]", "w[k, 0]") "{f})))"},
    {2, LONG, "[n]", LONG_MATRIX "mean(build([20, {#n}], fn (k, j) -> " READ("w[k, j]", "transpose(w)[j][19 - k]") "{f}), 0)"},
    {2, LONG, "[n]", LONG_MATRIX "fold(20, {[n]}, fn (k, s) -> let {x} = w[k] in {+x:[n]}s + 0.1 * {[n]})"},
    {1, LONG, "f", LONG_MATRIX "mean(build([20], fn k -> fold(k, 0.0, fn (j, s) -> " READ("w[k, 0]", "w[j, {#n} - 1]") "s + 0.1 * {f})))"},

    // Reductions and subscripts of a build, which the optimiser fuses, errors and all
    {3, LOOP | INEXACT, "f", "sum(build([{#n}], fn {x}: int -> {+x:i}{f}))"},
    {2, LOOP | INEXACT, "[m]", "sum(build([{#n}], fn {x}: int -> {+x:i}{[m]}), 0)"},
    {2, LOOP | INEXACT, "f", "min(build([{#n}], fn {x}: int -> {+x:i}{f} + 0.0137 * float({x})))"},
    {1, LOOP | INEXACT, "f", "logsumexp(build([{#n}], fn {x}: int -> {+x:i}{f}))"},
    {2, LOOP, "f", "let at = abs({i} % {#n}) in build([{#n}], fn {x}: int -> {+x:i}{f})[at]"},
    {1, LOOP | MAY_FAIL, "f", "let at = {i} in build([{#n}], fn {x}: int -> {+x:i}{f} / float({x} - at))[0]"},
    {1, LOOP | MAY_FAIL, "[n]", "let (t, by) = ({[n]}, {i} % 3) in build([{#n}], fn k -> t[k + by]) + {[n]}"},
    {1, LOOP | MAY_FAIL, "[n]", "let (p, q) = ({i}, {i}) in "
                                "map(fn z -> sqrt(z + 1.5), build([{#n}], fn k -> float(q / (k - p))))"},
    {1, LONG | MAY_FAIL, "f", "let (p, q) = ({i} * 9, {i} * 9) in "
                                        "mean(build([70], fn k -> sqrt(float(abs(k - p)) - 0.5) / float(k - q)))"},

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
    {2, 0, "b", "isnan({f})"},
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
    {1, 0, "f", "minimum(pi * {f}, inf)"},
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
    {2, SENSITIVE | MAY_FAIL, "f", "log1p({f}) + asin({f}) - acos({f})"},
    {1, SENSITIVE | MAY_FAIL, "f", "lgamma({f}) + tan({f})"},
    {1, SENSITIVE, "f", "atan2({f}, {f}) + sinh({f}) - cosh({f}) + expm1({f})"},
    {1, INEXACT, "N", "log1p(let d = {N} in d * d)"},
    {1, INEXACT, "N", "expm1(sin({N}))"},
    {1, INEXACT, "N", "softplus({N})"},
    {1, INEXACT, "N", "tan(atan({N}) * 0.5)"},
    {1, INEXACT, "N", "asin(0.9 * sin({N})) - acos(0.9 * cos({f}))"},
    {1, INEXACT, "N", "sinh(tanh({N})) * cosh(sin({f}))"},
    {1, INEXACT, "N", "lgamma(2.5 + sin({N}))"},
    {1, INEXACT, "N", "atan2({N}, 1.5 + sin({N}))"},

    // Linear algebra, on matrices that are far from singular
    {2, INEXACT, "[n]", "solve(tanh({[nn]}) + 12.0 * eye({#n}), {[n]})"},
    {1, INEXACT, "[nm]", "solve(tanh({[nn]}) + 12.0 * eye({#n}), {[nm]})"},
    {1, INEXACT, "[nn]", "inverse(tanh({[nn]}) + 12.0 * eye({#n}))"},
    {1, INEXACT, "f", "logdet(tanh({[nn]}) - 12.0 * eye({#n}))"},
    {1, INEXACT, "[nn]", "cholesky(tanh({[nn]}) + 12.0 * eye({#n}))"},
    {2, INEXACT, "([3][33])", "eigh(tanh({[33]}) + [[0.0, 0.0, 0.0], [0.0, 7.0, 0.0], [0.0, 0.0, 15.0]])"},
    {1, 0, "[n]", "diagonal({[nn]})"},
    {1, INEXACT, "f", "norm({M} + {~})"},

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
    {2, INEXACT, "[nm]", "dot({[nmk]}, {[k]})"},
    {2, INEXACT, "[nkm]", "dot({[n2]}, {[2km]})"},
    {2, INEXACT, "[n]", "cumsum({[n]})"},
    {1, INEXACT, "[nm]", "cumsum({[nm]}, 0) - cumsum({[nm]}, 1)"},
    {1, INEXACT, "[n]", "argmax({[kn]} + uniform({i}, [{#k}, {#n}]), 0)"},
    {1, SENSITIVE, "[n]", "argmin({[nk]}, 1)"},
    {1, INEXACT, "[n]", "sort({[n]} + uniform({i}, [{#n}]))"},
    {2, SENSITIVE, "[n]", "sort({[n]}) + argsort({[n]})"},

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
    {3, 0, "[n3]", "concat({[n1]}, {[n2]}, 1)"},
    {3, 0, "[2n]", "let (p, q) = ({[n]}, {[n]}) in [p, q]"},
    {3, 0, "[nkm]", "transpose({[mnk]}, [1, 2, 0])"},
    {3, LOOP, "[nm]", "build([{#n}], fn {x}: int -> {+x:i}{[m]})"},
    {1, 0, "M", "zeros({#M})"},
    {1, 0, "M", "ones({#M})"},
    {1, 0, "M", "uniform({i}, {#M})"},
    {3, LOOP, "M", "map({>ff}, {M})"},
    {1, INEXACT, "M", "map(sin, {M})"},
    {1, INEXACT, "f", "let reduce = mean in reduce {[n]}"},
    {2, 0, "[n]", "let back = fn t: tensor<float>['n] -> "
                  "build([size(t, 0)], fn j -> t[size(t, 0) - 1 - j]) in back {[n]}"},
    {4, LOOP, "[nkm]", "build([{#n}, {#k}, {#m}], fn ({x}: int, _, {y}: int) -> {+x:i}{+y:i}{f})"},
    {4, LOOP, "[n]", "build([{#n}], fn {x}: int -> {+x:i}{f})"},
    {4, LOOP, "[nm]", "build([{#n}, {#m}], fn ({x}: int, {y}: int) -> {+x:i}{+y:i}{f})"},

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
    {2, 0, "[n]", "take({[n]}, argsort(uniform({i}, [{#n}])))"},
    {2, 0, "[2m]", "take({[nm]}, [float(abs({i} % {#n})), 0.0])"},
    {1, MAY_FAIL, "[1]", "take({[n]}, [float({i})])"},

    // Updates. The tensor often has other uses, before the update or after it.
    {4, 0, "[n]", "update({[n]}, abs({i} % {#n}), {f})"},
    {3, 0, "[nm]", "update({[nm]}, (abs({i} % {#n}), {#m} - 1), {f})"},
    {3, 0, "[nm]", "update({[nm]}, abs({i} % {#n}), {[m]})"},
    {1, MAY_FAIL, "[n]", "update({[n]}, (fn k: int -> k) {i}, {f})"},
    {2, 0, "[n]", "let {x} = {[n]} in {+x:[n]}let changed = update({x}, 0, {f}) in changed * {[n]} + {x}"},
    {2, 0, "[m]", "let t = {[nm]} in let row = t[0] in let changed = update(t, 0, {[m]}) in changed[0] - row"},
    {3, LOOP, "[n]", "fold({i} % 7, {[n]}, fn ({x}: int, {y}: {:[n]}) -> {+x:i}{+y:[n]}"
                     "update({y}, {x} % {#n}, {f}))"},
    {2, LOOP, "[n]", "let t = {[n]} in t - fold({#n}, t, fn (k, {y}: {:[n]}) -> {+y:[n]}"
                     "update({y}, k, {y}[{#n} - 1 - k] * t[k] + {f}))"},
    {2, LOOP, "[nm]", "fold({#n}, {[nm]}, fn ({x}: int, {y}: {:[nm]}) -> {+x:i}{+y:[nm]}"
                      "if {b} then update({y}, {x}, {[m]}) else {y})"},
    {1, LOOP, "[nm]", "fold({#n}, {[nm]}, fn (k, t) -> fold({#m}, t, fn (j, {y}: {:[nm]}) -> {+y:[nm]}"
                      "update({y}, (k, j), {y}[0, j] * 0.5 + {f})))"},
    {1, 0, "[n]", "let t = {[n]} in try(let changed = update(t, 0, {f}) in let _ = 1 / ({i} % 2) in changed, t)"},

    // Derivatives
    {10, INEXACT, "D", "grad (fn {x}: {:D} -> {+x:D}{f}{-}) {D}"},
    {4, INEXACT, "D", "grad {>Df} {D}"},
    {2, INEXACT, "f", "grad (grad {>ff}) {f}"},
    {3, INEXACT, ">Df", "if {b} then (let {x} = {f} in {+x:f}{>Df}{-}) else {>Df}"},
    {3, INEXACT, "T", "let ({x}, {y}) = value_and_grad {>Df} {D} in\n{+x:f}{+y:D}{T}"},
    {20, INEXACT, ">DD", "grad {>Df}"},
    {4, INEXACT, "D", "let (_, slope) = jvp {>ED} {E} {E} in slope"},
    {6, INEXACT, "(DD)", "jvp (fn {x}: {:E} -> {+x:E}{D}{-}) {E} {E}"},
    {2, INEXACT, "[nm]", "jacobian {>[m][n]} {[m]}"},
    {1, INEXACT, "[n]", "jacobian {>f[n]} {f}"},
    {3, INEXACT, "[nn]", "hessian {>[n]f} {[n]}"},
    {2, STOPS, "D", "stop_gradient({D})"},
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
