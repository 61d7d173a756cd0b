# The native tier. native/runtime is in every program that runs code, and the rest, with LLVM, is in
# bagl-native alone. Without LLVM everything else is built, and every run is interpreted.

LLVM_CONFIG ?= llvm-config
LLVM_NEEDS = llvm-dev=command:$(LLVM_CONFIG) zlib1g-dev=header:zlib.h libzstd-dev=header:zstd.h
HAS_LLVM := $(shell test -e "$$($(LLVM_CONFIG) --includedir 2>/dev/null)/llvm-c/Core.h" && echo 1)
RUN_NEEDS += $(LLVM_NEEDS)

FOLDERS_runtime = native/runtime
FOLDERS_native = native native/generate native/llvm
USES_runtime = vm
USES_native = compiler runtime
# Linked statically, with this processor's back end alone, LLVM starts in a third of the time.
LIBS_native = -L$(shell $(LLVM_CONFIG) --libdir) \
    $(shell $(LLVM_CONFIG) --link-static --libs passes native) \
    $(filter-out %z3.so -lxml2 -ltinfo,$(shell $(LLVM_CONFIG) --link-static --system-libs)) -ltinfo

LLVM_CFLAGS = $(if $(HAS_LLVM),-isystem $(shell $(LLVM_CONFIG) --includedir))
$(BUILD)/obj/native/%.o: private OBJECT_CFLAGS = $(LLVM_CFLAGS)
$(BUILD)/tidy/native/%.ok: private TIDY_CFLAGS = $(LLVM_CFLAGS) -DNATIVE_BUILD_ID=1

# Machine code depends on the compiler that made it and on the layout of the VM's objects.
NATIVE_ID_SOURCES = $(BUILD_ID_SOURCES) $(sort $(shell find native vm -type f -name '*.[chd]*'))
$(BUILD)/obj/native/runtime/stamp.o: $(NATIVE_ID_SOURCES)
$(BUILD)/obj/native/runtime/stamp.o: private OBJECT_CFLAGS = \
    -DNATIVE_BUILD_ID=0x$(shell cat $(NATIVE_ID_SOURCES) | sha256sum | cut -c1-16)

# The compiler calls nothing that needs these libraries. But ASan keeps the linker from seeing that.
ifneq ($(SANITIZE),1)
$(BUILD)/bagl-native: private LIBS_api =
$(BUILD)/bagl-native: private LIBS_vm =
endif

# At a fixed address, LLVM's many tables of pointers need no relocating when the program starts.
$(BUILD)/bagl-native: $(BUILD)/obj/native/main.o $$(call archives,native api worker)
	$(call link,-no-pie)

.PHONY: no-llvm
all: $(if $(HAS_LLVM),$(BUILD)/bagl-native,no-llvm)

no-llvm:
	@echo 'LLVM is not installed (llvm-dev), so bagl-native is not built and every run is interpreted.'
