// native_enter saves the registers that a callee must preserve, and notes where they are.
// native_leave restores them from there, and so returns from native_enter.
#include "native/runtime/context.h"

#define FUNCTION(name) \
    ".globl " #name "\n.hidden " #name "\n.type " #name ", %function\n" #name ":\n"

// clang-format off
#if defined(__x86_64__)
__asm__(".text\n"
        FUNCTION(native_enter)
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rcx); mov %rsp, %rbx\n"
        "mov %rdx, %rsp; call *%rsi\n"
        "mov %rbx, %rdi\n"
        FUNCTION(native_leave)
        "mov %rdi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n");
#elif defined(__aarch64__)
__asm__(".text\n.balign 4\n"
        FUNCTION(native_enter)
        "stp x29, x30, [sp, -160]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]\n"
        "stp x23, x24, [sp, 48]; stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]\n"
        "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]\n"
        "stp d14, d15, [sp, 144]\n"
        "mov x19, sp; str x19, [x3]\n"
        "mov sp, x2; blr x1\n"
        "mov x0, x19\n"
        FUNCTION(native_leave)
        "mov sp, x0\n"
        "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]\n"
        "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]; ldp d8, d9, [sp, 96]\n"
        "ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
        "ldp x29, x30, [sp], 160; ret\n");
#else
// No block bears this processor's stamp, so nothing is ever entered.
void native_enter(void *argument, void (*function)(void *), void *top, void **way_out) {
    (void)argument, (void)function, (void)top, (void)way_out;
}

void native_leave(void *way_out) {
    (void)way_out;
}
#endif
// clang-format on
