#include "native/llvm/target.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>

#include "native/llvm/flatten.h"
#include "native/llvm/widen.h"

// From version 18 on, this pass aborts if one round leaves something to do, unless told not to.
#if LLVM_VERSION_MAJOR >= 18
#define INSTCOMBINE "instcombine<no-verify-fixpoint>"
#else
#define INSTCOMBINE "instcombine"
#endif

// The generator has already inlined, fused and vectorised, so most of `default<O2>` would find
// nothing to do, and a run is waiting. These passes clean up, remove checks that ranges prove
// needless, and move invariant work out of loops.
static const char passes[] =
    "always-inline,function(sroa,early-cse,simplifycfg," INSTCOMBINE ",loop-mssa(licm),"
    "correlated-propagation,loop(indvars,loop-deletion,loop-unroll-full),sroa,early-cse<memssa>," INSTCOMBINE
    ",adce,simplifycfg),globaldce";

LLVMTargetMachineRef target_create(void) {
    if (LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter())
        return NULL;
    char *triple = LLVMGetDefaultTargetTriple(), *error = NULL;
    char *processor = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    LLVMTargetRef target;
    LLVMTargetMachineRef machine = NULL;
    if (!LLVMGetTargetFromTriple(triple, &target, &error))
        machine =
            LLVMCreateTargetMachine(target, triple, processor, features, LLVMCodeGenLevelDefault,
                                    LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMDisposeMessage(error);
    LLVMDisposeMessage(features);
    LLVMDisposeMessage(processor);
    LLVMDisposeMessage(triple);
    return machine;
}

LLVMModuleRef target_module(LLVMTargetMachineRef machine, LLVMContextRef context) {
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("bagl", context);
    char *triple = LLVMGetTargetMachineTriple(machine);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(module, triple);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    LLVMDisposeMessage(triple);
    return module;
}

static bool optimize(LLVMTargetMachineRef machine, LLVMModuleRef module) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (error)
        LLVMConsumeError(error);
    return !error;
}

// Generating code changes the module, so each module can be given to this once.
static bool emit(LLVMTargetMachineRef machine, LLVMModuleRef module, LLVMCodeGenFileType type,
                 Buffer *out) {
    char *error = NULL;
    LLVMMemoryBufferRef file;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &error, &file)) {
        LLVMDisposeMessage(error);
        return false;
    }
    buffer_add(out, (Text){LLVMGetBufferStart(file), LLVMGetBufferSize(file)});
    LLVMDisposeMemoryBuffer(file);
    return !out->failed;
}

const char *target_compile(LLVMTargetMachineRef machine, LLVMModuleRef module, Buffer *block,
                           Buffer *assembly) {
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, NULL))
        return "the generator made a malformed module";
    if (!optimize(machine, module))
        return "LLVM refused the list of passes";
    widen_module(module);
    if (assembly) {
        LLVMModuleRef copy = LLVMCloneModule(module);
        bool listed = emit(machine, copy, LLVMAssemblyFile, assembly);
        LLVMDisposeModule(copy);
        if (!listed)
            return "LLVM could not list the assembly";
    }
    Buffer object = {0};
    const char *fault = emit(machine, module, LLVMObjectFile, &object)
                            ? flatten_object(block, buffer_text(&object))
                            : "LLVM could not generate code";
    buffer_free(&object);
    return fault;
}
