USES_cli = compiler vm
BUILD_NEEDS += libedit-dev=module:libedit

# --args and --json are the service's own code.
BAGLC_SHARED = server/arguments.c server/response.c server/json.c server/digest.c sandbox/protocol.c

# Every start would pay to load these as shared libraries, though most runs call none of them.
# Where there are no static ones: make BAGLC_LIBS='-ledit -ljansson -lnettle'
BAGLC_LIBS ?= -Wl,-Bstatic $(call pkg,--libs --static libedit libbsd jansson nettle) -Wl,-Bdynamic

$(BUILD)/baglc: $(BUILD)/obj/cli/main.o $(call objects,$(BAGLC_SHARED)) $$(call archives,cli)
	$(call link,$(BAGLC_LIBS))
