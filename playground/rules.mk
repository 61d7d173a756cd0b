# make PLAYGROUND=1   builds bagld with the playground, after `npm ci`; `make run` does the same
# make wasm           builds the compiler and VM for WebAssembly, and a playground that runs on them
#
# Without PLAYGROUND, a build folder stays as it was last built, unless that would take `npm ci`.

.PHONY: wasm wasm-site test-playground lint-playground

PLAYGROUND_NEEDS = $(NPM_NEEDS)

PLAYGROUND_BUILD = $(abspath $(BUILD))/playground
PLAYGROUND_ASSETS = $(PLAYGROUND_BUILD)/assets.def
PLAYGROUND_MODULES = playground/node_modules/.package-lock.json
PLAYGROUND_CHOICE = $(BUILD)/obj/playground-choice
PLAYGROUND ?= $(shell test $(PLAYGROUND_MODULES) -nt playground/package-lock.json && \
    cat $(PLAYGROUND_CHOICE) 2>/dev/null || echo 0)

# ---- The page

PLAYGROUND_TOOL = cd playground && node_modules/.bin/
# With the folders, so that a deleted file counts as a change.
PLAYGROUND_INPUTS = $(PLAYGROUND_MODULES) $(wildcard docs/*.md std/*.bagl) compiler/types/builtins.def \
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

$(BUILD)/obj/server/http/assets.o: $(PLAYGROUND_CHOICE)
ifeq ($(PLAYGROUND),1)
$(BUILD)/obj/server/http/assets.o: $(PLAYGROUND_ASSETS)
$(BUILD)/obj/server/http/assets.o: private OBJECT_CFLAGS = -DPLAYGROUND_ASSETS='"$(PLAYGROUND_ASSETS)"'
endif

# ---- WebAssembly

include playground/wasm/rules.mk

WASM_SITE = $(abspath $(BUILD))/wasm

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
OPTIONAL_SUITES += test-playground
NEEDS_test-playground = $(WASM_NEEDS) chromium-headless-shell=command:chromium-headless-shell \
    firefox-esr=command:firefox-esr
PROGRAMS_test-playground = wasm-site
endif

test-playground: wasm-site
	@$(MAKE) PLAYGROUND=1 $(BUILD)/bagld $(BUILD)/bagl-worker $(if $(HAS_LLVM),$(BUILD)/bagl-native)
	@export BAGL_BUILD=$(abspath $(BUILD)) && $(PLAYGROUND_TOOL)tsx --test tests/*.test.ts

lint-playground: $(PLAYGROUND_MODULES)
	@$(PLAYGROUND_TOOL)tsc
	@$(PLAYGROUND_TOOL)eslint --max-warnings 0
	@$(PLAYGROUND_TOOL)prettier --check --log-level warn .
