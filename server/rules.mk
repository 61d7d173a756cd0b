# The HTTP tests' validators. Debian's promtool comes with a server, so its package is only unpacked.

TEST_NEEDS += python3-jsonschema=file:/usr/lib/python3/dist-packages/jsonschema \
    nodejs=command:node npm=command:npm
HTTP_MODULES = tests/http/node_modules/.package-lock.json
PROMTOOL_PACKAGE = $(if $(shell apt-cache show promtool 2>/dev/null),promtool,prometheus)

$(HTTP_MODULES): tests/http/package-lock.json
	$(call say,NPM)
	$(Q)cd tests/http && npm ci --include=dev --ignore-scripts --loglevel=error
	@touch $@

$(BUILD)/tools/prometheus/unpacked:
	@$(PACKAGES) unpack $(@D) $(PROMTOOL_PACKAGE)=command:promtool
	@mkdir -p $(@D) && touch $@

test-http: $(HTTP_MODULES) $(BUILD)/tools/prometheus/unpacked

# 200,000 mixed requests, while workers are killed. COUNT chooses another number.

.PHONY: soak
soak:
	@$(PACKAGES) install $(BUILD_NEEDS) python3=command:python3
	@$(MAKE) $(JOBS) $(BUILD)/bagld $(BUILD)/bagl-worker
	@python3 -B tests/soak/soak.py $(BUILD) $(COUNT)
