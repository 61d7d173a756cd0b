#include "lsp/builtins.h"

const char *builtins_type(Builtin builtin) {
    switch (builtin_form(builtin)) {
    case FORM_ELEMENTWISE: return "'a -> 'a";
    case FORM_POWER: return "('a, float) -> 'a";
    case FORM_PAIRWISE: return "('a, 'a) -> 'a";
    case FORM_TO_FLOAT: return "int -> float";
    case FORM_TO_INT: return "float -> int";
    case FORM_REDUCE: return "tensor<float>[…] -> float";
    case FORM_ARG_REDUCE: return "tensor<float>['n] -> int";
    case FORM_SOFTMAX: return "tensor<float>[…] -> tensor<float>[…]";
    case FORM_SIZE: return "(tensor<float>[…], int) -> int";
    case FORM_BROADCAST: return "(tensor<float>[…], tensor<float>[…], int) -> tensor<float>[…]";
    case FORM_DOT: return "(tensor<float>['n, 'k], tensor<float>['k, 'm]) -> tensor<float>['n, 'm]";
    case FORM_OUTER: return "(tensor<float>['n], tensor<float>['m]) -> tensor<float>['n, 'm]";
    case FORM_CONCAT:
        return "(tensor<float>['n, …], tensor<float>['m, …]) -> tensor<float>['n + 'm, …]";
    case FORM_TRANSPOSE: return "tensor<float>['n, 'm] -> tensor<float>['m, 'n]";
    case FORM_RESHAPE: return "(tensor<float>[…], shape) -> tensor<float>[shape]";
    case FORM_FILL: return "shape -> tensor<float>[shape]";
    case FORM_RANDOM: return "(int, shape) -> tensor<float>[shape]";
    case FORM_BUILD: return "(shape, (int, …) -> float) -> tensor<float>[shape]";
    case FORM_MAP: return "(float -> float, tensor<float>[…]) -> tensor<float>[…]";
    case FORM_FOLD: return "(int, 'a, (int, 'a) -> 'a) -> 'a";
    case FORM_SCAN: return "(int, 'a, (int, 'a) -> ('a, 'b)) -> ('a, tensor<float>['n, …])";
    case FORM_GRAD: break;
    }
    return builtin == BUILTIN_GRAD ? "('a -> float) -> 'a -> 'a"
                                   : "('a -> float) -> 'a -> (float, 'a)";
}

#define EACH ", of a float or of each element of a tensor."
#define OR_AXIS " With an axis, it works along that one, and the result keeps the others."

// A builtin that is missing here is a warning, which `make lint` makes fatal.
static const char *summary(Builtin builtin) {
    switch (builtin) {
    case BUILTIN_EXP: return "The exponential" EACH;
    case BUILTIN_LOG: return "The natural logarithm" EACH " It fails at or below 0.";
    case BUILTIN_SQRT: return "The square root" EACH " It fails below 0.";
    case BUILTIN_RELU: return "`x` where it is above 0 and otherwise 0" EACH;
    case BUILTIN_STEP: return "1 where `x` is above 0 and otherwise 0" EACH;
    case BUILTIN_TANH: return "The hyperbolic tangent" EACH;
    case BUILTIN_SIGMOID: return "`1 / (1 + exp(-x))`" EACH;
    case BUILTIN_SIN: return "The sine, in radians" EACH;
    case BUILTIN_COS: return "The cosine, in radians" EACH;
    case BUILTIN_ERF: return "The error function" EACH;
    case BUILTIN_FLOOR: return "The nearest whole float at or below `x`" EACH;
    case BUILTIN_ABS: return "The absolute value, of an int" EACH;
    case BUILTIN_POW: return "The power `p`" EACH " It fails if that is not a real number.";
    case BUILTIN_MAXIMUM: return "The larger of each pair, with operands as for `+`.";
    case BUILTIN_MINIMUM: return "The smaller of each pair, with operands as for `+`.";
    case BUILTIN_FLOAT: return "An int as a float.";
    case BUILTIN_INT: return "A float truncated to an int. It fails on NaN or out of range.";
    case BUILTIN_SUM: return "The sum of the elements." OR_AXIS;
    case BUILTIN_MEAN: return "The mean of the elements." OR_AXIS;
    case BUILTIN_MAX: return "The largest element." OR_AXIS;
    case BUILTIN_MIN: return "The smallest element." OR_AXIS;
    case BUILTIN_LOGSUMEXP: return "`log(sum(exp(t)))`, without overflow." OR_AXIS;
    case BUILTIN_ARGMAX: return "The index of a vector's largest element, the first of equals.";
    case BUILTIN_ARGMIN: return "The index of a vector's smallest element, the first of equals.";
    case BUILTIN_SOFTMAX: return "`exp(t)`, scaled to sum to 1 along the last axis.";
    case BUILTIN_SIZE: return "The length of an axis, which may stand in a shape.";
    case BUILTIN_BROADCAST: return "Repeats `v` along `axis`, to the shape of `like`.";
    case BUILTIN_DOT: return "The matrix product. Either side may be a vector; two give a float.";
    case BUILTIN_OUTER: return "The product of each element of `u` with each of `v`.";
    case BUILTIN_CONCAT: return "Joins two tensors along axis 0, whose sizes must be known.";
    case BUILTIN_TRANSPOSE: return "Swaps a matrix's rows and columns.";
    case BUILTIN_RESHAPE: return "The same elements, in row order, in another shape.";
    case BUILTIN_ZEROS: return "A tensor of zeros.";
    case BUILTIN_ONES: return "A tensor of ones.";
    case BUILTIN_UNIFORM: return "Random floats between 0 and 1. One seed gives one tensor.";
    case BUILTIN_NORMAL:
        return "Random floats of mean 0 and variance 1. One seed gives one tensor.";
    case BUILTIN_BUILD: return "A tensor of what the function gives at each index.";
    case BUILTIN_MAP: return "Applies the function to each element.";
    case BUILTIN_FOLD: return "The last state, after a step for each `i` from 0 to `n - 1`.";
    case BUILTIN_SCAN: return "Like `fold`, but it also stacks each step's `y`. `n` is a size.";
    case BUILTIN_GRAD: return "The derivative of `f` at `x`: a float, a tensor or a tuple of them.";
    case BUILTIN_VALUE_AND_GRAD: return "`(f x, grad f x)`, from one evaluation.";
    }
    return "";
}

void builtins_describe(Buffer *out, Builtin builtin) {
    buffer_printf(out, "`%s%s`: %s", builtin_name(builtin), builtin_usage(builtin).operands,
                  summary(builtin));
}
