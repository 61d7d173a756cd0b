.PHONY: bench-programs bench-run

BENCH_NEEDS = $(BUILD_NEEDS) python3=file:/usr/bin/python3 lua5.4=command:lua5.4 \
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

bench-programs: $(BUILD)/baglc $(BUILD)/bagld $(BUILD)/bagl-worker $(BENCH_PEERS)

bench:
	@$(PACKAGES) install $(BENCH_NEEDS)
	@$(MAKE) $(JOBS) bench-programs
	@$(MAKE) bench-run

# A target of its own, because make expands a whole recipe before its first line installs OpenBLAS.
bench-run:
	@python3 bench/run.py --build $(BUILD) --blas $(call pkg,--variable=libdir $(OPENBLAS)) $(ARGS)
