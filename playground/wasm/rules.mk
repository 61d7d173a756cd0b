# Compiles and links the compiler and the VM as one WebAssembly module, $(WASM_MODULE).

WASM_CC ?= clang
WASM_NEEDS = $(PLAYGROUND_NEEDS) clang=command:$(WASM_CC) lld=command:wasm-ld \
    wasi-libc=file:/usr/lib/wasm32-wasi/libc.a libclang-rt-dev-wasm32=file:$(WASM_RUNTIME)
WASM_RUNTIME = $(or $(shell $(WASM_CC) --target=wasm32-wasi -print-libgcc-file-name 2>/dev/null),none)

# The three files that are left out call libraries, and the files in this folder stand in for them.
WASM_SOURCES = sandbox/protocol.c \
    $(filter-out %/main.c api/digest.c api/data/base64.c api/data/split.c,\
        $(shell find base value bytecode compiler vm uir api playground/wasm -name '*.c'))
WASM_OBJECTS = $(WASM_SOURCES:%.c=$(BUILD)/obj/wasm/%.o)
WASM_MODULE = $(BUILD)/obj/wasm/bagl.wasm

# The machine's own headers come last, for Random123.
WASM_CFLAGS = --target=wasm32-wasi -std=gnu11 -O2 -D_GNU_SOURCE -D_WASI_EMULATED_SIGNAL -I. -I$(BUILD)/generated \
    -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror) -ffp-contract=off -fno-math-errno \
    -mbulk-memory -mnontrapping-fptoint -msign-ext -ftls-model=local-exec \
    -idirafter /usr/include -idirafter /usr/include/$(MULTIARCH)
# The stack is COMPILER_STACK_SIZE. It lies first, so that to overflow it is to trap.
WASM_LDFLAGS = --target=wasm32-wasi -mexec-model=reactor \
    -Wl,--stack-first,-z,stack-size=8388608,--strip-all

$(BUILD)/obj/wasm/%.o: %.c playground/wasm/rules.mk
	$(call say,WASM)
	@mkdir -p $(@D)
	$(Q)$(WASM_CC) $(WASM_CFLAGS) -MMD -MP -c $< -o $@

$(WASM_MODULE): $(WASM_OBJECTS)
	$(call say,LD)
	$(Q)$(WASM_CC) $(WASM_LDFLAGS) -o $@ $^
