#include "native/compile.h"

#include <llvm-c/Core.h>

#include "compiler/specialize.h"
#include "native/generate/generate.h"
#include "native/llvm/target.h"
#include "native/runtime/abi.h"
#include "value/forms.h"

static LLVMTargetMachineRef machine;

bool native_prepare(void) {
    machine = machine || !NATIVE_IS_SUPPORTED ? machine : target_create();
    return machine;
}

static Kind kind_of(DatumKind kind) {
    return kind == DATUM_INT      ? KIND_INT
           : kind == DATUM_FLOAT  ? KIND_FLOAT
           : kind == DATUM_BOOL   ? KIND_BOOL
           : kind == DATUM_TENSOR ? KIND_TENSOR
                                  : KIND_ANY;
}

static bool read_forms(Text bytes, ArgumentForm forms[FORMS_MAX_COUNT], uint32_t *count) {
    Reader reader = reader_of(bytes);
    for (ArgumentShape form; *count < FORMS_MAX_COUNT && forms_read(&reader, &form);)
        forms[(*count)++] =
            (ArgumentForm){kind_of(form.kind), form.count, form.shape, form.is_size, form.size};
    return reader_finished(&reader);
}

typedef struct {
    LLVMModuleRef module;
    const char *refusal;
    bool has_calls;
} Generation;

static void generate(void *user, Function *entry, const Source *source) {
    (void)source;
    Generation *generation = user;
    generation->refusal = generate_module(generation->module, entry, &generation->has_calls);
}

// The block ends with the forms, so that the runtime can tell which arguments it is for.
static const char *finish_block(Buffer *block, Text forms, bool has_calls) {
    buffer_add(block, forms);
    if (block->failed)
        return "the code is too large";
    NativeHeader *header = (NativeHeader *)block->data;
    header->size = (uint32_t)block->size;
    header->forms_size = (uint32_t)forms.size;
    header->has_calls = has_calls;
    return NULL;
}

const char *native_compile(const NativeSource *source, Buffer *block, Buffer *assembly) {
    ArgumentForm forms[FORMS_MAX_COUNT];
    uint32_t count = 0;
    if (!read_forms(source->forms, forms, &count))
        return "the arguments' forms are malformed";
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(context, true);
    Generation generation = {target_module(machine, context), "the program does not compile",
                             false};
    compiler_free(
        compiler_specialize(source->source, &source->options, forms, count, generate, &generation));
    const char *refusal = generation.refusal;
    if (!refusal)
        refusal = target_compile(machine, generation.module, block, assembly);
    LLVMContextDispose(context);
    return refusal ? refusal : finish_block(block, source->forms, generation.has_calls);
}
