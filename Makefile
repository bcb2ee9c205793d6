PYTHON ?= python3
SIZE ?= quick
ARGS ?=
COG ?= -r
BIN := .venv/bin
READY := .venv/ready
PAPER_MINUTES := 253
LOWEST := build/lowest
PYTEST := pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
NAMES := $(sort $(basename $(notdir $(wildcard conf/*.yaml))))
EXPERIMENTS := phase_acos $(filter-out phase_acos,$(NAMES))

.PHONY: help figures paper report reference docs test test-lowest lint bench $(EXPERIMENTS)
.NOTPARALLEL:  # an experiment uses every core, and one of them is a timing

help: ## list the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / {printf "make %-12s%s\n", $$1, $$2}' Makefile
	@echo "make NAME        run one experiment, as in: make missing SIZE=paper ARGS='m=30 seed=1'"
	@echo "$(EXPERIMENTS)" | fold -s -w 70 | sed 's/^/                 /'

figures: $(EXPERIMENTS) ## draw every figure on a coarse grid, in outputs/quick

paper: ## run every experiment at full size, in outputs/paper; resumes if stopped
	@cores=$$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN); echo "This takes $(PAPER_MINUTES) CPU minutes \
	on a recent processor: about $$(($(PAPER_MINUTES) / cores + 5)) minutes on these $$cores cores. Stop it and resume at will."
	$(MAKE) figures SIZE=paper

$(EXPERIMENTS): $(READY)
	$(BIN)/acos run $@ size=$(SIZE) $(ARGS)

report: $(READY) ## write outputs/report.html from the runs so far
	$(BIN)/acos report outputs

reference: $(READY) ## renew outputs/reference from the runs of `make paper`
	for run in outputs/paper/*/; do \
		$(BIN)/acos archive "$$run" "outputs/reference/$$(basename "$$run")" || exit; done

# The tables come from outputs/reference. COG=--check fails on one that is stale.
docs: .venv/docs ## renew the docs' tables, and build the site in build/docs
	$(BIN)/cog $(COG) -P -I docs -p 'from tables import *' --verbosity=1 $$(grep -l '\[\[\[cog' docs/*.md)
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --doctree-dir build/doctrees docs build/docs
	@echo build/docs/index.html

.venv/docs: $(READY)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraints requirements.txt --editable '.[docs]'
	touch $@

test test-lowest: export OPENBLAS_NUM_THREADS = 1# pytest already has a process on each core
test: $(READY) ## run the tests
	$(BIN)/$(PYTEST) $(ARGS)

test-lowest: $(READY) ## run them on the lowest versions that pyproject.toml allows
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--editable '.[cluster,bench,dev]'
	NUMBA_CACHE_DIR="$(CURDIR)/build/lowest-kernels" $(LOWEST)/bin/$(PYTEST) $(ARGS)

# mypy and import-linter cannot follow the package-dir mapping, so they read a copy in its shape.
lint: $(READY) ## check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	tree=$$(mktemp -d) && trap 'rm -rf "$$tree"' EXIT && \
		cp -R acos pyproject.toml "$$tree" && cp -R conf experiments "$$tree/acos" && cd "$$tree" && \
		"$(CURDIR)/$(BIN)/mypy" --cache-dir "$(CURDIR)/.mypy_cache" acos && \
		"$(CURDIR)/$(BIN)/lint-imports" --no-cache

bench: $(READY) ## time acos beside its peers; ARGS=solvers picks one part
	$(BIN)/python -m acos.experiments.bench $(ARGS)

# The last step compiles the main kernels side by side, so that no run has to wait for them.
$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "acos needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraints requirements.txt --editable '.[cluster,bench,dev]'
	$(BIN)/python -c 'import acos; acos.solvers.basis_pursuit([[1, 2]], [1]); from acos.methods.auto import screen; screen.MIN_COMPILED_ENTRIES = 0; acos.locate(acos.synthetic.planted(20, 9000).M)' & \
	$(BIN)/python -c 'import acos; M = acos.synthetic.planted(r=1).M; acos.locate(M, "sacos"); acos.locate(M, "rmc", sigma=0)' && wait $$!
	touch $@
