#include "lsp/mend.h"

enum {
    MAX_REPAIRS = 64,
    MAX_FILLERS = 8,        // at one place
    WORK_BUDGET = 16 << 20, // bytes compiled in all trials together
    WORK_PER_TRIAL = 8192,
};

// The first that the parser accepts is kept, so the name, which fits almost anywhere, comes after
// those that close something. Nothing binds it, so it has no bearing on the types around it.
static const char *const fillers[] = {
    " ) ",  " ] ",  " in ", " then ",     " else ",   " = ",    " > ",
    " -> ", " __ ", " 'a ", " fn __ -> ", " <float ", " ['a] ",
};

// A version of the source, and how the parser fares on it.
typedef struct {
    Buffer text;
    Span insertions[MAX_REPAIRS]; // each in the text as it was just after that one
    uint32_t insertion_count;
    Span error;      // the syntax error, in `text`
    bool wants_more; // a token is missing, rather than malformed
    int64_t unread;  // bytes from there to the end; -1 if the whole text parses
} Draft;

static bool failed_with(const Compilation *compilation, const char *code) {
    return compilation->diagnostics.count && !strcmp(compilation->diagnostics.items[0].code, code);
}

static bool wants_more(const Compilation *compilation) {
    return failed_with(compilation, "unexpected-token") ||
           failed_with(compilation, "invalid-letrec");
}

bool mend_is_needed(const Compilation *compilation) {
    static const char *const codes[] = {"unexpected-character", "invalid-number", "invalid-escape",
                                        "unterminated-string",  "reserved-name",  "duplicate-name"};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (failed_with(compilation, codes[i]))
            return true;
    return wants_more(compilation);
}

static void judge(Draft *draft, const Compilation *compilation) {
    draft->unread = compilation->incomplete || compilation->is_library ? 0 : -1;
    if (!mend_is_needed(compilation))
        return;
    Location location = compilation->diagnostics.items[0].location;
    draft->error = (Span){location.start.offset, location.end.offset};
    draft->wants_more = wants_more(compilation);
    draft->unread = (int64_t)draft->text.size - draft->error.start;
}

// The draft with a filler before its error, or with NULL, the error blanked out. A trial that
// cannot be made reads nothing.
static Draft try_repair(const Draft *draft, const char *filler, int64_t *work) {
    Draft trial = *draft;
    trial.text = (Buffer){0};
    trial.unread = INT64_MAX;
    if (*work < 0 || draft->insertion_count == MAX_REPAIRS)
        return trial;
    Span error = draft->error;
    buffer_add(&trial.text, (Text){draft->text.data, error.start});
    if (filler) {
        buffer_add_string(&trial.text, filler);
        trial.insertions[trial.insertion_count++] = (Span){error.start, (uint32_t)trial.text.size};
    } else {
        buffer_repeat(&trial.text, ' ', error.end - error.start);
    }
    uint32_t rest = filler ? error.start : error.end;
    buffer_add(&trial.text, (Text){draft->text.data + rest, draft->text.size - rest});
    CompilerOptions options = {.check_only = true, .syntax_only = true};
    Compilation *compilation = compiler_compile(buffer_text(&trial.text), &options);
    if (compilation && !trial.text.failed)
        judge(&trial, compilation);
    compiler_free(compilation);
    *work -= WORK_PER_TRIAL + (int64_t)trial.text.size;
    return trial;
}

// Keeps in `best` the one that reads further, or the earlier of equals, and frees the other.
static void keep_better(Draft *best, Draft *other) {
    if (other->unread < best->unread) {
        buffer_free(&best->text);
        *best = *other;
    } else {
        buffer_free(&other->text);
    }
}

// Stops at the first that the parser accepts.
static Draft try_each_filler(const Draft *draft, int64_t *work) {
    Draft best = {.unread = INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(fillers) && best.unread > draft->unread; i++) {
        Draft trial = try_repair(draft, fillers[i], work);
        keep_better(&best, &trial);
    }
    return best;
}

// One filler may not be enough: `f(g(x, in` needs three before the parser can take the `in`.
static Draft try_filling(const Draft *draft, int64_t *work) {
    Draft filled = try_each_filler(draft, work);
    for (int count = 1; count < MAX_FILLERS && filled.unread == draft->unread; count++) {
        Draft next = try_each_filler(&filled, work);
        buffer_free(&filled.text);
        filled = next;
    }
    return filled;
}

// False if nothing gets the parser past the draft's error.
static bool repair(Draft *draft, int64_t *work) {
    Draft blanked = try_repair(draft, NULL, work), best = {.unread = INT64_MAX};
    if (draft->wants_more && blanked.unread >= 0)
        best = try_filling(draft, work);
    keep_better(&best, &blanked);
    bool helps = best.unread < draft->unread;
    keep_better(draft, &best);
    return helps;
}

static uint32_t restore_offset(const Draft *draft, uint32_t offset) {
    for (uint32_t i = draft->insertion_count; i-- > 0;) {
        Span added = draft->insertions[i];
        if (offset > added.start)
            offset -= (offset < added.end ? offset : added.end) - added.start;
    }
    return offset;
}

static void restore(const Draft *draft, Span *span) {
    *span = (Span){restore_offset(draft, span->start), restore_offset(draft, span->end)};
}

static void restore_names(const Draft *draft, Compilation *mended, Text source) {
    LIST_EACH (binding, mended->bindings) {
        restore(draft, &binding->scope);
        if (binding >= mended->bindings.items + mended->own_binding_count)
            continue;
        restore(draft, &binding->span);
        restore(draft, &binding->definition);
        binding->name =
            (Text){source.data + binding->span.start, binding->span.end - binding->span.start};
    }
    LIST_EACH (reference, mended->references)
        restore(draft, &reference->span);
    LIST_EACH (item, mended->items)
        restore(draft, &item->span);
    LIST_EACH (import, mended->imports)
        restore(draft, &import->span);
    mended->source.text = text_of("");
}

Compilation *mend_source(const Compilation *broken, const CompilerOptions *options) {
    Draft draft = {0};
    buffer_add(&draft.text, broken->source.text);
    judge(&draft, broken);
    int64_t work = WORK_BUDGET;
    int repairs = 0;
    while (!draft.text.failed && draft.unread > 0 && repair(&draft, &work))
        repairs++;
    Compilation *mended = repairs ? compiler_compile(buffer_text(&draft.text), options) : NULL;
    if (mended)
        restore_names(&draft, mended, broken->source.text);
    buffer_free(&draft.text);
    return mended;
}
