# The C++ tests on the kernels of one instruction set. Each set has a build folder of its own.
ISA ?= $(HOST_ISA)
TESTS ?=
TEST_SECONDS ?= 3600

BOCHS_KERNEL := build/bochs/vmlinuz
BOCHS_PACKAGES := bochs bochs-term bochsbios vgabios busybox-static cpio isolinux syslinux-common xorriso
# Bochs is hundreds of times slower than its host, so it runs only the tests that use the kernels.
EMULATED_TESTS := *-*Cgroup*:*GpuSchedule*:Mlir*:LongSum*:ThreadPool*:PageCache*:*Memory*:*Scratch*
EMULATED_TESTS := $(EMULATED_TESTS):*TheHosts*:*EveryStrategyIsSafe*:*TheBaselineMatches*
EMULATED_THINNING ?= 47

# On Arm, the library calls its baseline neon.
isa-name = $(if $(filter aarch64,$(shell uname -m)),neon,$(1))
# $(call test-kernels,instruction set,default filter,emulator)
test-kernels = GTEST_FILTER='$(or $(TESTS),$(2))' scripts/test-kernels build/only-$(1) \
	$(call isa-name,$(1)) $(JOBS) $(TEST_SECONDS) $(3) build/only-$(1)/tests/cpp/tenfold_tests

.PHONY: quick test-avx512 $(addprefix build-only-,baseline avx2 avx512)

quick: build-only-$(ISA)
	@$(call test-kernels,$(ISA),*)

ifeq ($(HOST_ISA),avx512)
test-avx512: build-only-avx512
	@$(call test-kernels,avx512,*)
else
test-avx512: build-only-avx512 $(BOCHS_KERNEL)
	@scripts/require-packages $(BOCHS_PACKAGES)
	@TENFOLD_THIN_TESTS=$(EMULATED_THINNING) \
		$(call test-kernels,avx512,$(EMULATED_TESTS),tests/bochs/emulate $(BOCHS_KERNEL))
endif

# Thrust's tests are slow to compile, and use no kernel.
$(addprefix build-only-,baseline avx2 avx512): build-only-%:
	@scripts/require-packages g++ cmake ninja-build libhwy-dev libgtest-dev
	$(CONFIGURE) -B build/only-$* -DTENFOLD_ONLY_ISA=$* -DTENFOLD_THRUST_INCLUDE=OFF $(CMAKE_ARGS)
	cmake --build build/only-$* --parallel $(JOBS) --target tenfold_tests

$(BOCHS_KERNEL):
	tests/bochs/fetch-kernel $@
