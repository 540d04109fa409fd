VERSION := $(shell cat .python-version)
SUPPORTED := import sys; sys.exit(sys.version_info[:2] < tuple(map(int, "$(VERSION)".split("."))))
PYTHON ?= $(shell for p in python$(VERSION) python3; do \
	$$p -c '$(SUPPORTED)' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --constraint constraints.txt --editable
COMPILING := The first time, KenLM and OpenCC are compiled, which takes a few minutes.

.PHONY: serve test lint

serve: .venv/serving
	$(BIN)/tiaoxu serve $(ARGS)

# Two processes, with whole files each, since a file's tests share their servers.
test: .venv/developing
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/developing node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

# Named for its Python, so that an environment made with an earlier one is replaced.
.venv/python-$(VERSION):
	@$(or $(PYTHON),false) -c '$(SUPPORTED)' || { echo "Tiaoxu needs Python $(VERSION); name one as PYTHON=..." >&2; exit 2; }
	@command -v $(CXX) >/dev/null || { echo "KenLM needs a C++ compiler; install g++ or clang." >&2; exit 2; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Python's venv module is missing; install python$(VERSION)-venv." >&2; exit 2; }
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/serving: pyproject.toml constraints.txt .venv/python-$(VERSION)
	@echo "Installing what serving needs. $(COMPILING)" >&2
	$(INSTALL) '.[files]'
	@touch $@

.venv/developing: pyproject.toml constraints.txt .venv/python-$(VERSION)
	@echo "Installing what the tests need, with torch: a download of several GB. $(COMPILING)" >&2
	$(INSTALL) '.[dev]'
	@touch $@
