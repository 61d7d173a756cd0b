// Stands in for libFuzzer under any compiler: gives the target each file that it is given.
#include <stdio.h>
#include <stdlib.h>

#include "cli/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/outcome.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        Buffer file = {0};
        outcome_blame(text_of(argv[i]));
        REQUIRE(file_read(argv[i], &file) == 0);
        // As libFuzzer does, leave no spare room after the input.
        uint8_t *input = malloc(file.size ? file.size : 1);
        REQUIRE(input);
        memcpy(input, buffer_text(&file).data, file.size);
        LLVMFuzzerTestOneInput(input, file.size);
        free(input);
        buffer_free(&file);
    }
    printf("%s: %d inputs passed\n", argv[0], argc - 1);
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
