PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# Many tests start tlog, and compiling it each time would double their length.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test soak test-lowest lint check package bench docs screens screenshot

demo: $(INSTALLED)
	$(BIN)/tlog view sample_logs/leaf-inplace.log

test: $(INSTALLED)
	$(BIN)/pytest -q -n 2

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The random tests, for ten minutes each. A failure prints the SOAK_SEED that repeats it.
soak: $(INSTALLED)
	SOAK_SECONDS=$(or $(SECONDS),600) $(BIN)/pytest -q -n 3 -k 'arrives_once or crash_or_hang'

# The tests, with the lowest version of each dependency that pyproject.toml allows.
test-lowest: $(INSTALLED)
	$(BIN)/pip install -q uv
	$(BIN)/uv venv -q --clear --python $(PYTHON) build/lowest
	$(BIN)/uv pip install -q --python build/lowest --resolution lowest-direct -e '.[dev]'
	build/lowest/bin/pytest -q -n 2

check: test lint

# Builds the wheel and the sdist, and tries each as a user would.
package: $(INSTALLED)
	tools/check_package.sh $(BIN)/python

bench: $(INSTALLED)
	$(BIN)/python benchmarks/run.py $(PARTS)

# Writes the manual's pages of flags and keys.
docs: $(INSTALLED)
	$(BIN)/python tools/reference.py

# Accepts how the explorer's screens look now. Look at the new pictures in build/screens/.
screens: $(INSTALLED)
	rm -rf build/screens
	ACCEPT_SCREENS=1 $(BIN)/pytest -q tests/app/test_screens.py

screenshot: $(INSTALLED)
	$(BIN)/python tools/screenshot.py

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
