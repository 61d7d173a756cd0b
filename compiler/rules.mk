# Embeds std/*.bagl in the compiler, as C strings that compiler/standard.c includes.

STANDARD_FILES = $(sort $(wildcard std/*.bagl))
STANDARD_INCLUDE = $(BUILD)/generated/standard_files.inc

# It depends on the folder too, so that a deleted file leaves the library.
$(STANDARD_INCLUDE): $(STANDARD_FILES) $(wildcard std/.)
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q)for file in $(STANDARD_FILES); do \
	    echo "STANDARD_FILE(\"$${file%.bagl}\", \"\""; \
	    od -An -v -to1 $$file | sed 's/ /\\/g; s/.*/"&"/'; \
	    echo ")"; \
	done >$@

$(BUILD)/obj/compiler/standard.o $(BUILD)/obj/wasm/compiler/standard.o: $(STANDARD_INCLUDE)
