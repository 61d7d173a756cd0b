#include "compiler/context.h"

#include "compiler/ir/ir.h"

void context_report_fault(Context *context, const char *stage, const char *fault) {
    if (fault && !context_exhausted(context))
        diagnostic_report(context->diagnostics, "internal-error", context->focus,
                          "Internal error after %s: %s", stage, fault);
}

void context_verify(Context *context, Function *entry, const char *stage) {
    if (context->options->verify_ir && !context_exhausted(context))
        context_report_fault(context, stage, ir_verify(entry));
}
