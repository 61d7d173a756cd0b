// Reference counts are kept at compile time wherever they can be. Each object that the code makes
// has one reference, which its scope holds. Reading the object costs nothing. Its last reader may
// take the reference over, and otherwise the scope drops it right after that reader:
//
//     %3 = tadd %1, %2        the scope holds %3
//     %4 = index %3, 0
//     %5 = index_set %3, …    takes the reference, knows it to be the only one, and works in place
//
// A loop only borrows what stands outside it, so no count changes from turn to turn.
#include "native/generate/generator.h"
#include "vm/value.h"

void own(Generator *g, const Node *node, Term term) {
    LIST_PUSH(g->arena, &g->scope->references, (Reference){.node = node, .term = term});
}

static void forget(Scope *scope, Reference *reference) {
    *reference = scope->references.items[--scope->references.count];
}

void disown(Generator *g, Term term) {
    for (uint32_t i = g->scope->references.count; i-- > 0;)
        if (g->scope->references.items[i].term == term) {
            forget(g->scope, &g->scope->references.items[i]);
            return;
        }
}

Reference *find_dying(Generator *g, const Node *node, uint32_t reads) {
    LIST_EACH (reference, g->scope->references)
        if (reference->node == node && !reference->is_lent)
            return plan_count_reads(node, fact_of(g->node)->position, g->scope->end) == reads
                       ? reference
                       : NULL;
    return NULL;
}

bool take_reference(Generator *g, const Node *node, Term term) {
    Reference *reference = find_dying(g, node, 1);
    if (reference) {
        forget(g->scope, reference);
        return fact_of(node)->item->is_unique;
    }
    ((Item *)fact_of(node)->item)->is_unique = false;
    write_retain(g, term);
    return false;
}

// Adds to the count of an object, or of a boxed value if that is one. A count that reaches 0 frees
// the object.
static void change_count(Generator *g, Term term, int64_t change) {
    Writer *w = g->w;
    Label after = write_label(w);
    if (LLVMTypeOf(term) == w->boxed) {
        Term tag = LLVMBuildExtractValue(w->builder, term, 0, "");
        write_skip_if(w, write_compare(w, LLVMIntSLE, tag, term_int(w, TAG_NONE)), after);
        term = boxed_object(g, term);
    }
    Term count = write_plus(w, write_load(w, w->integer, term), term_int(w, change));
    write_store(w, term, count);
    if (change < 0) {
        write_skip_if(w, write_compare(w, LLVMIntNE, count, term_int(w, 0)), after);
        CALL_IMPORT(w, native_free, term);
    }
    write_jump(w, after);
    writer_move(w, after);
}

void write_retain(Generator *g, Term term) {
    if (!LLVMIsConstant(term))
        change_count(g, term, 1);
}

void write_release(Generator *g, Term term) {
    if (!LLVMIsConstant(term))
        change_count(g, term, -1);
}

static void release(Generator *g, const Reference *reference) {
    write_release(g, reference->variable ? write_get(g->w, reference->variable) : reference->term);
}

void release_dead(Generator *g, uint32_t position) {
    Scope *scope = g->scope;
    for (uint32_t i = scope->references.count; i-- > 0;) {
        Reference *reference = &scope->references.items[i];
        if (reference->is_lent ||
            (reference->node && plan_count_reads(reference->node, position + 1, scope->end)))
            continue;
        release(g, reference);
        forget(scope, reference);
    }
}

void release_all(Generator *g) {
    LIST_EACH (reference, g->scope->references)
        release(g, reference);
    g->scope->references.count = 0;
}

// ---- Failing

static Label give_up_label(Generator *g) {
    Writer *w = g->w;
    if (!g->give_up) {
        Label current = writer_label(w);
        writer_move(w, g->give_up = write_label(w));
        write_import(w, IMPORT_native_give_up, NULL);
        LLVMBuildUnreachable(w->builder);
        writer_move(w, current);
    }
    return g->give_up;
}

// Drops what was made since the innermost `try` began, and goes on after it. If that `try` is in a
// caller, the function returns with `has_failed` set.
static void unwind(Generator *g) {
    Writer *w = g->w;
    for (const Scope *scope = g->scope; scope; scope = scope->outer) {
        LIST_EACH (reference, scope->references)
            if (!reference->is_lent)
                release(g, reference);
        if (scope->handler) {
            write_jump(w, scope->handler);
            return;
        }
    }
    write_store(w, write_state(w, offsetof(NativeState, has_failed)), term_int(w, true));
    LLVMBuildRet(w->builder, LLVMConstNull(LLVMGetReturnType(LLVMGlobalGetValueType(w->function))));
}

static bool may_be_caught(const Generator *g) {
    for (const Scope *scope = g->scope; scope; scope = scope->outer)
        if (scope->handler)
            return true;
    return g->catches_calls && g->routine != g->routines.items[0];
}

void fail_if(Generator *g, Term condition) {
    Writer *w = g->w;
    if (g->mask && !term_width(condition) && !LLVMIsConstant(condition)) {
        // The mask need only be looked at if the condition holds.
        Detour detour = detour_begin(w, condition);
        fail_if(g, term_bool(w, true));
        detour_end(w, detour, NULL, NULL);
        return;
    }
    if (g->mask)
        condition = write_binary(w, LLVMAnd, condition, g->mask);
    condition = write_any(w, condition);
    if (term_is(condition, false))
        return;
    bool is_caught = may_be_caught(g);
    Label failure = is_caught ? write_label(w) : give_up_label(g), success = write_label(w);
    write_rare_branch(w, condition, failure, success);
    if (is_caught) {
        writer_move(w, failure);
        unwind(g);
    }
    writer_move(w, success);
}
