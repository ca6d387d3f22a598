PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
DATA ?= ../shared/data

.PHONY: demo test lint smoke install

demo: install  ## Simulate a night and stage it, into out/.
	$(BIN)/nap demo -o out

test: $(VENV)/.installed-test  ## Run the tests; those of optional extras skip without them.
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-lint  ## Check style, types and the order of imports between packages.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

smoke: install  ## Run each experiment's --quick form on the real data in DATA. One needs PyTorch.
	printf '%s\n' experiments/[a-z]*.py | xargs -t -P 2 -I SCRIPT $(BIN)/python SCRIPT --data '$(DATA)' --quick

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
