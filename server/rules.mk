USES_server = api pool runtime
LIBS_server = $(call pkg,--libs libmicrohttpd sqlite3)

$(BUILD)/obj/server/cache/key.o: private OBJECT_CFLAGS = -DBAGL_BUILD_ID='"$(BUILD_ID)"'
$(BUILD)/obj/server/cache/key.o: $(BUILD_ID_SOURCES)
# The compiler's own list of dependencies leaves out what .incbin reads.
$(call objects,server/*/*.c): $(wildcard schema/*)

$(BUILD)/bagld: $(BUILD)/obj/server/main.o $$(call archives,server)
	$(link)

# The HTTP tests' validators. Debian's promtool comes with a server, so its package is only unpacked.

HARNESS_NEEDS = curl=command:curl python3-jsonschema=file:/usr/lib/python3/dist-packages/jsonschema
OPTIONAL_SUITES += test-http
NEEDS_test-http = $(NPM_NEEDS)
TEST_NEEDS += $(HARNESS_NEEDS)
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

# The HTTP tests again, on a daemon that is built with ThreadSanitizer. A worker has one thread, so
# the ordinary ones serve.

.PHONY: test-threads
test-threads: all $(BUILD)/tests/rogue-worker $(HTTP_MODULES) \
    $(BUILD)/tools/prometheus/unpacked
	@$(MAKE) $(JOBS) BUILD=$(BUILD)/threads SANITIZE=thread CFLAGS='-O1 -g' $(BUILD)/threads/bagld
	@ln -sf ../bagl-worker ../bagl-native ../tests ../tools $(BUILD)/threads/
	@setarch -R tests/http/run $(BUILD)/threads $(ARGS) # its runtime fails under some random layouts

# 200,000 mixed requests, while workers are killed. COUNT chooses another number.

.PHONY: soak
soak:
	@$(PACKAGES) install $(BUILD_NEEDS) $(LLVM_NEEDS) $(HARNESS_NEEDS)
	@$(MAKE) $(JOBS) $(BUILD)/bagld $(BUILD)/bagl-worker $(BUILD)/bagl-native
	@BAGL_BUILD=$(BUILD) PYTHONPATH=tests/http /usr/bin/python3 -B tests/soak/soak.py \
	    $(or $(COUNT),200000)
