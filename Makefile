PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test test-slow lint figures bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hpobench needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev,meta,rivals,transfer]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/hpobench run method=asha space=large task=pydocs budget=laptop budget.time_s=60

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

figures: $(INSTALLED)
	$(BIN)/python -m experiments.figures

# Each part prints its targets. One that misses them, or lacks its data, doesn't stop the rest.
bench: $(INSTALLED)
	-$(BIN)/python -m experiments.speed.doors
	-$(BIN)/python -m experiments.speed.live start-up
	-$(BIN)/python -m experiments.speed.live overhead
	-$(BIN)/python -m experiments.speed.live methods
	-$(BIN)/python -m experiments.speed.product
	-$(BIN)/python -m experiments.speed.trainer
	-$(BIN)/python -m experiments.speed.methods
	-$(BIN)/python -m experiments.speed.thaw
	-$(BIN)/python -m experiments.speed.transfer
	-$(BIN)/python -m experiments.speed.replay gpt-small
	-$(BIN)/python -m experiments.speed.report
	-$(BIN)/python -m experiments.speed.meta
