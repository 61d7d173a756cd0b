// Any file is refused or runs safely, and the daemon's verifier and the VM's agree on which.
#include "bytecode/baglc.h"
#include "tests/fuzz/fuzz.h"

// A worker runs without an interrupt, which is safe here once a run with one has finished.
static void run(Text bytes, Text arguments) {
    VmResult polled = fuzz_run(bytes, arguments, true);
    if (fuzz_finished(&polled)) {
        VmResult unpolled = fuzz_run(bytes, arguments, false);
        REQUIRE(!fuzz_finished(&unpolled) || fuzz_agree(&polled, &unpolled));
        vm_result_free(&unpolled);
    }
    vm_result_free(&polled);
}

static void use_file(Text bytes, const Baglc *file) {
    Buffer listing = {.limit = FUZZ_OUTPUT}, arguments = {0};
    baglc_list(&listing, file);
    fuzz_make_arguments(&arguments, file->type);
    run(bytes, buffer_text(&arguments));
    buffer_free(&listing);
    buffer_free(&arguments);
}

static void require_refusal(Text bytes) {
    VmResult result = fuzz_run(bytes, text_of(""), true);
    REQUIRE(result.status == VM_BAD_INPUT || result.status == VM_MEMORY_LIMIT);
    vm_result_free(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text bytes = {(const char *)data, size};
    Arena arena;
    Baglc file;
    REQUIRE(arena_init(&arena, FUZZ_MEMORY));
    if (baglc_read(&file, &arena, bytes) == NULL)
        use_file(bytes, &file);
    else if (!arena.exhausted)
        require_refusal(bytes);
    arena_free(&arena);
    return 0;
}
