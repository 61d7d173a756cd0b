USES_cli = api runtime
BUILD_NEEDS += libedit-dev=module:libedit

# Every start would pay to load these as shared libraries, though most runs call none of them.
# Where there are no static ones: make BAGLC_LIBS='-ledit -lnettle -lcsv'
BAGLC_LIBS ?= -Wl,-Bstatic $(call pkg,--libs --static libedit libbsd nettle) -lcsv \
    -Wl,-Bdynamic

$(BUILD)/baglc: private LIBS_api =
$(BUILD)/baglc: $(BUILD)/obj/cli/main.o $$(call archives,cli)
	$(call link,$(BAGLC_LIBS))
