# What users install.
WHEEL_FOLDER ?= dist

.PHONY: wheel test-wheels test-packages

wheel: $(HIGHWAY_ROOT)/include
	@echo "Building the wheels; the first time takes a few minutes."
	@CMAKE_ARGS="$(CMAKE_ARGS) -DTENFOLD_HIGHWAY=$< -DTENFOLD_ONLY_ISA=$(WHEEL_ISA)" \
		scripts/build-wheels $(WHEEL_FOLDER)

test-wheels: wheel build-dev
	@scripts/check-wheels $(WHEEL_FOLDER)

test-packages: build-dev
	@scripts/check-packages $(BUILD)
