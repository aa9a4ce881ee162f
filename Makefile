# Each target does its own set-up in .venv. Override the interpreter with `make PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin

C_FILES := $(shell find csrc tests/c -name '*.[ch]')
BUILD_INPUTS := pyproject.toml setup.py $(filter csrc/%,$(C_FILES))

.PHONY: demo test bench lint format sanitize c-test package-check clean

demo: .venv/installed-test
	$(BIN)/gpuaccel demo

test: .venv/installed-test
	$(BIN)/pytest

# Only one of NumPy's BLAS threads: idle ones spin, and would take a core from whoever is timed.
bench: .venv/installed-bench
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest benchmarks $(BENCH_FLAGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-%: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

PYTHON_INCLUDES = $(shell $(BIN)/python -c \
	'import numpy, sysconfig; print("-isystem", numpy.get_include(), "-isystem", sysconfig.get_path("include"))')
C_BASE := -std=c11 -ffp-contract=off -Icsrc -Icsrc/include

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I FILE \
		clang-tidy --quiet FILE -- $(C_BASE) -mavx2 -mavx512f $(PYTHON_INCLUDES)

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	clang-format -i $(C_FILES)

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZED := build/sanitized

# The kernel tests, on a sanitized copy of the extension. Python leaks by design; c-test finds ours.
sanitize: .venv/installed-dev
	CFLAGS='$(SANITIZERS) -fno-wrapv -DPORTABLE_WIDTH=8 -Wno-psabi' LDFLAGS='$(SANITIZERS)' GPUACCEL_OPTIMIZE=-O1 \
		$(BIN)/python setup.py --quiet build --build-base $(SANITIZED) --build-lib $(SANITIZED)/lib
	PYTHONPATH=$(SANITIZED)/lib LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc $(BIN)/pytest --capture=sys tests/engine

CORE_SOURCES := $(wildcard csrc/core/*.c csrc/cpu/*.c csrc/os/*.c csrc/rqa/*.c) csrc/cpu/isa/portable.c
C_TEST = $(CC) $(C_BASE) -O1 -g -Wall -Wextra -Werror $(1) $(CORE_SOURCES) tests/c/test_core.c \
	-Wl,--wrap=malloc,--wrap=calloc -pthread -lm -o $@

build/test-core-address: $(C_FILES)
	mkdir -p build && $(call C_TEST,$(SANITIZERS))

build/test-core-thread: $(C_FILES)
	mkdir -p build && $(call C_TEST,-fsanitize=thread)

# Leaks, failed allocations and data races. ThreadSanitizer needs addresses that are not randomised.
c-test: build/test-core-address build/test-core-thread
	build/test-core-address
	setarch -R build/test-core-thread

package-check: .venv/installed-dev
	PYTHON=$(abspath $(BIN)/python) .ci/check-packages

clean:
	rm -rf .venv build dist gpuaccel-demo python/*.egg-info python/gpuaccel/*.so
