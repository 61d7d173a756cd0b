.PHONY: bench-programs bench-run

BENCH_NEEDS = $(BUILD_NEEDS) $(LLVM_NEEDS) python3=file:/usr/bin/python3 lua5.4=command:lua5.4 \
    luajit=command:luajit wrk=command:wrk time=file:/usr/bin/time \
    python3-numpy=file:/usr/lib/python3/dist-packages/numpy \
    python3-scipy=file:/usr/lib/python3/dist-packages/scipy

# A peer in C is one file, built at -O2 with the libraries that the VM has.
BENCH_PEERS = $(patsubst bench/workloads/%.c,$(BUILD)/bench/%,$(wildcard bench/workloads/*.c))

$(BUILD)/bench/%: $(BUILD)/obj/bench/workloads/%.o
	$(call link,$(LIBS_vm))

# Linked as the worker is, since that decides what a fork costs.
$(BUILD)/bench/fork: $(BUILD)/obj/bench/workloads/fork.o $(BUILD)/obj/sandbox/worker/filter.o
	$(call link,$(WORKER_LDFLAGS) $(LIBS_worker))

# The native tier's peers get all that the compiler and this processor can do.
NATIVE_PEERS = $(patsubst bench/%.c,$(BUILD)/bench/%,$(wildcard bench/native/*.c))

$(NATIVE_PEERS): $(BUILD)/bench/%: bench/%.c bench/native/peer.h
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) -I. -Wall -Wextra -O3 -march=native -fopenmp-simd -fno-math-errno -fno-trapping-math \
	    $(if $(filter x86_64%,$(MULTIARCH)),-mprefer-vector-width=512) $< -o $@ -lm

# The linters build an object of every C file.
$(BUILD)/obj/bench/native/%.o: BAGL_CFLAGS += -fopenmp-simd

# JAX is a peer if it is here, or if micromamba is here to fetch it from conda-forge.
JAX_PYTHON ?= $(BUILD)/tools/jax/bin/python

bench-programs: $(NATIVE_PEERS) $(BUILD)/bagl-native $(BUILD)/baglc $(BUILD)/bagld $(BUILD)/bagl-worker $(BENCH_PEERS)

bench:
	@$(PACKAGES) install $(BENCH_NEEDS)
	@$(MAKE) $(JOBS) bench-programs
	@test -x $(JAX_PYTHON) || ! command -v micromamba >/dev/null || \
	    micromamba create -qy -p $(abspath $(BUILD))/tools/jax -c conda-forge jax 'jaxlib=*=cpu*' || true
	@$(MAKE) bench-run

# A target of its own, because make expands a whole recipe before its first line installs OpenBLAS.
bench-run:
	@JAX_PYTHON=$(JAX_PYTHON) python3 bench/run.py --build $(BUILD) --blas $(call pkg,--variable=libdir $(OPENBLAS)) $(ARGS)
