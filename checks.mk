# The C++ tests again, on other platforms. Each is held to tests/results.txt. With the release
# build they cover GCC and Clang, the oldest and the newest Highway, and x86 and Arm.
SANITIZED_BUILD := build/sanitized
ARM_BUILD := build/arm
HIGHWAY_ROOT ?= $(abspath build/highway)
SANITIZER_PACKAGES := clang libclang-rt-dev llvm cmake ninja-build libgtest-dev
ARM_PACKAGES := g++-aarch64-linux-gnu qemu-user cmake ninja-build libhwy-dev googletest
MACOS_BUILD := build/macos
ZIG := $(abspath $(MACOS_BUILD))/tools/ziglang/zig
FUZZER ?= planner
FUZZ_SECONDS ?= 600

CONFIGURE := cmake -S . -G Ninja --log-level=WARNING -DTENFOLD_TESTS=ON -DTENFOLD_PRECOMPILE=ON
POOL_SOURCES := $(addprefix src/,cpu/thread_pool.cc cpu/thread_count.cc os/cgroup.cc os/linux.cc os/threads.cc)

.PHONY: test-sanitized test-threads test-arm fuzz results build-sanitized build-arm build-macos

test-sanitized: build-sanitized
	TENFOLD_THIN_TESTS=5 $(CTEST) --test-dir $(SANITIZED_BUILD) --label-regex 'cpu|fuzz'

# qemu 7.2 aborts when a forked child starts a thread, and the large inputs would double the time.
test-arm: build-arm
	TENFOLD_THIN_TESTS=5 $(CTEST) --test-dir $(ARM_BUILD) --label-regex cpu \
		--exclude-regex 'ChildForked|LargeInputs'

# The sanitizer would otherwise end a forked child that starts threads, as the pool's does.
test-threads:
	@scripts/require-packages $(SANITIZER_PACKAGES)
	@mkdir -p build
	clang++ -std=c++20 -O1 -g -fsanitize=thread -Iinclude -Isrc -o build/pool_tests \
		$(POOL_SOURCES) tests/cpp/thread_pool_test.cc -lgtest_main -lgtest
	TSAN_OPTIONS="halt_on_error=1 die_after_fork=0" build/pool_tests

fuzz: build-sanitized
	@mkdir -p build/corpus/$(FUZZER)
	cd build/corpus && ../../$(SANITIZED_BUILD)/tests/fuzz/fuzz_$(FUZZER) $(FUZZER) \
		-max_len=256 -max_total_time=$(FUZZ_SECONDS)

results: build-dev
	$(BUILD)/tests/cpp/write_results

build-sanitized: $(HIGHWAY_ROOT)/include
	@scripts/require-packages $(SANITIZER_PACKAGES)
	CC=clang CXX=clang++ $(CONFIGURE) -B $(SANITIZED_BUILD) -DCMAKE_BUILD_TYPE=Sanitized \
		-DTENFOLD_SANITIZE=ON -DTENFOLD_HIGHWAY=$< $(CMAKE_ARGS)
	cmake --build $(SANITIZED_BUILD) --parallel $(JOBS) --target tenfold_tests fuzzers

build-arm:
	@scripts/require-packages $(ARM_PACKAGES)
	@[ -d $(ARM_BUILD)/deps ] || scripts/gather-deps $(ARM_BUILD)/deps
	$(CONFIGURE) -B $(ARM_BUILD) --toolchain $(abspath cmake/aarch64-qemu.cmake) \
		-DTENFOLD_DEPS=$(abspath $(ARM_BUILD))/deps $(CMAKE_ARGS)
	cmake --build $(ARM_BUILD) --parallel $(JOBS) --target tenfold_tests

# The C++ library, and the C one, whose link shows that no symbol is missing.
build-macos: $(HIGHWAY_ROOT)/include $(ZIG)
	@scripts/require-packages cmake ninja-build
	ZIG=$(ZIG) cmake -S . -B $(MACOS_BUILD) -G Ninja --log-level=WARNING \
		--toolchain $(abspath cmake/macos-zig.cmake) -DTENFOLD_HIGHWAY=$< -DTENFOLD_PRECOMPILE=ON \
		$(CMAKE_ARGS)
	cmake --build $(MACOS_BUILD) --parallel $(JOBS)

$(ZIG): | .venv/.base
	$(BIN)/pip install --quiet --target $(MACOS_BUILD)/tools --group macos

$(HIGHWAY_ROOT)/include:
	@scripts/install-conda $(HIGHWAY_ROOT) --no-deps libhwy=1.4.0
