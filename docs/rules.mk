# Tests of the manual's tables and commands. `make test-lang` runs its Bagl code blocks.

.PHONY: test-docs lint-reference

suites: test-docs
linters: lint-reference

TEST_NEEDS += python3-numpy=file:/usr/lib/python3/dist-packages/numpy

test-docs: $(BUILD)/baglc
	@scripts/reference --check
	@BAGL_BUILD=$(BUILD) $(SYSTEM_PYTHON) -B -m unittest discover -s tests/docs

lint-reference:
	@$(SYSTEM_PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy scripts/reference
