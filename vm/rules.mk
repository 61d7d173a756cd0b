# GCC would merge the interpreter's jumps into one, and read the halves of a register as a vector.
IS_CLANG = $(findstring clang,$(shell $(CC) --version))
INTERPRETER_CFLAGS = -fno-tree-vectorize -fno-tree-slp-vectorize -fno-stack-protector \
    $(if $(IS_CLANG),,-fno-gcse -fno-crossjumping -fno-tree-tail-merge -fcf-protection=none)

$(BUILD)/obj/vm/interpret.o: private OBJECT_CFLAGS = $(VM_CFLAGS) $(INTERPRETER_CFLAGS)
