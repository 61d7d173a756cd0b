# make PLAYGROUND=1   builds bagld with the playground, after `npm ci`; `make run` does the same
# make wasm           builds the compiler and VM for WebAssembly, and a playground that runs on them
#
# Without PLAYGROUND, a build folder stays as it was last built, unless that would take `npm ci`.

.PHONY: wasm wasm-site test-playground lint-playground

PLAYGROUND_NEEDS = nodejs=command:node npm=command:npm
WASM_CC ?= clang
WASM_NEEDS = $(PLAYGROUND_NEEDS) clang=command:$(WASM_CC) lld=command:wasm-ld \
    wasi-libc=file:/usr/lib/wasm32-wasi/libc.a libclang-rt-dev-wasm32=file:$(WASM_RUNTIME)
WASM_RUNTIME = $(or $(shell $(WASM_CC) --target=wasm32-wasi -print-libgcc-file-name 2>/dev/null),none)

PLAYGROUND_BUILD = $(abspath $(BUILD))/playground
PLAYGROUND_ASSETS = $(PLAYGROUND_BUILD)/assets.def
PLAYGROUND_MODULES = playground/node_modules/.package-lock.json
PLAYGROUND_CHOICE = $(BUILD)/obj/playground-choice
PLAYGROUND ?= $(shell test $(PLAYGROUND_MODULES) -nt playground/package-lock.json && \
    cat $(PLAYGROUND_CHOICE) 2>/dev/null || echo 0)

RUN_NEEDS += $(PLAYGROUND_NEEDS)
run: export PLAYGROUND := $(if $(filter file,$(origin PLAYGROUND)),1,$(PLAYGROUND))

# ---- The page

PLAYGROUND_TOOL = cd playground && node_modules/.bin/
# With the folders, so that a deleted file counts as a change.
PLAYGROUND_INPUTS = $(PLAYGROUND_MODULES) docs/language.md compiler/types/builtins.def \
    $(shell find examples uir/examples playground/src playground/tools playground/wasm)

$(PLAYGROUND_MODULES): playground/package-lock.json
	$(call say,NPM)
	@$(PACKAGES) check $(PLAYGROUND_NEEDS)
	$(Q)cd playground && npm ci --include=dev --ignore-scripts --loglevel=error
	@touch $@

$(PLAYGROUND_ASSETS): $(PLAYGROUND_INPUTS)
	$(call say,WEB)
	$(Q)$(PLAYGROUND_TOOL)tsx tools/build.ts service $(PLAYGROUND_BUILD)

$(PLAYGROUND_CHOICE): FORCE
	@mkdir -p $(@D)
	@echo $(PLAYGROUND) | cmp -s - $@ || echo $(PLAYGROUND) >$@

$(BUILD)/obj/server/assets.o: $(PLAYGROUND_CHOICE)
ifeq ($(PLAYGROUND),1)
$(BUILD)/obj/server/assets.o: $(PLAYGROUND_ASSETS)
$(BUILD)/obj/server/assets.o: private OBJECT_CFLAGS = -DPLAYGROUND_ASSETS='"$(PLAYGROUND_ASSETS)"'
endif

# ---- WebAssembly

WASM_SOURCES = $(shell find base value bytecode compiler vm playground/wasm -name '*.c') \
    server/arguments.c server/json.c server/response.c sandbox/protocol.c
WASM_OBJECTS = $(WASM_SOURCES:%.c=$(BUILD)/obj/wasm/%.o)
WASM_MODULE = $(BUILD)/obj/wasm/bagl.wasm
WASM_SITE = $(abspath $(BUILD))/wasm

# The machine's own headers come last, for Random123 and for jansson's declarations.
WASM_CFLAGS = --target=wasm32-wasi -std=gnu11 -O2 -D_GNU_SOURCE -D_WASI_EMULATED_SIGNAL -I. \
    -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror) -ffp-contract=off -fno-math-errno \
    -mbulk-memory -mnontrapping-fptoint -msign-ext -ftls-model=local-exec \
    -idirafter /usr/include -idirafter /usr/include/$(MULTIARCH)
# The stack is COMPILER_STACK_SIZE. It lies first, so that to overflow it is to trap.
WASM_LDFLAGS = --target=wasm32-wasi -mexec-model=reactor \
    -Wl,--stack-first,-z,stack-size=8388608,--strip-all

$(BUILD)/obj/wasm/%.o: %.c playground/rules.mk
	$(call say,WASM)
	@mkdir -p $(@D)
	$(Q)$(WASM_CC) $(WASM_CFLAGS) -MMD -MP -c $< -o $@

$(WASM_MODULE): $(WASM_OBJECTS)
	$(call say,LD)
	$(Q)$(WASM_CC) $(WASM_LDFLAGS) -o $@ $^

$(WASM_SITE)/index.html: $(WASM_MODULE) $(PLAYGROUND_INPUTS)
	$(call say,WEB)
	$(Q)$(PLAYGROUND_TOOL)tsx tools/build.ts static $(WASM_SITE) $(abspath $<)

wasm-site: $(WASM_SITE)/index.html

wasm:
	@$(PACKAGES) install $(BUILD_NEEDS) $(WASM_NEEDS)
	@$(MAKE) $(JOBS) wasm-site

# ---- Checks. The sanitizers would see nothing new in them.

LINT_NEEDS += $(PLAYGROUND_NEEDS)
linters: lint-playground

ifneq ($(SANITIZE),1)
TEST_NEEDS += $(WASM_NEEDS) chromium=command:chromium
test-programs: wasm-site
suites: test-playground
endif

test-playground: wasm-site
	@$(MAKE) PLAYGROUND=1 $(BUILD)/bagld $(BUILD)/bagl-worker
	@export BAGL_BUILD=$(abspath $(BUILD)) && $(PLAYGROUND_TOOL)tsx --test tests/*.test.ts

lint-playground: $(PLAYGROUND_MODULES)
	@$(PLAYGROUND_TOOL)tsc
	@$(PLAYGROUND_TOOL)eslint --max-warnings 0
	@$(PLAYGROUND_TOOL)prettier --check --log-level warn .
