PYTHON ?= python3
BIN := .venv/bin
# Only training and evaluation use these. An import rule in pyproject.toml keeps them out of `spn`.
RESEARCH_ONLY := hydra-core|omegaconf|platformdirs|pytorch-lightning|requests|scikit-learn|wandb
LIST_DEPENDENCIES := import tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")

.PHONY: demo install test lint docs

demo: .venv/casework-installed
	$(BIN)/spn demo

install: .venv/installed

test: .venv/installed
	$(BIN)/python -m pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/installed
	$(BIN)/mkdocs build --strict

# What the `spn` command needs, and nothing else.
.venv/casework-installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -c '$(LIST_DEPENDENCIES)' | grep -Ev '^($(RESEARCH_ONLY))[<=>]' > .venv/casework.txt
	$(BIN)/python -m pip install --requirement .venv/casework.txt
	$(BIN)/python -m pip install --no-deps -e .
	touch $@

# Everything, with the tools for tests, lint and the site.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ .venv/casework-installed
