# Each target sets up what it needs: uv, the locked environment and, on Debian, system packages.

PYTHON ?= python3
BIN = .venv/bin
UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo build/uv/bin/uv)

SOUND_PACKAGES = libportaudio2
TEST_PACKAGES = $(SOUND_PACKAGES) chromium-headless-shell jackd2 jalv libfluidsynth3
PLUGIN_PACKAGES = g++ pkg-config $(if $(DPF_PATH),,dpf-source)

.PHONY: demo setup test plugin lint wheels newest-python lock

demo: .venv/.engine
	@sh .ci/system-packages $(SOUND_PACKAGES)
	$(BIN)/chordwire demo -o build/demo --overwrite

# Adds the trainer and the developer's tools to what the demo needs.
setup: .venv/.everything
	@sh .ci/system-packages $(SOUND_PACKAGES)

test: .venv/.everything
	@sh .ci/system-packages $(TEST_PACKAGES)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

plugin:
	@sh .ci/system-packages $(PLUGIN_PACKAGES)
	$(MAKE) -C plugin

lint: .venv/.everything node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	npm run --silent lint

# Only the checks of the studio's page need Node.js, 20.19 or later. The page itself has no build.
node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

wheels: .venv/.everything
	$(BIN)/python .ci/wheels.py $(UV)

newest-python: | $(filter build/%,$(UV))
	@sh .ci/system-packages $(SOUND_PACKAGES) jackd2
	sh .ci/newest-python $(UV)

# The lock keeps versions and hashes but no addresses, so it installs from whichever index is set
# up. Without [package.metadata], plain `uv run` looks the addresses up again for these versions.
lock: | $(filter build/%,$(UV))
	$(UV) lock
	sed -E -e '/^\[package\.metadata/,/^$$/d' -e 's|registry = "[^"]*"|registry = "index"|' \
		-e 's|url = "[^"]*/([^/"]*)"|path = "\1"|' -e 's/, (size|upload-time) = [^, ]*//g' \
		uv.lock > uv.lock.new
	mv uv.lock.new uv.lock

.venv/.engine: GROUPS = --no-dev
.venv/.everything: GROUPS = --all-extras
.venv/.engine .venv/.everything: pyproject.toml uv.lock | $(BIN)/python $(filter build/%,$(UV))
	$(UV) export --quiet --frozen --no-emit-project $(GROUPS) -o .venv/requirements.txt
	$(UV) pip install --python $(BIN)/python --require-hashes -r .venv/requirements.txt
	$(UV) pip install --python $(BIN)/python -e .
	touch .venv/.engine $@

$(BIN)/python: | $(filter build/%,$(UV))
	$(UV) venv .venv

# Debian's Python comes without pip, and its own pip refuses to install anything system-wide.
build/uv/bin/uv:
	@echo "Installing uv into build/uv"
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh .ci/system-packages python3-venv
	$(PYTHON) -m venv build/uv
	build/uv/bin/pip install --quiet uv
