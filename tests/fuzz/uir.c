// Any .uir source is refused or runs safely, and its simplified form computes the same %out.
//
// The two forms are joined into one program, which calls both on edge values and asserts that they
// agree. All the names that this adds begin with `zz`.
#include "uir/uir.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"

// Nested calls can take exponential time, and uir_run has no clock.
enum { MOST_CALLS = 10, MOST_SLOTS = 10, LONGEST_VECTOR = 8, TRIALS = 4 };
#define ARGUMENTS "%zz0 %zz1 %zz2 %zz3 %zz4 %zz5 %zz6 %zz7 %zz8 %zz9"

static const UirLimits limits = {.memory_bytes = FUZZ_MEMORY, .output_bytes = FUZZ_OUTPUT};

static size_t count_in(Text text, const char *word) {
    size_t count = 0;
    for (size_t at = 0; at < text.size; at++)
        count += text_starts_with((Text){text.data + at, text.size - at}, word);
    return count;
}

static UirStatus run(Text source) {
    UirResult result;
    UirStatus status = uir_run(source, limits, &result);
    REQUIRE((status == UIR_OK) == (result.diagnostics.count == 0));
    for (uint32_t i = 0; i < result.diagnostics.count; i++) {
        Buffer text = {0};
        diagnostic_render(&text, &result.diagnostics.items[i],
                          (DiagnosticStyle){.source = source, .filename = "f"});
        buffer_free(&text);
    }
    uir_result_free(&result);
    return status;
}

static void add_edge_value(Buffer *out, const char *type, uint64_t *state) {
    static const char *const bools[] = {"false", "true"};
    static const char *const ints[] = {"0", "1",  "-1", "2",          "-7",         "5",
                                       "3", "31", "32", "2147483647", "-2147483648"};
    static const char *const floats[] = {"0.0",  "-0.0", "1.0",   "-2.5",   "0.1",       "inf",
                                         "-inf", "nan",  "1e-45", "3.4e38", "16777216.0"};
    *state = *state * 6364136223846793005 + 1442695040888963407;
    uint64_t choice = *state >> 33;
    buffer_printf(out, " %s",
                  type[0] == 'b'   ? bools[choice % COUNT_OF(bools)]
                  : type[0] == 'i' ? ints[choice % COUNT_OF(ints)]
                                   : floats[choice % COUNT_OF(floats)]);
}

// An argument of the wrong length only makes the program invalid, and the trial is passed over.
static void add_argument(Buffer *out, size_t slot, const char *type, uint64_t *state) {
    const char *shape = strchr(type, '[');
    unsigned long length = shape ? strtoul(shape + 1, NULL, 10) : 1;
    buffer_printf(out, "%%zz%zu = %s", slot, shape ? "stack" : "const");
    for (unsigned long i = 0; i < length && i < LONGEST_VECTOR; i++)
        add_edge_value(out, type, state);
    buffer_add_char(out, '\n');
}

// Copies the source with its asserts made comments, and notes the type of each slot.
static void add_original(Buffer *out, Text source, const UirResult *checked, const char *types[]) {
    buffer_add(out, source);
    buffer_add_char(out, '\n');
    LIST_EACH (binding, checked->bindings) {
        char *name = (char *)buffer_text(out).data + binding->span.start, slot[2];
        if (strcmp(binding->type, "void") == 0)
            name[*name == '%' ? 0 : -1] = '#';
        else if (sscanf(name, "%*[^=]= param %1[0-9]", slot) == 1)
            types[slot[0] - '0'] = binding->type;
    }
}

static void add_renamed(Buffer *out, Text source) {
    for (size_t i = 0; i < source.size; i++) {
        buffer_add_char(out, source.data[i]);
        buffer_add_string(out, source.data[i] == '%' ? "zz_" : "");
    }
}

static void compare(Text source, const UirResult *checked, Text simplified, uint64_t *state) {
    const char *types[MOST_SLOTS] = {0};
    Buffer both = {0};
    add_original(&both, source, checked, types);
    for (size_t slot = 0; slot < MOST_SLOTS; slot++)
        add_argument(&both, slot, types[slot] ? types[slot] : "i32", state);
    buffer_add_string(&both, "%zzold = call %out " ARGUMENTS "\n"
                             "%zzruns = assert %zzold %zzold\n");
    if (run(buffer_text(&both)) == UIR_OK) {
        add_renamed(&both, simplified);
        buffer_add_string(&both, "\n%zznew = call %zz_out " ARGUMENTS "\n"
                                 "%zzsame = assert %zzold %zznew\n");
        // Reciprocals tell 0.0 from -0.0, as assert does not.
        if (strcmp(checked->type, "f32") == 0)
            buffer_add_string(&both, "%zza = recip %zzold\n%zzb = recip %zznew\n"
                                     "%zzsign = assert %zza %zzb\n");
        UirStatus status = run(buffer_text(&both));
        if (status != UIR_OK && status != UIR_MEMORY_LIMIT)
            fuzz_fail(buffer_text(&both).data, __FILE__, __LINE__);
    }
    buffer_free(&both);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text source = {(const char *)data, size};
    bool runnable = count_in(source, "call") <= MOST_CALLS;
    if (runnable)
        run(source);
    UirResult checked, simple;
    uir_check(source, limits, &checked);
    if (uir_simplify(source, limits, &simple) == UIR_OK) {
        REQUIRE(simple.operations_after <= simple.operations_before);
        uint64_t state = text_hash(source);
        for (int i = 0; i < TRIALS && runnable && !count_in(source, "zz"); i++)
            compare(source, &checked, buffer_text(&simple.simplified), &state);
    }
    uir_result_free(&checked);
    uir_result_free(&simple);
    return 0;
}
