# uirc, and the tests of the .uir language.

USES_uir = base

all: $(BUILD)/uirc

$(BUILD)/uirc: $(BUILD)/obj/uir/main.o $$(call archives,uir)
	$(link)
