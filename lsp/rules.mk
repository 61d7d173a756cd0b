# bagl-lsp, and its tests: a scripted client, and Neovim with the set-up in editors/.

.PHONY: test-lsp

all: $(BUILD)/bagl-lsp
suites: test-lsp

BUILD_NEEDS += liburiparser-dev=module:liburiparser
TEST_NEEDS += neovim=command:nvim

USES_lsp = compiler
LIBS_lsp = $(call pkg,--libs jansson liburiparser)

$(BUILD)/bagl-lsp: $(BUILD)/obj/lsp/main.o $$(call archives,lsp)
	$(link)

test-lsp: $(BUILD)/bagl-lsp
	@BAGL_BUILD=$(BUILD) python3 -m unittest discover -s tests/lsp
