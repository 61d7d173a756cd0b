# Tests of the manual's tables and commands. `make test-lang` runs its Bagl code blocks.

.PHONY: test-docs

suites: test-docs

TEST_NEEDS += python3-numpy=file:/usr/lib/python3/dist-packages/numpy

test-docs: $(BUILD)/baglc
	@scripts/reference --check
	@BAGL_BUILD=$(BUILD) /usr/bin/python3 -B -m unittest discover -s tests/docs
