// LLVM's code generator handles a vector of 3 or 20 lanes well within one basic block. But it takes
// one that lives on into another block apart, lane by lane, which can cost ten times the work. So
// such a vector crosses at the next power of two:
//
//     a:  %x = fmul <20 x double> …              a:  %x = fmul <20 x double> …
//                                                    %wide = shufflevector %x to 32 lanes
//     b:  … = fadd <20 x double> %x, …           b:  %again = shufflevector %wide to 20 lanes
//                                                    … = fadd <20 x double> %again, …
//
// Neither shuffle becomes an instruction. The optimiser would remove them, so this runs after it.
#include "native/llvm/widen.h"

#include "native/llvm/writer.h"

static unsigned wide_width(unsigned width) {
    unsigned wide = 1;
    while (wide < width)
        wide *= 2;
    return wide;
}

static bool is_odd(Term term) {
    return term_width(term) && term_width(term) != wide_width(term_width(term));
}

// Writes the shuffle just before `place`. Added lanes have no value.
static Term resized(Writer *w, Term vector, unsigned width, Term place) {
    Term picks[MAX_WIDTH];
    for (unsigned i = 0; i < width; i++)
        picks[i] = i < term_width(vector) ? LLVMConstInt(w->half, i, false) : LLVMGetUndef(w->half);
    LLVMPositionBuilderBefore(w->builder, place);
    return LLVMBuildShuffleVector(w->builder, vector, LLVMGetUndef(LLVMTypeOf(vector)),
                                  LLVMConstVector(picks, width), "");
}

static Term after_joins(Term instruction) {
    while (LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

static void widen_join(Writer *w, Term join) {
    unsigned width = term_width(join), count = LLVMCountIncoming(join);
    LLVMPositionBuilderBefore(w->builder, join);
    Term wide = LLVMBuildPhi(
        w->builder, LLVMVectorType(LLVMGetElementType(LLVMTypeOf(join)), wide_width(width)), "");
    for (unsigned i = 0; i < count; i++) {
        Label from = LLVMGetIncomingBlock(join, i);
        Term value = NULL; // a block that leads here twice must give one value
        for (unsigned earlier = 0; earlier < i; earlier++)
            value = LLVMGetIncomingBlock(join, earlier) == from
                        ? LLVMGetIncomingValue(wide, earlier)
                        : value;
        if (!value)
            value = resized(w, LLVMGetIncomingValue(join, i), wide_width(width),
                            LLVMGetBasicBlockTerminator(from));
        LLVMAddIncoming(wide, &value, &from, 1);
    }
    LLVMReplaceAllUsesWith(join, resized(w, wide, width, after_joins(join)));
    LLVMInstructionEraseFromParent(join);
}

// Returns the wide copy that stands right after a vector, and makes it if it is not there.
static Term wide_copy(Writer *w, Term vector) {
    Term next = LLVMGetNextInstruction(vector);
    unsigned width = wide_width(term_width(vector));
    bool is_copy = LLVMIsAShuffleVectorInst(next) && LLVMGetOperand(next, 0) == vector &&
                   term_width(next) == width;
    for (unsigned i = 0; is_copy && i < term_width(vector); i++)
        is_copy = LLVMGetMaskValue(next, i) == (int)i;
    return is_copy ? next : resized(w, vector, width, next);
}

static void widen_operands(Writer *w, Term user) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        Term operand = LLVMGetOperand(user, (unsigned)i);
        if (LLVMIsAInstruction(operand) && is_odd(operand) &&
            LLVMGetInstructionParent(operand) != LLVMGetInstructionParent(user))
            LLVMSetOperand(user, (unsigned)i,
                           resized(w, wide_copy(w, operand), term_width(operand), user));
    }
}

// A mask of such a width would also be turned into an int bit by bit.
static void widen_mask(Writer *w, Term cast) {
    Term mask = LLVMIsABitCastInst(cast) ? LLVMGetOperand(cast, 0) : NULL;
    if (!mask || !is_odd(mask) || LLVMGetElementType(LLVMTypeOf(mask)) != w->truth)
        return;
    unsigned width = wide_width(term_width(mask));
    Term bits = LLVMBuildBitCast(w->builder, resized(w, mask, width, cast),
                                 LLVMIntTypeInContext(w->context, width), "");
    LLVMReplaceAllUsesWith(cast, LLVMBuildTrunc(w->builder, bits, LLVMTypeOf(cast), ""));
}

static void widen_function(Writer *w, Term function) {
    for (Label block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (Term join = LLVMGetFirstInstruction(block), next; LLVMIsAPHINode(join); join = next) {
            next = LLVMGetNextInstruction(join);
            if (is_odd(join))
                widen_join(w, join);
        }
    for (Label block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (Term user = after_joins(LLVMGetFirstInstruction(block)); user;
             user = LLVMGetNextInstruction(user)) {
            widen_operands(w, user);
            widen_mask(w, user);
        }
}

void widen_module(LLVMModuleRef module) {
    Writer w;
    writer_open(&w, module);
    for (Term function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        widen_function(&w, function);
    writer_close(&w);
}
