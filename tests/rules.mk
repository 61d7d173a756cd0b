# The test suites. `test-programs` builds what they run, and `suites` runs them in turn.

.PHONY: test-programs test-unit test-lang test-property test-cli test-http

UNIT_TESTS = $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))

test-programs: all $(UNIT_TESTS) $(BUILD)/tests/lang $(BUILD)/tests/property
suites: test-unit test-lang test-property test-cli

# A unit test links the archives of the folders whose headers it includes.
included = $(shell sed -nE 's,^.include "(sandbox/|tests/)?([a-z]+)/.*,\2,p' $1)

# The generator of random programs serves the formatter's test too.
FOLDERS_property = tests/property
USES_property = support

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o \
    $$(call archives,$$(filter-out unit,$$(call included,tests/unit/test_$$*.c)))
	$(call link,$(call pkg,--libs cmocka jansson))

$(BUILD)/tests/lang: $(call objects,tests/lang/*.c) $$(call archives,tiers cli)
	$(link)

$(BUILD)/tests/property: $(call objects,tests/property/*.c) $$(call archives,support)
	$(link)

# BAGL_BUILD tells a test where the programs are.
test-unit: all $(UNIT_TESTS)
	@set -e; for test in $(UNIT_TESTS); do echo $$test; BAGL_BUILD=$(BUILD) $$test; done

test-lang: $(BUILD)/tests/lang
	@$< $$(find tests/lang examples -name '*.bagl' | sort) README.md $(wildcard docs/*.md)

# COUNT and SEED choose other programs than the usual ones, and PROPERTY names one to try alone.
test-property: $(BUILD)/tests/property
	@$< $(or $(COUNT),$(if $(SANITIZE),300,1000)) $(or $(SEED),1) $(PROPERTY)

test-cli: $(BUILD)/baglc $(BUILD)/bagld $(BUILD)/bagl-worker
	@BAGL_BUILD=$(BUILD) python3 -m unittest discover -s tests/cli $(ARGS)

test-http: all
	@tests/http/run $(BUILD)

$(BUILD)/tests/test_allocation: private LDLIBS += \
    -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free

include tests/fuzz/rules.mk tests/native/rules.mk
