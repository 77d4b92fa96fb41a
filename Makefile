# Each target does its own set-up: system packages if any are missing, then .venv, then the build.
PYTHON ?= python3
BIN := .venv/bin
BUILD := build/release
SAMPLE := build/sample.safetensors
MODEL ?= $(SAMPLE)
JOBS ?= $(shell nproc)
CTEST := ctest --parallel $(JOBS) --output-on-failure --no-tests=error

BUILD_PACKAGES := g++ cmake ninja-build libhwy-dev python3-dev python3-venv
TEST_PACKAGES := libgtest-dev $(if $(wildcard /usr/lib/llvm-*/bin/FileCheck),,llvm-14-tools)
INSTALL := $(BIN)/pip install --quiet --no-build-isolation --editable . \
	--config-settings=cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON
HOST_ISA := $(or $(shell grep -sqw avx512bw /proc/cpuinfo && echo avx512), \
	$(shell grep -sqw avx2 /proc/cpuinfo && echo avx2),baseline)
CXX_FILES = $(shell find include src python tests bench examples scripts \
	-name '*.h' -o -name '*.c' -o -name '*.cc' -o -name '*.cu')

.PHONY: run test test-floors bench lint generate format build build-for-host build-dev all-packages clean

# Unless there is a full build, it compiles only this machine's kernels, which takes half the time.
run: $(if $(wildcard $(BUILD)/build.ninja),build,build-for-host)
	@$(BIN)/python examples/make_checkpoint.py $(SAMPLE) >/dev/null
	$(BIN)/tenfold stats "$(MODEL)"

test: build-dev
	@scripts/require-packages chromium
	$(CTEST) --test-dir $(BUILD)
	$(BIN)/lit --succinct --verbose tests/mlir
	$(BIN)/pytest --quiet --numprocesses 2 $(PYTEST_ARGS)

# The Python tests on the oldest versions that pyproject.toml allows.
test-floors:
	@scripts/require-packages $(BUILD_PACKAGES)
	$(PYTHON) -m venv .venv-floors
	$(PYTHON) scripts/floors.py | .venv-floors/bin/pip install --quiet --requirement /dev/stdin
	.venv-floors/bin/pip install --quiet --no-build-isolation --no-deps --editable . \
		--config-settings=build-dir=build/floors
	.venv-floors/bin/pytest --quiet --numprocesses 2 $(PYTEST_ARGS)

bench: build-dev .venv/.bench
	$(BIN)/python -m bench $(BENCH_ARGS)

lint: build-dev
	@scripts/require-packages clang-format $(EMULATOR_PACKAGES)
	$(BIN)/python scripts/generate.py --check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python scripts/check_layers.py
	clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/python scripts/tidy.py $(BUILD)

# After a change to the table of operations. It needs no build.
generate: .venv/.dev
	$(BIN)/python scripts/generate.py

format: .venv/.dev
	@scripts/require-packages clang-format
	$(BIN)/ruff format
	clang-format -i $(CXX_FILES)

build: .venv/.base
	@scripts/require-packages $(BUILD_PACKAGES)
	@echo "Building tenfold; the first time takes a few minutes."
	@$(INSTALL) -C build-dir=$(BUILD) -C cmake.define.TENFOLD_TESTS=OFF

build-for-host: .venv/.base
	@scripts/require-packages $(BUILD_PACKAGES)
	@echo "Building tenfold for this processor; the first time takes a few minutes."
	@$(INSTALL) -C build-dir=build/host -C cmake.define.TENFOLD_ONLY_ISA=$(strip $(HOST_ISA))

build-dev: .venv/.dev
	@scripts/require-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@echo "Building tenfold and its tests; the first time takes a few minutes."
	@$(INSTALL) -C build-dir=$(BUILD) -C cmake.define.TENFOLD_TESTS=ON

.venv/.base: pyproject.toml
	@scripts/require-packages $(BUILD_PACKAGES)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["build-system"]["requires"], sep="\n")' \
		| $(BIN)/pip install --quiet --requirement /dev/stdin
	@touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install --quiet --group dev
	@touch $@

.venv/.bench: .venv/.dev
	$(BIN)/pip install --quiet --group bench
	@touch $@

# Those of every target, in one go.
all-packages:
	@scripts/require-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(SANITIZER_PACKAGES) \
		$(ARM_PACKAGES) $(EMULATOR_PACKAGES) ccache chromium clang-format pkg-config

clean:
	rm -rf build .venv .venv-floors .venv-gpu .deps

include checks.mk kernels.mk gpu.mk packages.mk
