PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint

setup: .venv/.installed
	@$(BIN)/python scripts/get_browser.py

.venv/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@

demo: setup
	$(BIN)/rpa demo

test: setup
	$(BIN)/pytest -n 3 --dist loadgroup

lint: setup node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/tsc
	node_modules/.bin/prettier --check rpa_agent/browser/js rpa_agent/console/static/*.js rpa_agent/console/static/*.css

node_modules/.package-lock.json: package.json
	npm install --no-audit --no-fund --no-package-lock
	touch $@
