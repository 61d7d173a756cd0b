# uirc, and the tests of the .uir language.

USES_uir = base

all: $(BUILD)/uirc

$(BUILD)/uirc: $(BUILD)/obj/uir/main.o $$(call archives,uir)
	$(link)

.PHONY: test-uir

test-programs: $(BUILD)/tests/uir
suites: test-uir

$(BUILD)/tests/uir: $(BUILD)/obj/tests/uir/library.o $$(call archives,uir)
	$(call link,$(call pkg,--libs cmocka))

test-uir: $(BUILD)/uirc $(BUILD)/tests/uir
	@$(BUILD)/tests/uir
	@BAGL_BUILD=$(BUILD) python3 -B -m unittest discover -s tests/uir
