// Each ELEMENTWISE row of bytecode/operations.def holds two C expressions: the operation's value,
// and the condition under which it fails. This file reads those same expressions as text and
// writes their code, so a new row needs nothing here. The row of MRELU, `x <= 0 ? 0.0 : x`, becomes
//
//     %low = fcmp ole <8 x double> %x, zeroinitializer
//     %r = select <8 x i1> %low, <8 x double> zeroinitializer, <8 x double> %x
//
// An expression that uses anything unknown here is computed by the VM instead, lane by lane.
#include "native/generate/formula.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bytecode/scalar.h"
#include "native/generate/exponential.h"

enum { MAX_NAME = 48, MAX_WHOLE_POWER = 16 };

#define SPELL(expression) #expression
#define SPELL_VALUE(macro) SPELL(macro)

static const struct {
    const char *value, *fails;
} rows[OPCODE_COUNT] = {
#define ELEMENTWISE(name, pops, cost, value, fails, ...) [OP_##name] = {#value, #fails},
#include "bytecode/operations.def"
};

// The functions of bytecode/scalar.h that rows call. Most have a short `usual` form, which is right
// unless `rare` holds. In the last two, r stands for the usual value.
static const struct {
    const char *name, *usual, *rare;
    const char *careful; // the value in every case; or NULL to have the VM compute that
} helpers[] = {
    {"scalar_product", "x * y", "r != r", "(r != r) & ((x == 0) | (y == 0)) ? 0.0 : r"},
    {"scalar_quotient", "x / y", "r != r", "(r != r) & (x == 0) ? 0.0 : r"},
    {"scalar_tanh_slope", "1 - y * y", "fabs(y) > " SPELL_VALUE(SCALAR_SATURATED), NULL},
    {"scalar_sigmoid_slope", "y * (1 - y)", "y > " SPELL_VALUE(SCALAR_SATURATED), NULL},
    {"scalar_roundoff", "(x - ((x + y) - ((x + y) - x))) + (y - ((x + y) - x))", "r != r",
     "r == r ? r : 0.0"},
    {"scalar_power_is_steep", "(x == 0) & (y < 1) & (y > floor(y))", NULL, NULL},
};

typedef struct {
    Writer *w;
    const char *rest; // of the text
    Term x, y, r;
    Term rare; // the lanes in which a helper's usual form is wrong
    bool is_unknown;
} Formula;

static Term conditional(Formula *f);

static bool accept(Formula *f, const char *token) {
    f->rest += strspn(f->rest, " ");
    bool is_next = strncmp(f->rest, token, strlen(token)) == 0;
    f->rest += is_next ? strlen(token) : 0;
    return is_next;
}

static Term unknown(Formula *f) {
    f->is_unknown = true;
    f->rest = "";
    return f->x;
}

// glibc has a vector form of most functions on x86-64. Every lane goes through the widest one, as
// it does in the interpreter.
static Term call_library(Writer *w, const char *name, NativeImport scalar, Term x, Term y) {
    unsigned width = term_width(x) || !y ? term_width(x) : term_width(y);
    if (!width)
        return write_import(w, scalar, (Term[]){x, y});
    char vector_name[2 * MAX_NAME];
    snprintf(vector_name, sizeof vector_name, "_ZGV%cN%u%s_%s", "bde"[w->lanes / 4], w -> lanes,
             y ? "vv" : "v", name);
    NativeImport import = scalar;
    unsigned chunk = import_named(vector_name, &import) ? w->lanes : 0, done = 0;
    Term all = NULL;
    while (done < width) {
        Term parts[] = {write_part(w, x, done, chunk), y ? write_part(w, y, done, chunk) : NULL};
        Term part = write_import(w, import, parts);
        all =
            write_join(w, all, done + chunk > width ? write_part(w, part, 0, width - done) : part);
        done = term_width(all);
    }
    return all;
}

static Term evaluate(const Formula *helper, const char *text) {
    Formula f = *helper;
    f.rest = text;
    return conditional(&f);
}

// One float that is finite and not 0 makes its product with a whole vector an ordinary one.
static Term is_extraordinary(Writer *w, Term x) {
    Term doubled =
        write_binary(w, LLVMShl, write_cast(w, LLVMBitCast, x, w->integer), term_int(w, 1));
    return write_compare(w, LLVMIntUGE, write_plus(w, doubled, term_int(w, -1)),
                         term_int(w, (int64_t)((UINT64_C(0x7FF) << 53) - 1)));
}

static Term call_helper(Formula *f, size_t index, Term x, Term y) {
    Writer *w = f->w;
    Formula inner = {.w = w, .x = x, .y = y};
    inner.r = evaluate(&inner, helpers[index].usual);
    if (!helpers[index].rare)
        return inner.r;
    bool is_scaling =
        strcmp(helpers[index].name, "scalar_product") == 0 && !term_width(x) != !term_width(y);
    Term rare = is_scaling ? is_extraordinary(w, term_width(x) ? y : x)
                           : evaluate(&inner, helpers[index].rare);
    if (!helpers[index].careful) {
        f->rare = write_binary(w, LLVMOr, f->rare, rare);
        return inner.r;
    }
    Detour detour = detour_begin(w, write_any(w, rare));
    return detour_end(w, detour, inner.r, evaluate(&inner, helpers[index].careful));
}

// By repeated squaring, which can be off in the last digit. The exponent is not 0.
static Term whole_power(Writer *w, Term x, int exponent) {
    if (exponent < 0)
        return write_binary(w, LLVMFDiv, term_real(w, 1), whole_power(w, x, -exponent));
    if (exponent == 1)
        return x;
    Term half = whole_power(w, x, exponent / 2), square = write_binary(w, LLVMFMul, half, half);
    return exponent % 2 ? write_binary(w, LLVMFMul, square, x) : square;
}

// call: name "(" conditional ("," conditional)? ")"
static Term call(Formula *f, const char *name) {
    Term x = conditional(f), y = accept(f, ",") ? conditional(f) : NULL;
    if (!accept(f, ")"))
        return unknown(f);
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (y && strcmp(name, helpers[i].name) == 0)
            return call_helper(f, i, x, y);
    static const char *const intrinsics[] = {"llvm.sqrt", "llvm.floor", "llvm.fabs"};
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (strcmp(name, intrinsics[i] + strlen("llvm.")) == 0)
            return write_intrinsic(f->w, intrinsics[i], x, NULL);
    if (term_width(x) && strcmp(name, "exp") == 0)
        return exponential_exp(f->w, x);
    if (term_width(x) && strcmp(name, "tanh") == 0)
        return exponential_tanh(f->w, x);
    double exponent;
    if (strcmp(name, "pow") == 0 && term_is_real(y, &exponent) && exponent != 0 &&
        exponent == floor(exponent) && fabs(exponent) <= MAX_WHOLE_POWER)
        return whole_power(f->w, x, (int)exponent);
    NativeImport import;
    return import_named(name, &import) ? call_library(f->w, name, import, x, y) : unknown(f);
}

// primary: "-" primary | "(" conditional ")" | number | call | "x" | "y" | "r" | "false"
static Term primary(Formula *f) {
    if (accept(f, "-"))
        return LLVMBuildFNeg(f->w->builder, primary(f), "");
    if (accept(f, "(")) {
        Term inner = conditional(f);
        return accept(f, ")") ? inner : unknown(f);
    }
    if (isdigit((unsigned char)*f->rest))
        return term_real(f->w, strtod(f->rest, (char **)&f->rest));
    char name[MAX_NAME];
    int length = (int)strspn(f->rest, "abcdefghijklmnopqrstuvwxyz0123456789_");
    snprintf(name, sizeof name, "%.*s", length, f->rest);
    f->rest += length;
    if (accept(f, "("))
        return call(f, name);
    return strcmp(name, "x") == 0       ? f->x
           : strcmp(name, "y") == 0     ? f->y
           : strcmp(name, "r") == 0     ? f->r
           : strcmp(name, "false") == 0 ? term_bool(f->w, false)
                                        : unknown(f);
}

// The binary operators, from the loosest to the tightest. One that begins another comes after it.
static const struct {
    const char *token;
    int precedence;
    LLVMOpcode op;
    LLVMRealPredicate is;
} operators[] = {
    {"|", 1, LLVMOr, 0},
    {"&", 2, LLVMAnd, 0},
    {"==", 3, LLVMFCmp, LLVMRealOEQ},
    {"!=", 3, LLVMFCmp, LLVMRealUNE},
    {"<=", 4, LLVMFCmp, LLVMRealOLE},
    {">=", 4, LLVMFCmp, LLVMRealOGE},
    {"<", 4, LLVMFCmp, LLVMRealOLT},
    {">", 4, LLVMFCmp, LLVMRealOGT},
    {"+", 5, LLVMFAdd, 0},
    {"-", 5, LLVMFSub, 0},
    {"*", 6, LLVMFMul, 0},
    {"/", 6, LLVMFDiv, 0},
};

static bool is_known_false(Term term) {
    return LLVMIsAConstantInt(term) && term_is(term, false);
}

// binary: primary (operator primary)*, by precedence climbing
static Term binary(Formula *f, int least_precedence) {
    Term x = primary(f);
    for (size_t i = 0; i < COUNT_OF(operators);) {
        if (operators[i].precedence < least_precedence || !accept(f, operators[i].token)) {
            i++;
            continue;
        }
        Term y = binary(f, operators[i].precedence + 1);
        if (f->is_unknown)
            return x;
        x = operators[i].op == LLVMFCmp ? write_compare_reals(f->w, operators[i].is, x, y)
                                        : write_binary(f->w, operators[i].op, x, y);
        i = 0;
    }
    return x;
}

// conditional: binary ("?" conditional ":" conditional)?
static Term conditional(Formula *f) {
    Term condition = binary(f, 0);
    if (!accept(f, "?"))
        return condition;
    Term if_true = conditional(f), if_false = accept(f, ":") ? conditional(f) : unknown(f);
    return f->is_unknown ? condition : write_select(f->w, condition, if_true, if_false);
}

// Has the VM compute each lane, through memory.
static Term ask_the_vm(Writer *w, NativeImport import, Opcode op, Term x, Term y) {
    unsigned width = term_width(x) ? term_width(x) : term_width(y), count = width ? width : 1;
    Term xs = write_slot(w, count * sizeof(double)), ys = write_slot(w, count * sizeof(double));
    write_store(w, xs, write_splat(w, x, width));
    write_store(w, ys, write_splat(w, y, width));
    write_import(w, import, (Term[]){term_int(w, op), xs, ys, term_int(w, count)});
    return write_read(w, xs, term_int(w, 0), width);
}

static bool is_ordinary_constant(Term term) {
    double value;
    return term_is_real(term, &value) && isfinite(value) && value != 0;
}

// The exceptions of MTIMES and MQUOTIENT need a zero to meet an infinity, a NaN or another zero.
static Opcode plainest_form(Opcode op, Term x, Term y) {
    if (op == OP_MTIMES && (x == y || is_ordinary_constant(x) || is_ordinary_constant(y)))
        return OP_TMUL;
    return op == OP_MQUOTIENT && is_ordinary_constant(y) ? OP_TDIV : op;
}

// This is the row's own formula, arranged so that the processor's instruction does the usual case.
static Term extreme(Writer *w, Opcode op, Term x, Term y) {
    Term wins = write_compare_reals(w, op == OP_MMAXIMUM ? LLVMRealOGT : LLVMRealOLT, x, y);
    Term usual = write_select(w, wins, x, y), is_nan = write_compare_reals(w, LLVMRealUNO, x, x);
    if (term_width(usual) || LLVMIsConstant(is_nan))
        return write_select(w, is_nan, x, usual);
    // The addition keeps LLVM from turning the branch back into a choice, which would be slower.
    Detour detour = detour_begin(w, is_nan);
    return detour_end(w, detour, usual, write_binary(w, LLVMFAdd, x, x));
}

Term formula_value(Writer *w, Opcode op, Term x, Term y) {
    if (op == OP_MMAXIMUM || op == OP_MMINIMUM)
        return extreme(w, op, x, y);
    op = plainest_form(op, x, y);
    Formula f = {.w = w, .rest = rows[op].value, .x = x, .y = y, .rare = term_bool(w, false)};
    Term value = conditional(&f);
    if (f.is_unknown || *f.rest)
        return ask_the_vm(w, IMPORT_native_compute, op, x, y);
    value = write_splat(w, write_splat(w, value, term_width(x)), term_width(y));
    if (is_known_false(f.rare))
        return value;
    Detour detour = detour_begin(w, write_any(w, f.rare));
    return detour_end(w, detour, value, ask_the_vm(w, IMPORT_native_compute_rarely, op, x, y));
}

Term formula_fails(Writer *w, Opcode op, Term x, Term y) {
    Formula f = {.w = w, .rest = rows[op].fails, .x = x, .y = y, .rare = term_bool(w, false)};
    Term fails = conditional(&f);
    if (!f.is_unknown && !*f.rest && is_known_false(f.rare))
        return fails;
    Term faults = ask_the_vm(w, IMPORT_native_find_faults, op, x, y);
    return write_compare_reals(w, LLVMRealONE, faults, term_real(w, 0));
}
