# The linters. `make lint` runs them all, and `make format` mends what lint-format finds.

.PHONY: lint-format lint-tidy lint-shell lint-python format

linters: lint-format lint-shell lint-python lint-tidy

LINT_FILES := $(sort $(shell find . \
    \( -name .git -o -name node_modules -o -path ./build -o -path './$(BUILD)' \) -prune \
    -o -type f -printf '%P\n'))
# Scripts without an extension are known by their first line.
scripts_for = $(shell awk 'FNR == 1 { if (/^.!.*[\/ ]$1$$/) print FILENAME; nextfile }' $(LINT_FILES))

lint-format:
	@clang-format --dry-run --Werror $(filter %.c %.h %.cpp,$(LINT_FILES))

format:
	@clang-format -i $(filter %.c %.h %.cpp,$(LINT_FILES))

lint-shell:
	@shellcheck $(sort $(filter %.sh,$(LINT_FILES)) $(call scripts_for,(ba)?sh))

lint-python:
	@flake8 $(sort $(filter %.py,$(LINT_FILES)) $(call scripts_for,python3))

lint-tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(LINT_FILES)))

# How many states the analyser explores in each function. Its own default, 225000, is too slow for CI.
TIDY_BUDGET ?= 50000

# A file is checked again whenever its object is built again.
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	$(call say,TIDY)
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $< -- $(BAGL_CFLAGS) $(TIDY_CFLAGS) -fopenmp-simd -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_BUDGET) \
	    -Wno-unknown-attributes -Wno-unknown-warning-option -DBAGL_BUILD_ID='""'
	@touch $@
