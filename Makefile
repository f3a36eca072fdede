PYTHON ?= python$(shell cat .python-version)
CORES ?= all
BIN := .venv/bin

.PHONY: run setup test lint reproduce slurm lock

run: setup
	$(BIN)/snakemake --cores $(CORES)

setup: .venv/.installed

.venv/.installed: requirements.lock pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --no-deps --no-compile --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	# Unlike pip, this uses every core, and passes over the libraries' own tests.
	-$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/' .venv/lib src
	touch $@

test: lint reproduce
	$(BIN)/pytest --numprocesses 2 --quiet

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

reproduce: setup
	$(BIN)/snakemake --cores 2 reproduce

# Needs Slurm's daemons; tests/slurm.py says which.
slurm: setup
	$(BIN)/pip install --quiet --editable '.[slurm]'
	$(BIN)/python tests/slurm.py

# Needs uv. The lock holds names, versions and hashes, and no addresses.
lock:
	uv pip compile pyproject.toml --extra dev --universal --generate-hashes --python-version 3.14 \
		--no-header --no-annotate --quiet --output-file requirements.lock
