#include "tests/native/machine_code.h"

#include <assert.h>
#include <unistd.h>

#include "native/compile.h"
#include "native/runtime/run.h"
#include "value/forms.h"

enum { MEMORY_LIMIT = 256 << 20, OUTPUT_LIMIT = 8 << 20 };

static MachineCodeResult run_block(Outcome *outcome, Buffer *output, Text block, Text arguments) {
    NativeCode code;
    VmResult result;
    int file = native_seal(block);
    bool is_loaded = native_load(&code, file);
    assert(is_loaded);
    close(file);
    bool has_answered = native_run(&code, arguments,
                                   (VmLimits){MEMORY_LIMIT, .output_bytes = OUTPUT_LIMIT}, &result);
    native_unload(&code);
    if (!has_answered)
        return result.status == VM_MEMORY_LIMIT ? MACHINE_CODE_DECLINED : MACHINE_CODE_GAVE_UP;
    outcome->datum = result.value;
    *output = result.output;
    return MACHINE_CODE_ANSWERED;
}

static const Signature *type_of_result(const Signature *type, Text arguments) {
    for (Reader reader = reader_of(arguments); type && reader.rest.size && datum_skip(&reader);)
        type = type->kind == SIGNATURE_FUNCTION ? &type->items[1] : NULL;
    return type;
}

MachineCodeResult machine_code_run(Outcome *outcome, Buffer *output, Text source, Text arguments) {
    CompilerOptions options = {.optimize = true, .verify_ir = true};
    Compilation *checked = compiler_compile(source, &(CompilerOptions){.check_only = true});
    Buffer forms = {0}, block = {0};
    bool is_ready = native_prepare() && checked->type;
    assert(is_ready);
    *outcome = (Outcome){0};
    *output = (Buffer){0};
    signature_print(&outcome->type, checked->type);
    const char *refusal = "the arguments have too many parts";
    if (forms_describe(&forms, checked->type, arguments))
        refusal =
            native_compile(&(NativeSource){source, options, buffer_text(&forms)}, &block, NULL);
    MachineCodeResult result = MACHINE_CODE_BROKEN;
    if (!refusal)
        result = run_block(outcome, output, buffer_text(&block), arguments);
    else if (strstr(refusal, "the tape") || strstr(refusal, "program is too large"))
        result = MACHINE_CODE_DECLINED;
    Reader value = reader_of(buffer_text(&outcome->datum));
    if (result == MACHINE_CODE_ANSWERED)
        datum_display_as(&outcome->text, &value, type_of_result(checked->type, arguments), false);
    if (refusal)
        buffer_add_string(&outcome->text, refusal);
    buffer_free(&forms);
    buffer_free(&block);
    compiler_free(checked);
    return result;
}

const char *machine_code_judge(MachineCodeResult result, const Outcome *interpreted) {
    switch (result) {
    case MACHINE_CODE_ANSWERED:
        return interpreted->kind == OUTCOME_RUNTIME_ERROR ? "machine code missed an error" : NULL;
    case MACHINE_CODE_GAVE_UP:
        return interpreted->kind == OUTCOME_VALUE ? "machine code gave up on a sound run" : NULL;
    case MACHINE_CODE_DECLINED: return NULL;
    case MACHINE_CODE_BROKEN: break;
    }
    return "no machine code was made";
}
