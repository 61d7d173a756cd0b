# The Python client's tests and type check. They use Debian's Python, which sees Debian's modules.

.PHONY: test-python lint-mypy

SYSTEM_PYTHON ?= /usr/bin/python3
python_module = python3-$1=file:/usr/lib/python3/dist-packages/$(or $2,$1)

TEST_NEEDS += git=command:git $(call python_module,numpy) $(call python_module,ipython,IPython) \
    $(call python_module,pip) $(call python_module,setuptools) $(call python_module,wheel)
LINT_NEEDS += python3-mypy=file:/usr/lib/python3/dist-packages/mypy

suites: test-python
linters: lint-mypy

test-python: $(BUILD)/bagld $(BUILD)/bagl-worker
	@BAGL_BUILD=$(BUILD) $(SYSTEM_PYTHON) -B -m unittest discover -s tests/python $(ARGS)

lint-mypy:
	@$(SYSTEM_PYTHON) -m mypy --config-file clients/python/pyproject.toml \
	    --cache-dir $(BUILD)/mypy --no-error-summary clients/python/bagl examples/grade.py
