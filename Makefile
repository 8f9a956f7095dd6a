# Each target sets up .venv itself, with the versions pinned in requirements.txt.
PYTHON ?= python3
CONFIG ?= config/default.yaml
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt --editable

.PHONY: run test bench pins lock

run: .venv/.base
	@exec $(BIN)/mdlsweep run "$(CONFIG)"

test: .venv/.with-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(TESTS)

bench: .venv/.with-bench
	$(BIN)/python -m benchmarks $(BENCH)

# After changing code that computes cells.
lock: .venv/.base
	$(BIN)/python -m mdlsweep.sweep.maintain.relock tests/reference

# After changing pyproject.toml's dependencies.
pins: .venv/.with-ci
	$(BIN)/uv pip compile --quiet --all-extras --universal --python-version 3.11 --fork-strategy fewest \
		--no-header --no-annotate pyproject.toml --output-file requirements.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mdlsweep needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing into .venv, which takes a minute or two"
	@$(INSTALL) .
	@touch $@

.venv/.with-%: .venv/.base
	$(INSTALL) '.[$*]'
	@touch $@
