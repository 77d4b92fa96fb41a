find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  src/arguments.cc src/array.cc src/call.cc src/devices.cc src/dlpack.cc src/functions.cc
  src/hashes.cc src/mlir.cc src/module.cc src/numpy.cc src/sparse.cc src/unique.cc
  src/table.cc src/torch_threads.cc)
target_compile_definitions(_core PRIVATE TENFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE tenfold::tenfold tenfold_warnings Python::NumPy ${CMAKE_DL_LIBS})
install(TARGETS _core LIBRARY DESTINATION tenfold)
