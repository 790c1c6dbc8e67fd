PYTHON ?= python3
VENV := .venv
PIP := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test check browser

run: $(VENV)/.app
	$(VENV)/bin/ime serve $(ARGS)

test: $(VENV)/.tools browser
	$(VENV)/bin/python -m pytest --numprocesses=logical --maxprocesses=8 --dist=worksteal $(ARGS)

check: $(VENV)/.tools
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Anyone but root is left to Selenium, which downloads a browser and its driver when the tests start.
browser:
	@if ! { command -v chromium && command -v chromedriver; } >/dev/null && \
	    [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium chromium-driver; \
	fi

$(VENV)/.made:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.15 or newer is needed: make PYTHON=python3.15" if sys.version_info < (3, 15) else 0)'
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/.app: $(VENV)/.made pyproject.toml constraints.txt
	@echo "Installing the app's packages. The first time takes a few minutes."
	$(PIP) --editable .
	@touch $@

$(VENV)/.tools: $(VENV)/.made pyproject.toml constraints.txt
	@echo "Installing the app's packages and the test tools. The first time takes a few minutes."
	$(PIP) --editable '.[dev]'
	@touch $@ $(VENV)/.app
