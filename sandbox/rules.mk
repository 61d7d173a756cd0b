# A worker that misbehaves on request, confined by the real fork server and filter.

$(BUILD)/tests/rogue-worker: $(BUILD)/obj/tests/http/rogue_worker.o $$(call archives,worker)
	$(link)

test-programs test-unit test-http: $(BUILD)/tests/rogue-worker
