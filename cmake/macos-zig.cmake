# A toolchain file: builds for macOS on Arm with zig, which brings Clang, libc++ and Apple's headers.
# The environment variable ZIG names the program. Nothing that it builds can run here.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
# 14.0 is the first whose libc++ has std::pmr.
# Unlike Clang, zig adds debug data and checks unless told not to.
set(CMAKE_C_COMPILER $ENV{ZIG} cc --target=aarch64-macos.14.0 -g0 -fno-sanitize=undefined)
set(CMAKE_CXX_COMPILER $ENV{ZIG} c++ --target=aarch64-macos.14.0 -g0 -fno-sanitize=undefined)
foreach(language C CXX)
  set(CMAKE_${language}_ARCHIVE_CREATE "$ENV{ZIG} ar --format=darwin qcs <TARGET> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_FINISH "")
endforeach()
# CMake insists on this tool, which only installing would run.
set(CMAKE_INSTALL_NAME_TOOL /bin/false CACHE FILEPATH "")
