// What the fuzz targets share. Each is one file that defines LLVMFuzzerTestOneInput, and is linked
// either with libFuzzer or with replay.c.
#pragma once

#include "value/signature.h"
#include "vm/vm.h"

enum { FUZZ_MEMORY = 16 << 20, FUZZ_OUTPUT = 64 << 10 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Unlike assert, it stays when NDEBUG is set.
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

// Writes a small argument for each leading parameter of `type` that data can stand for.
void fuzz_make_arguments(Buffer *out, const Signature *type);

// Runs a file in a new VM, within small limits. With `interruptible`, the run stops after a few
// milliseconds of processor time. The caller calls vm_result_free.
VmResult fuzz_run(Text bytecode, Text arguments, bool interruptible);

// True if the run came to its own end, and not to a limit.
bool fuzz_finished(const VmResult *result);
// True if both have the same value, or the same error at the same place. Any NaN equals any other.
bool fuzz_agree(const VmResult *a, const VmResult *b);
