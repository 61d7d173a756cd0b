# make          builds the programs into $(BUILD), and installs nothing
# make run      builds and starts the service; ARGS='--workers 4' passes it flags
# make test     runs every suite; test-unit, test-lang, test-cli, ... run one each
# make lint     runs the formatter's check and the linters
# make bench    times each workload beside its peers; ARGS='fib' picks some
#
# run, test, lint and bench first install the Debian packages that they lack.
# WERROR=1 makes warnings fatal. SANITIZE=1 builds with ASan and UBSan, and SANITIZE=thread with TSan.
#
# A folder adds to this in its own rules.mk: prerequisites of `all`, `suites` or `linters`, more
# *_NEEDS, and the USES_ and LIBS_ of its archive. A suite whose tools some supported system lacks
# goes in OPTIONAL_SUITES, with its NEEDS_ and PROGRAMS_, as the end of this file explains.

BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# OpenBLAS must be single-threaded, whichever flavour is the system's default, because a confined
# worker cannot start threads. Off Debian, name the pkg-config module of such a build.
OPENBLAS ?= /usr/lib/$(MULTIARCH)/openblas-serial/pkgconfig/openblas.pc
MULTIARCH := $(shell $(CC) -print-multiarch 2>/dev/null)

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:
.PHONY: all run test suites lint linters bench clean FORCE

all: $(BUILD)/baglc $(BUILD)/bagld $(BUILD)/bagl-worker

# ---- System packages, each with the way to tell that it is there (see scripts/packages)

BUILD_NEEDS = gcc=command:$(firstword $(CC)) g++=command:$(firstword $(CXX)) \
    pkg-config=command:$(PKG_CONFIG) libopenblas-serial-dev=module:$(OPENBLAS) \
    libmicrohttpd-dev=module:libmicrohttpd libjansson-dev=module:jansson \
    libsqlite3-dev=module:sqlite3 nettle-dev=module:nettle libseccomp-dev=module:libseccomp \
    librandom123-dev=header:Random123/philox.h gfortran=file:$(call library_file,libgfortran.a)
NODE_NEED = nodejs=node:18.18
NPM_NEEDS = $(NODE_NEED) npm=command:npm
RUN_NEEDS = $(BUILD_NEEDS) curl=command:curl
TEST_NEEDS = $(RUN_NEEDS) libcmocka-dev=module:cmocka python3=command:python3 jq=command:jq
LINT_NEEDS = $(TEST_NEEDS) clang-format=command:clang-format \
    clang-tidy=command:clang-tidy shellcheck=command:shellcheck flake8=command:flake8

PACKAGES = CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' scripts/packages
# For a second make, which sees what the first installed. It uses every core unless told otherwise.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# ---- Flags

# The path of one of the compiler's own libraries, or its bare name if it is not there.
library_file = $(or $(shell $(CC) -print-file-name=$1 2>/dev/null),$1)

# Asks pkg-config once, on first use, so that `make clean` needs no library.
pkg = $(shell $(PKG_CONFIG) $1 2>/dev/null)
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,\
    $(call pkg,--cflags $(OPENBLAS) libmicrohttpd jansson sqlite3 nettle libseccomp)))$(LIBRARY_CFLAGS)

ifeq ($(SANITIZE),1)
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else ifeq ($(SANITIZE),thread)
SANITIZERS = -fsanitize=thread
else
# A static worker has fewer pages to copy on each fork. The sanitizers cannot be linked that way.
WORKER_LDFLAGS = -static
endif

# No contraction: a float result must not depend on the processor, or on who computed it.
COMMON_FLAGS = -D_GNU_SOURCE -I. -I$(BUILD)/generated -Wall -Wextra $(if $(filter 1,$(WERROR)),-Werror) \
    -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections $(SANITIZERS) $(CPPFLAGS)
BAGL_CFLAGS = -std=gnu11 $(COMMON_FLAGS) $(LIBRARY_CFLAGS) $(CFLAGS)
BAGL_CXXFLAGS = -std=c++17 -fno-exceptions $(COMMON_FLAGS) $(CXXFLAGS)
BAGL_LDFLAGS = -pthread -static-libstdc++ -static-libgcc -Wl,--gc-sections,--as-needed \
    $(SANITIZERS) $(LDFLAGS)
VM_CFLAGS = -O3 -fopenmp-simd -fno-trapping-math

# Names the compiler that made a cached program, so that a new compiler never reuses an old one's.
BUILD_ID_SOURCES = $(sort $(shell find compiler bytecode value base api/program.c -type f \
    \( -name '*.[ch]' -o -name '*.def' -o -name '*.cpp' \))) $(wildcard std/*.bagl)
BUILD_ID = $(shell cat $(BUILD_ID_SOURCES) | sha256sum | cut -c1-16)

# ---- Objects

ifeq ($(V),1)
say = @:
else
say = @printf '  %-4s %s\n' $1 $@
Q = @
endif

# Rewritten only when the flags change, and then everything is built again.
FLAGS_IN_USE = $(CC) $(BAGL_CFLAGS) $(VM_CFLAGS) $(CXX) $(BAGL_CXXFLAGS) $(BAGL_LDFLAGS)
$(BUILD)/flags: FORCE
	@$(PACKAGES) check $(BUILD_NEEDS)
	@mkdir -p $(@D)
	@echo '$(FLAGS_IN_USE)' | cmp -s - $@ || echo '$(FLAGS_IN_USE)' >$@

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BAGL_CFLAGS) $(OBJECT_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.cpp $(BUILD)/flags
	$(call say,CXX)
	@mkdir -p $(@D)
	$(Q)$(CXX) $(BAGL_CXXFLAGS) -MMD -MP -c $< -o $@

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(wildcard $1)))

$(BUILD)/obj/vm/%.o: private OBJECT_CFLAGS = $(VM_CFLAGS)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

# ---- Archives: one to a folder, with its sub-folders and without main.c

FOLDERS_support = tests/support

# The archives, and the system's libraries, that each one calls.
USES_value = base
USES_bytecode = value
USES_compiler = bytecode
USES_vm = bytecode
USES_support = compiler vm
# LAPACK is Fortran, so a static link needs that language's library too.
LIBS_vm = $(call pkg,--libs $(OPENBLAS)) -Wl,-rpath,$(call pkg,--variable=libdir $(OPENBLAS)) \
    $(call library_file,libgfortran.a) $(wildcard $(call library_file,libquadmath.a))

folders = $(or $(FOLDERS_$1),$1 $(patsubst %/,%,$(wildcard $1/*/)))
members = $(filter-out %/main.o,$(call objects,$(foreach f,$(call folders,$1),$f/*.c $f/*.cpp)))
closure = $(foreach name,$1,$(name) $(call closure,$(USES_$(name))))
archives = $(patsubst %,$(BUILD)/lib%.a,$(sort $(call closure,$1)))

# It depends on the folders too, so that a deleted source leaves the archive.
$(BUILD)/lib%.a: $$(call members,$$*) $$(addsuffix /.,$$(wildcard $$(addsuffix /,$$(call folders,$$*))))
	$(call say,AR)
	@mkdir -p $(@D) && rm -f $@
	$(Q)$(AR) qcs $@ $(filter %.o,$^)

# ---- Programs

# The linker also lists the files that went into the program, for scripts/built-in.
define link
$(call say,LD)
@mkdir -p $(@D)
$(Q)$(CXX) $(BAGL_LDFLAGS) -o $@ $(filter %.o,$^) -Wl,--dependency-file=$(BUILD)/obj/$(@F).inputs \
    -Wl,--start-group $(filter %.a,$^) -Wl,--end-group \
    $(foreach a,$(filter %.a,$(^F)),$(LIBS_$(a:lib%.a=%))) $1 -lm $(LDLIBS)
endef

CHOSEN_PLAYGROUND := $(PLAYGROUND)

# Unless the user has chosen, the service gets the playground if this system's Node can build it.
run:
	@$(PACKAGES) install $(RUN_NEEDS)
	@$(MAKE) $(JOBS) all \
	    PLAYGROUND=$$(scripts/choose-playground '$(CHOSEN_PLAYGROUND)' $(NPM_NEEDS))
	exec $(BUILD)/bagld $(ARGS)

test:
	@$(PACKAGES) install $(TEST_NEEDS)
	@$(PACKAGES) try $(OPTIONAL_NEEDS)
	@$(MAKE) $(JOBS) test-programs
	@$(MAKE) -j1 suites

lint:
	@$(PACKAGES) install $(LINT_NEEDS) $(OPTIONAL_NEEDS)
	@$(MAKE) $(JOBS) --keep-going WERROR=1 test-programs bench-programs linters

clean:
	rm -rf $(BUILD)

-include $(wildcard */rules.mk)

# ---- Optional suites. `make test` runs each one whose NEEDS_ it can meet, after building its
# PROGRAMS_. It ends by naming the others, and that is a failure if the variable CI is set.

OPTIONAL_NEEDS = $(foreach suite,$(OPTIONAL_SUITES),$(NEEDS_$(suite)))
missing_for = $(shell $(PACKAGES) missing $(NEEDS_$1))

ifneq ($(filter suites test-programs,$(MAKECMDGOALS)),)
UNFIT_SUITES := $(foreach suite,$(OPTIONAL_SUITES),$(if $(call missing_for,$(suite)),$(suite)))
FIT_SUITES := $(filter-out $(UNFIT_SUITES),$(OPTIONAL_SUITES))

test-programs: $(foreach suite,$(FIT_SUITES),$(PROGRAMS_$(suite)))
suites: $(FIT_SUITES)
	@scripts/not-run $(foreach suite,$(UNFIT_SUITES),'$(suite): $(call missing_for,$(suite))')
endif
