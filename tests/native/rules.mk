# The native tier against the interpreter, on random programs. COUNT and SEED choose others.

.PHONY: test-tiers

FOLDERS_tiers = tests/native
USES_tiers = native support

$(BUILD)/tests/tiers: $(BUILD)/obj/tests/native/main.o $$(call archives,tiers property)
	$(link)

test-programs: $(BUILD)/tests/tiers
suites: test-tiers

test-tiers: $(BUILD)/tests/tiers
	@$< $(or $(COUNT),100) $(or $(SEED),1)

test-cli: $(BUILD)/bagl-native
