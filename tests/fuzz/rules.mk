# make fuzz        runs each libFuzzer target in turn; see README.md in this folder
# make test-fuzz   gives each target its seeds and its past finds, built by the ordinary compiler

.PHONY: fuzz fuzzers test-fuzz

ALL_FUZZ_TARGETS = compiler bytecode request json form reply uir csv npy arguments
FUZZ_TARGETS ?= $(ALL_FUZZ_TARGETS)
FUZZ_SECONDS ?= 60
FUZZ_NEEDS = $(BUILD_NEEDS) python3=command:python3 clang=command:clang \
    llvm=command:llvm-symbolizer \
    libclang-rt-dev=file:$(shell clang -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer-$(shell uname -m).a

FUZZ_USES_compiler = compiler
FUZZ_USES_request = api
FUZZ_USES_json = api
FUZZ_USES_form = server
FUZZ_USES_reply = api
FUZZ_USES_uir = uir
FUZZ_USES_csv = api
FUZZ_USES_npy = api
FUZZ_USES_arguments = api
fuzz_parts = $(call objects,tests/fuzz/$1.c tests/fuzz/fuzz.c) $(call archives,vm $(FUZZ_USES_$1))

# jansson is the second opinion on the JSON that we read and write.
$(BUILD)/fuzz-% $(BUILD)/tests/replay-%: private LDLIBS += $(call pkg,--libs jansson)

$(BUILD)/fuzz-%: $$(call fuzz_parts,$$*)
	$(call link,-fsanitize=fuzzer)

$(BUILD)/tests/replay-%: $(BUILD)/obj/tests/fuzz/replay.o $$(call fuzz_parts,$$*) \
    $$(call archives,support cli)
	$(link)

$(BUILD)/tests/seeds: $$(call fuzz_parts,seeds) $$(call archives,cli)
	$(link)

SEED_PROGRAMS = $(sort $(shell find tests/lang examples -name '*.bagl'))

$(BUILD)/seeds/made: $(BUILD)/tests/seeds $(SEED_PROGRAMS) $(wildcard uir/examples/* tests/uir/*)
	@rm -rf $(@D) && mkdir -p $(ALL_FUZZ_TARGETS:%=$(@D)/%)
	@$< $(@D) $(SEED_PROGRAMS)
	@tests/fuzz/uir-seeds $(@D)/uir
	@tests/fuzz/data-seeds $(@D)
	@touch $@

fuzzers: $(FUZZ_TARGETS:%=$(BUILD)/fuzz-%) $(BUILD)/seeds/made

fuzz:
	@$(PACKAGES) install $(FUZZ_NEEDS)
	@$(MAKE) $(JOBS) BUILD=$(BUILD)/fuzz CC=clang CXX=clang++ SANITIZE=1 \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link -DARENA_RESERVE=4096' \
	    VM_CFLAGS='-fopenmp-simd -Wno-pass-failed' fuzzers
	@set -e; for target in $(FUZZ_TARGETS); do \
	    tests/fuzz/run $(BUILD)/fuzz $$target -max_total_time=$(FUZZ_SECONDS) $(ARGS); done

test-programs: $(ALL_FUZZ_TARGETS:%=$(BUILD)/tests/replay-%) $(BUILD)/tests/seeds
suites: test-fuzz

test-fuzz: $(ALL_FUZZ_TARGETS:%=$(BUILD)/tests/replay-%) $(BUILD)/seeds/made
	@set -e; for target in $(ALL_FUZZ_TARGETS); do $(BUILD)/tests/replay-$$target \
	    $$(find $(BUILD)/seeds $(wildcard tests/fuzz/finds) -type f -path "*/$$target/*"); done
