PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint install

demo: install  ## Simulate a night and stage it, into out/.
	$(BIN)/nap demo -o out

test: $(VENV)/.installed-test  ## Run the tests; those of optional extras skip without them.
	$(BIN)/pytest

lint: $(VENV)/.installed-lint  ## Check style, types and the order of imports between packages.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed  ## Put the package and the `nap` command in .venv.

$(VENV)/.installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# The same with one of the extras in pyproject.toml.
$(VENV)/.installed-%: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@ $(VENV)/.installed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "nap-jax needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
