# make vscode   packages the VS Code extension as $(BUILD)/bagl.vsix

.PHONY: vscode test-vscode lint-vscode

VSCODE_NEEDS = $(NPM_NEEDS)
VSCODE_MODULES = editors/vscode/node_modules/.package-lock.json
VSCODE_NPM = cd editors/vscode && npm --loglevel=error

NEEDS_test-vscode = $(VSCODE_NEEDS)
linters: lint-vscode
ifneq ($(SANITIZE),1)
OPTIONAL_SUITES += test-vscode
endif

$(VSCODE_MODULES): editors/vscode/package-lock.json
	$(call say,NPM)
	@$(PACKAGES) check $(VSCODE_NEEDS)
	$(Q)$(VSCODE_NPM) ci --include=dev
	@touch $@

$(BUILD)/bagl.vsix: $(VSCODE_MODULES) \
    $(wildcard $(addprefix editors/vscode/,*.json README.md .vscodeignore src/* syntaxes/*))
	$(call say,VSIX)
	@mkdir -p $(@D)
	$(Q)$(VSCODE_NPM) run package -- --out $(abspath $@)

vscode:
	@$(PACKAGES) install $(VSCODE_NEEDS)
	@$(MAKE) $(BUILD)/bagl.vsix

test-vscode: $(BUILD)/bagl.vsix
	@$(VSCODE_NPM) test

lint-vscode: $(VSCODE_MODULES)
	@$(VSCODE_NPM) run lint
