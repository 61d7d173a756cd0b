// What sets one processor, and one build, apart from another.
#include "native/runtime/abi.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif
#include <sys/auxv.h>

#if defined(__x86_64__)

// The model, its features, and the registers that the system has enabled. Fields that differ from
// core to core are left out.
static void describe_processor(uint64_t *words) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid(1, &a, &b, &c, &d);
    words[0] = (uint64_t)c << 32 | d;
    words[1] = a;
    if (c & bit_OSXSAVE) {
        __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
        words[1] |= (uint64_t)a << 32;
    }
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
        words[2] = (uint64_t)b << 32 | c;
        words[3] = d;
    }
    if (__get_cpuid_count(7, 1, &a, &b, &c, &d))
        words[3] |= (uint64_t)a << 32;
    if (__get_cpuid(0x80000001, &a, &b, &c, &d))
        words[4] = (uint64_t)c << 32 | d;
}

unsigned native_lanes(void) {
    return __builtin_cpu_supports("avx512f") ? 8 : __builtin_cpu_supports("avx2") ? 4 : 2;
}

#else

static void describe_processor(uint64_t *words) {
    words[0] = getauxval(AT_HWCAP);
    words[1] = getauxval(AT_HWCAP2);
}

unsigned native_lanes(void) {
    return 2;
}

#endif

uint64_t native_stamp(void) {
    // Asking the processor is slow in a virtual machine, so it is asked once.
    static _Atomic uint64_t stamp;
    if (!stamp) {
        uint64_t words[6] = {[5] = NATIVE_BUILD_ID};
        describe_processor(words);
        stamp = text_hash((Text){(const char *)words, sizeof words}) | 1;
    }
    return stamp;
}
