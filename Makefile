SUPPORTED := import sys; sys.exit(sys.version_info[:2] not in ((3, 11), (3, 12)))
PYTHON ?= $(shell for p in python3 python3.12 python3.11; do \
	$$p -c '$(SUPPORTED)' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: serve test lint

serve: .venv/serving
	$(BIN)/tiaoxu serve $(ARGS)

test: .venv/developing
	$(BIN)/pytest $(ARGS)

lint: .venv/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Tiaoxu needs Python 3.11 or 3.12; name one as PYTHON=..." >&2; exit 2; }
	@command -v $(CXX) >/dev/null || { echo "KenLM needs a C++ compiler; install g++ or clang." >&2; exit 2; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Python's venv module is missing; install python3-venv." >&2; exit 2; }
	$(PYTHON) -m venv .venv

.venv/serving: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing; the first time, KenLM takes a minute to build." >&2
	$(INSTALL) .
	@touch $@

.venv/developing: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing; the first time, KenLM takes a minute to build." >&2
	$(INSTALL) '.[dev]'
	@touch $@
