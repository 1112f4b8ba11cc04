PYTHON ?= python3
TESTS ?=
BIN := .venv/bin
READY := .venv/.ready
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

# Container images often set it, and then each process that a test starts compiles every import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test test-all lint lock bench

setup: $(READY)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Segue needs Python 3.11 or later: try make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock uv

$(READY): pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --requirement requirements.lock --editable .
	touch $@

$(READY)-all: $(READY) requirements-all.lock
	$(INSTALL) --requirement requirements-all.lock
	touch $@

demo: $(READY)
	$(BIN)/segue demo

test: $(READY)
	$(BIN)/pytest -q --numprocesses 4 -m "not models and not services"

# Not quiet: a timeout ends the run at once, and only the file names show where.
test-all: $(READY)-all
	$(BIN)/pytest -m "$(TESTS)"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(MAKE) -C benchmarks

lock: | $(BIN)/uv
	$(LOCK) --all-extras --output-file requirements-all.lock pyproject.toml
	$(LOCK) --extra local --extra postgres --extra webrtc --extra dev --constraint requirements-all.lock \
		--output-file requirements.lock pyproject.toml
