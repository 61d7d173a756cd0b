.PHONY: bench-programs

# A peer in C is one file, built at -O2 with the libraries that the VM has.
BENCH_PEERS = $(patsubst bench/workloads/%.c,$(BUILD)/bench/%,$(wildcard bench/workloads/*.c))

$(BUILD)/bench/%: $(BUILD)/obj/bench/workloads/%.o
	$(call link,$(LIBS_vm))

bench-programs: $(BUILD)/baglc $(BENCH_PEERS)

bench:
	@$(PACKAGES) install $(BENCH_NEEDS)
	@$(MAKE) $(JOBS) bench-programs
	@python3 bench/run.py --build $(BUILD) $(ARGS)
