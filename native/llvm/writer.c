#include "native/llvm/writer.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { MOST_UNROLLED_TURNS = 6 };
enum { ELEMENT_ALIGNMENT = 8, SLOT_ALIGNMENT = 16, LIKELY_WEIGHT = 1 << 20, MAX_ARGUMENTS = 12 };

void writer_open(Writer *w, LLVMModuleRef module) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    *w = (Writer){.context = context,
                  .module = module,
                  .builder = LLVMCreateBuilderInContext(context),
                  .truth = LLVMInt1TypeInContext(context),
                  .byte = LLVMInt8TypeInContext(context),
                  .half = LLVMInt32TypeInContext(context),
                  .integer = LLVMInt64TypeInContext(context),
                  .real = LLVMDoubleTypeInContext(context),
                  .lanes = native_lanes()};
    w->pointer = LLVMPointerType(w->byte, 0);
    w->boxed = LLVMStructTypeInContext(context, (LLVMTypeRef[]){w->integer, w->integer}, 2, false);
}

void writer_close(Writer *w) {
    LLVMDisposeBuilder(w->builder);
}

// ---- Constants

Term term_int(const Writer *w, int64_t value) {
    return LLVMConstInt(w->integer, (uint64_t)value, true);
}

Term term_real(const Writer *w, double value) {
    return LLVMConstReal(w->real, value);
}

Term term_bool(const Writer *w, bool value) {
    return LLVMConstInt(w->truth, value, false);
}

Term term_steps(const Writer *w, int64_t start, int64_t step, unsigned width) {
    Term lanes[MAX_WIDTH];
    for (unsigned i = 0; i < width; i++)
        lanes[i] = term_int(w, start + step * i);
    return LLVMConstVector(lanes, width);
}

unsigned term_width(Term term) {
    LLVMTypeRef type = LLVMTypeOf(term);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

bool term_is_known(Term term, int64_t *value) {
    if (!LLVMIsAConstantInt(term))
        return false;
    bool is_bool = LLVMGetIntTypeWidth(LLVMTypeOf(term)) == 1;
    *value = is_bool ? (int64_t)LLVMConstIntGetZExtValue(term) : LLVMConstIntGetSExtValue(term);
    return true;
}

bool term_is(Term term, int64_t value) {
    int64_t known;
    return term_is_known(term, &known) && known == value;
}

bool term_is_real(Term term, double *value) {
    LLVMBool loses_digits;
    if (!LLVMIsAConstantFP(term))
        return false;
    *value = LLVMConstRealGetDouble(term, &loses_digits);
    return true;
}

LLVMTypeRef type_with_width(LLVMTypeRef element, unsigned width) {
    return width ? LLVMVectorType(element, width) : element;
}

// ---- Arithmetic

static void match_widths(Writer *w, Term *x, Term *y) {
    *x = write_splat(w, *x, term_width(*y));
    *y = write_splat(w, *y, term_width(*x));
}

Term write_binary(Writer *w, LLVMOpcode op, Term x, Term y) {
    bool is_logic = (op == LLVMAnd || op == LLVMOr) && LLVMTypeOf(x) == w->truth;
    if (is_logic && LLVMIsAConstantInt(x))
        return term_is(x, op == LLVMOr) ? x : y;
    if ((op == LLVMAnd || op == LLVMOr) && LLVMTypeOf(y) == w->truth && LLVMIsAConstantInt(y))
        return term_is(y, op == LLVMOr) ? y : x;
    match_widths(w, &x, &y);
    return LLVMBuildBinOp(w->builder, op, x, y, "");
}

Term write_compare(Writer *w, LLVMIntPredicate is, Term x, Term y) {
    match_widths(w, &x, &y);
    return LLVMBuildICmp(w->builder, is, x, y, "");
}

Term write_compare_reals(Writer *w, LLVMRealPredicate is, Term x, Term y) {
    match_widths(w, &x, &y);
    return LLVMBuildFCmp(w->builder, is, x, y, "");
}

Term write_select(Writer *w, Term condition, Term x, Term y) {
    if (LLVMIsAConstantInt(condition))
        return term_is(condition, true) ? x : y;
    x = write_splat(w, x, term_width(condition));
    match_widths(w, &x, &y);
    return LLVMBuildSelect(w->builder, condition, x, y, "");
}

Term write_not(Writer *w, Term x) {
    return LLVMBuildNot(w->builder, x, "");
}

Term write_plus(Writer *w, Term x, Term y) {
    if (term_is(x, 0) || term_is(y, 0))
        return term_is(x, 0) ? y : x;
    match_widths(w, &x, &y);
    return LLVMBuildAdd(w->builder, x, y, "");
}

Term write_times(Writer *w, Term x, Term y) {
    if (term_is(x, 0) || term_is(y, 1))
        return x;
    if (term_is(y, 0) || term_is(x, 1))
        return y;
    match_widths(w, &x, &y);
    return LLVMBuildMul(w->builder, x, y, "");
}

Term write_cast(Writer *w, LLVMOpcode op, Term x, LLVMTypeRef element) {
    return LLVMBuildCast(w->builder, op, x, type_with_width(element, term_width(x)), "");
}

static Term call_intrinsic(Writer *w, const char *name, LLVMTypeRef *types, size_t type_count,
                           Term *arguments, unsigned count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    Term function = LLVMGetIntrinsicDeclaration(w->module, id, types, type_count);
    return LLVMBuildCall2(w->builder, LLVMGlobalGetValueType(function), function, arguments, count,
                          "");
}

Term write_intrinsic(Writer *w, const char *name, Term x, Term y_or_null) {
    if (y_or_null)
        match_widths(w, &x, &y_or_null);
    return call_intrinsic(w, name, (LLVMTypeRef[]){LLVMTypeOf(x)}, 1, (Term[]){x, y_or_null},
                          y_or_null ? 2 : 1);
}

Term write_multiply_add(Writer *w, Term x, Term y, Term z) {
    match_widths(w, &x, &y);
    match_widths(w, &x, &z);
    match_widths(w, &x, &y);
    return call_intrinsic(w, "llvm.fmuladd", (LLVMTypeRef[]){LLVMTypeOf(x)}, 1, (Term[]){x, y, z},
                          3);
}

// ---- Lanes

static Term as_vector(Writer *w, Term x) {
    if (term_width(x))
        return x;
    Term empty = LLVMGetUndef(LLVMVectorType(LLVMTypeOf(x), 1));
    return LLVMBuildInsertElement(w->builder, empty, x, term_int(w, 0), "");
}

Term write_splat(Writer *w, Term x, unsigned width) {
    return width && !term_width(x) ? write_part(w, as_vector(w, x), 0, width) : x;
}

Term write_lane(Writer *w, Term x, Term lane) {
    return term_width(x) ? LLVMBuildExtractElement(w->builder, x, lane, "") : x;
}

Term write_shuffle(Writer *w, Term x, Term y, const unsigned *picks, unsigned width) {
    unsigned x_width = term_width(x), y_width = y ? term_width(y) : 0;
    unsigned common = x_width > y_width ? x_width : y_width;
    Term mask[MAX_WIDTH];
    for (unsigned i = 0; i < width; i++) {
        unsigned pick = picks[i] < x_width ? picks[i] : picks[i] - x_width + common;
        mask[i] = LLVMConstInt(w->half, pick, false);
    }
    x = write_part(w, x, 0, common);
    y = y ? write_part(w, y, 0, common) : LLVMGetUndef(LLVMTypeOf(x));
    return LLVMBuildShuffleVector(w->builder, x, y, LLVMConstVector(mask, width), "");
}

Term write_part(Writer *w, Term x, unsigned start, unsigned width) {
    unsigned whole = term_width(x), picks[MAX_WIDTH];
    if (!whole || !width)
        return width ? write_splat(w, x, width) : write_lane(w, x, term_int(w, start));
    if (start == 0 && width == whole)
        return x;
    for (unsigned i = 0; i < width; i++)
        picks[i] = start + i < whole ? start + i : whole - 1;
    return write_shuffle(w, x, NULL, picks, width);
}

Term write_join(Writer *w, Term x, Term y) {
    y = as_vector(w, y);
    if (!x)
        return y;
    x = as_vector(w, x);
    unsigned width = term_width(x) + term_width(y), picks[MAX_WIDTH];
    for (unsigned i = 0; i < width; i++)
        picks[i] = i;
    return write_shuffle(w, x, y, picks, width);
}

Term write_any(Writer *w, Term mask) {
    unsigned width = term_width(mask);
    if (!width || LLVMIsNull(mask))
        return width ? term_bool(w, false) : mask;
    LLVMTypeRef bits = LLVMIntTypeInContext(w->context, width);
    return LLVMBuildIsNotNull(w->builder, LLVMBuildBitCast(w->builder, mask, bits, ""), "");
}

Term write_first_lane(Writer *w, Term mask) {
    LLVMTypeRef type = LLVMIntTypeInContext(w->context, term_width(mask));
    Term bits = write_cast(w, LLVMZExt, LLVMBuildBitCast(w->builder, mask, type, ""), w->integer);
    return call_intrinsic(w, "llvm.cttz", &w->integer, 1, (Term[]){bits, term_bool(w, true)}, 2);
}

// ---- Memory

// Before version 15, LLVM wants a pointer to name the type that it points at.
static Term pointing_at(Writer *w, Term pointer, LLVMTypeRef type) {
    return LLVMBuildBitCast(w->builder, pointer, LLVMPointerType(type, 0), "");
}

Term write_variable(Writer *w, LLVMTypeRef type) {
    Label current = writer_label(w), entry = LLVMGetEntryBasicBlock(w->function);
    LLVMPositionBuilder(w->builder, entry, LLVMGetFirstInstruction(entry));
    Term variable = LLVMBuildAlloca(w->builder, type, "");
    writer_move(w, current);
    return variable;
}

void write_set(Writer *w, Term variable, Term value) {
    LLVMTypeRef type = LLVMGetAllocatedType(variable);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    LLVMBuildStore(w->builder, is_vector ? write_splat(w, value, LLVMGetVectorSize(type)) : value,
                   variable);
}

Term write_get(Writer *w, Term variable) {
    return LLVMBuildLoad2(w->builder, LLVMGetAllocatedType(variable), variable, "");
}

Term write_slot(Writer *w, size_t size) {
    unsigned words = (unsigned)((size + sizeof(double) - 1) / sizeof(double));
    Term slot = write_variable(w, LLVMArrayType(w->real, words));
    size_t vector = w->lanes * sizeof(double);
    LLVMSetAlignment(slot, size >= 2 * vector ? (unsigned)vector : SLOT_ALIGNMENT);
    w->frame_size += size + vector;
    Label current = writer_label(w);
    LLVMPositionBuilder(w->builder, LLVMGetInstructionParent(slot), LLVMGetNextInstruction(slot));
    slot = LLVMBuildBitCast(w->builder, slot, w->pointer, "");
    writer_move(w, current);
    return slot;
}

static Term constant_data(Writer *w, Term contents) {
    Term global = LLVMAddGlobal(w->module, LLVMTypeOf(contents), "data");
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, ELEMENT_ALIGNMENT);
    return LLVMConstBitCast(global, w->pointer);
}

Term term_bytes(Writer *w, const void *bytes, size_t size) {
    return constant_data(w, LLVMConstStringInContext(w->context, bytes, (unsigned)size, true));
}

Term write_spill(Writer *w, Term term) {
    if (LLVMIsConstant(term) && term_width(term)) {
        // LLVM 14 can crash on reading the padding of a constant vector, and an array has none.
        Term lanes[MAX_WIDTH] = {0};
        for (unsigned i = 0; i < term_width(term); i++)
            lanes[i] = write_lane(w, term, term_int(w, i));
        return constant_data(w, LLVMConstArray(LLVMTypeOf(lanes[0]), lanes, term_width(term)));
    }
    Term slot = write_slot(w, (term_width(term) ? term_width(term) : 1) * sizeof(double));
    Label current = writer_label(w);
    if (LLVMIsAInstruction(term)) {
        Term next = LLVMGetNextInstruction(term);
        while (next && LLVMIsAPHINode(next))
            next = LLVMGetNextInstruction(next);
        LLVMPositionBuilder(w->builder, LLVMGetInstructionParent(term), next);
    }
    write_store(w, slot, term);
    writer_move(w, current);
    return slot;
}

Term write_offset(Writer *w, Term pointer, size_t bytes) {
    Term offset = term_int(w, (int64_t)bytes);
    return bytes ? LLVMBuildGEP2(w->builder, w->byte, pointer, &offset, 1, "") : pointer;
}

Term write_load(Writer *w, LLVMTypeRef type, Term pointer) {
    Term load = LLVMBuildLoad2(w->builder, type, pointing_at(w, pointer, type), "");
    LLVMSetAlignment(load, ELEMENT_ALIGNMENT);
    return load;
}

void write_store(Writer *w, Term pointer, Term value) {
    Term store = LLVMBuildStore(w->builder, value, pointing_at(w, pointer, LLVMTypeOf(value)));
    LLVMSetAlignment(store, ELEMENT_ALIGNMENT);
}

Term write_element(Writer *w, Term elements, Term index) {
    if (term_is(index, 0))
        return elements;
    Term address =
        LLVMBuildGEP2(w->builder, w->real, pointing_at(w, elements, w->real), &index, 1, "");
    return term_width(index) ? address : LLVMBuildBitCast(w->builder, address, w->pointer, "");
}

Term write_read(Writer *w, Term elements, Term index, unsigned width) {
    return write_load(w, type_with_width(w->real, width), write_element(w, elements, index));
}

static Term read_under_mask(Writer *w, const char *intrinsic, Term address, Term mask) {
    LLVMTypeRef type = type_with_width(w->real, term_width(mask));
    Term alignment = LLVMConstInt(w->half, ELEMENT_ALIGNMENT, false);
    return call_intrinsic(w, intrinsic, (LLVMTypeRef[]){type, LLVMTypeOf(address)}, 2,
                          (Term[]){address, alignment, mask, LLVMConstNull(type)}, 4);
}

Term write_gather(Writer *w, Term elements, Term indices, Term mask) {
    return read_under_mask(w, "llvm.masked.gather", write_element(w, elements, indices),
                           write_splat(w, mask, term_width(indices)));
}

Term write_masked_read(Writer *w, Term elements, Term index, Term mask) {
    LLVMTypeRef type = type_with_width(w->real, term_width(mask));
    return read_under_mask(w, "llvm.masked.load",
                           pointing_at(w, write_element(w, elements, index), type), mask);
}

void write_masked_store(Writer *w, Term elements, Term index, Term value, Term mask) {
    Term address = pointing_at(w, write_element(w, elements, index), LLVMTypeOf(value));
    Term alignment = LLVMConstInt(w->half, ELEMENT_ALIGNMENT, false);
    call_intrinsic(w, "llvm.masked.store", (LLVMTypeRef[]){LLVMTypeOf(value), LLVMTypeOf(address)},
                   2, (Term[]){value, address, alignment, mask}, 4);
}

Term write_stack_pointer(Writer *w) {
#ifdef __x86_64__
    static const char name[] = "rsp";
#else
    static const char name[] = "sp";
#endif
    LLVMMetadataRef text = LLVMMDStringInContext2(w->context, name, strlen(name));
    Term which = LLVMMetadataAsValue(w->context, LLVMMDNodeInContext2(w->context, &text, 1));
    return call_intrinsic(w, "llvm.read_register", &w->integer, 1, &which, 1);
}

Term write_state(Writer *w, size_t offset) {
    Term state = LLVMGetNamedGlobal(w->module, NATIVE_STATE_SYMBOL);
    if (!state) {
        LLVMTypeRef type = LLVMArrayType(w->byte, sizeof(NativeState));
        state = LLVMAddGlobal(w->module, type, NATIVE_STATE_SYMBOL);
        LLVMSetVisibility(state, LLVMHiddenVisibility);
        LLVMSetAlignment(state, SLOT_ALIGNMENT);
    }
    return write_offset(w, LLVMConstBitCast(state, w->pointer), offset);
}

// ---- Control

Label write_label(Writer *w) {
    return LLVMAppendBasicBlockInContext(w->context, w->function, "");
}

Label writer_label(const Writer *w) {
    return LLVMGetInsertBlock(w->builder);
}

void writer_move(Writer *w, Label label) {
    LLVMPositionBuilderAtEnd(w->builder, label);
}

void write_jump(Writer *w, Label target) {
    LLVMBuildBr(w->builder, target);
}

void write_branch(Writer *w, Term condition, Label if_true, Label if_false) {
    LLVMBuildCondBr(w->builder, condition, if_true, if_false);
}

void write_skip_if(Writer *w, Term condition, Label target) {
    Label next = write_label(w);
    write_branch(w, condition, target, next);
    writer_move(w, next);
}

void write_rare_branch(Writer *w, Term condition, Label rare, Label usual) {
    static const char kind[] = "prof", name[] = "branch_weights";
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(w->context, name, strlen(name)),
                                 LLVMValueAsMetadata(LLVMConstInt(w->half, 1, false)),
                                 LLVMValueAsMetadata(LLVMConstInt(w->half, LIKELY_WEIGHT, false))};
    LLVMMetadataRef note = LLVMMDNodeInContext2(w->context, weights, COUNT_OF(weights));
    LLVMSetMetadata(LLVMBuildCondBr(w->builder, condition, rare, usual),
                    LLVMGetMDKindIDInContext(w->context, kind, (unsigned)strlen(kind)),
                    LLVMMetadataAsValue(w->context, note));
}

// Makes the term that `join_add` gives its values to. It goes at the head of the current block.
static Term write_join_point(Writer *w, LLVMTypeRef type) {
    Label current = writer_label(w);
    LLVMPositionBuilder(w->builder, current, LLVMGetFirstInstruction(current));
    Term join = LLVMBuildPhi(w->builder, type, "");
    writer_move(w, current);
    return join;
}

static void join_add(Term join, Term value, Label from) {
    LLVMAddIncoming(join, &value, &from, 1);
}

Detour detour_begin(Writer *w, Term condition) {
    Label rare = write_label(w);
    Detour detour = {writer_label(w), write_label(w)};
    write_rare_branch(w, condition, rare, detour.after);
    writer_move(w, rare);
    return detour;
}

Term detour_end(Writer *w, Detour detour, Term usual, Term rare) {
    Label last = writer_label(w);
    write_jump(w, detour.after);
    writer_move(w, detour.after);
    if (!usual)
        return NULL;
    Term join = write_join_point(w, LLVMTypeOf(usual));
    join_add(join, usual, detour.from);
    join_add(join, rare, last);
    return join;
}

// The test stands at the foot of the loop, where LLVM wants it, and once more before the loop.
Count count_begin(Writer *w, Term start, Term end, int64_t step) {
    Count count = {.start = start,
                   .limit = write_plus(w, end, term_int(w, 1 - step)),
                   .step = step,
                   .before = writer_label(w),
                   .head = write_label(w),
                   .after = write_label(w)};
    write_branch(w, write_compare(w, LLVMIntSLT, start, count.limit), count.head, count.after);
    writer_move(w, count.head);
    count.index = write_join_point(w, w->integer);
    join_add(count.index, start, count.before);
    return count;
}

static LLVMMetadataRef note_of(Writer *w, const char *text) {
    LLVMMetadataRef string = LLVMMDStringInContext2(w->context, text, strlen(text));
    return LLVMMDNodeInContext2(w->context, &string, 1);
}

// The note on a loop is a list whose first item is that list itself.
static void forbid_unrolling(Writer *w, Term branch) {
    static const char kind[] = "llvm.loop";
    LLVMMetadataRef itself = LLVMTemporaryMDNode(w->context, NULL, 0);
    LLVMMetadataRef note = LLVMMDNodeInContext2(
        w->context, (LLVMMetadataRef[]){itself, note_of(w, "llvm.loop.unroll.disable")}, 2);
    LLVMMetadataReplaceAllUsesWith(itself, note);
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(w->context, kind, (unsigned)strlen(kind)),
                    LLVMMetadataAsValue(w->context, note));
}

// Unrolling pays where it turns a subscript of a few registers into a constant. Elsewhere it would
// only make more to compile.
Term count_end(Writer *w, Count count) {
    Term next = LLVMBuildNSWAdd(w->builder, count.index, term_int(w, count.step), "");
    Label foot = writer_label(w);
    join_add(count.index, next, foot);
    write_branch(w, write_compare(w, LLVMIntSLT, next, count.limit), count.head, count.after);
    int64_t limit;
    if (count.step > 1 || !term_is_known(count.limit, &limit) || limit > MOST_UNROLLED_TURNS)
        forbid_unrolling(w, LLVMGetBasicBlockTerminator(foot));
    writer_move(w, count.after);
    Term reached = write_join_point(w, w->integer);
    join_add(reached, count.start, count.before);
    join_add(reached, next, foot);
    return reached;
}

// ---- Functions

static void add_text_attribute(Writer *w, Term function, const char *name, const char *value) {
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(w->context, name, (unsigned)strlen(name),
                                                      value, (unsigned)strlen(value)));
}

Term add_function(Writer *w, const char *name, LLVMTypeRef type) {
    Term function = LLVMAddFunction(w->module, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    add_attribute(w, function, "nounwind");
    // Otherwise LLVM splits the widest vectors in two on Intel's processors.
    add_text_attribute(w, function, "min-legal-vector-width", "512");
    add_text_attribute(w, function, "prefer-vector-width", "512");
    add_text_attribute(w, function, "no-jump-tables", "true");
    return function;
}

void writer_begin(Writer *w, Term function) {
    w->function = function;
    w->frame_size = 0;
    Label variables = write_label(w), body = write_label(w);
    writer_move(w, variables);
    write_jump(w, body);
    writer_move(w, body);
}

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void add_attribute(Writer *w, Term function, const char *name) {
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(w->context, attribute_kind(name), 0));
}

// Version 16 replaced `readnone` with `memory`, whose value 0 means no access.
void mark_as_pure(Writer *w, Term function) {
    add_attribute(w, function, attribute_kind("memory") ? "memory" : "readnone");
}

static const struct {
    const char *name, *signature;
    NativeManner manner;
} imports[] = {
#define IMPORT(name, signature, manner) {#name, signature, NATIVE_##manner},
#include "native/runtime/imports.def"
};

static LLVMTypeRef type_of_letter(const Writer *w, char letter) {
    switch (letter) {
    case 'i': return w->integer;
    case 'd': return w->real;
    case 'V': return w->boxed;
    case '2':
    case '4':
    case '8': return type_with_width(w->real, (unsigned)(letter - '0'));
    case 'v': return LLVMVoidTypeInContext(w->context);
    default: return w->pointer;
    }
}

static Term declare_import(Writer *w, NativeImport import) {
    const char *signature = imports[import].signature;
    LLVMTypeRef parameters[MAX_ARGUMENTS];
    unsigned count = 0;
    for (const char *letter = signature + 2; *letter; letter++)
        parameters[count++] = type_of_letter(w, *letter);
    LLVMTypeRef type = LLVMFunctionType(type_of_letter(w, signature[0]), parameters, count, false);
    Term function = LLVMAddFunction(w->module, imports[import].name, type);
    LLVMSetVisibility(function, LLVMHiddenVisibility);
    add_attribute(w, function, "nounwind");
    add_attribute(w, function, "nobuiltin");
    if (imports[import].manner == NATIVE_RARE)
        add_attribute(w, function, "cold");
    if (imports[import].manner == NATIVE_PURE) {
        mark_as_pure(w, function);
        add_attribute(w, function, "willreturn");
    }
    return function;
}

Term write_import(Writer *w, NativeImport import, const Term *arguments) {
    Term function = LLVMGetNamedFunction(w->module, imports[import].name), all[MAX_ARGUMENTS];
    function = function ? function : declare_import(w, import);
    unsigned count = 0;
    for (const char *letter = imports[import].signature + 2; *letter; letter++)
        all[count++] = *letter == 'm' ? write_load(w, w->pointer,
                                                   write_state(w, offsetof(NativeState, machine)))
                                      : *arguments++;
    return LLVMBuildCall2(w->builder, LLVMGlobalGetValueType(function), function, all, count, "");
}

bool import_named(const char *name, NativeImport *import) {
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        if (strcmp(imports[i].name, name) == 0) {
            *import = (NativeImport)i;
            return true;
        }
    return false;
}
