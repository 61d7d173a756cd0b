FOLDERS_sandbox = sandbox
FOLDERS_pool = sandbox/pool
FOLDERS_worker = sandbox/worker
USES_sandbox = value
USES_pool = sandbox
USES_worker = runtime uir sandbox
LIBS_worker = $(call pkg,--libs libseccomp)

$(BUILD)/bagl-worker: $(call objects,sandbox/worker/*.c) $$(call archives,worker)
	$(call link,$(WORKER_LDFLAGS))

# A worker that misbehaves on request, confined by the real fork server and filter.

$(BUILD)/tests/rogue-worker: $(BUILD)/obj/tests/http/rogue_worker.o $$(call archives,worker)
	$(link)

test-programs test-unit test-http: $(BUILD)/tests/rogue-worker
