find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy
  ${SKBUILD_SABI_COMPONENT})
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import nanobind as n; print(*n.__path__, n.__version__, sep=';')"
  OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
list(POP_FRONT answer nanobind_folder nanobind_version)

# pip installs these two in a new folder for each build. Copies keep their paths, so that a
# compiler cache knows them.
set(nanobind_copy ${CMAKE_CURRENT_BINARY_DIR}/nanobind-${nanobind_version})
set(numpy_copy ${CMAKE_CURRENT_BINARY_DIR}/numpy-${Python_NumPy_VERSION})
file(COPY ${nanobind_folder}/ DESTINATION ${nanobind_copy} NO_SOURCE_PERMISSIONS)
file(COPY ${Python_NumPy_INCLUDE_DIRS}/numpy DESTINATION ${numpy_copy} NO_SOURCE_PERMISSIONS)
set_target_properties(Python::NumPy PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${numpy_copy})
set(nanobind_DIR ${nanobind_copy}/cmake)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tenfold
  src/arguments.cc src/array.cc src/call.cc src/collection.cc src/compare.cc
  src/devices.cc src/dlpack.cc src/functions.cc src/hashes.cc src/histogram.cc
  src/mapping.cc src/mlir.cc src/model.cc src/model_shortcuts.cc src/module.cc
  src/new_arrays.cc src/numpy.cc src/parameters.cc src/partial.cc src/select.cc src/sparse.cc
  src/table.cc src/torch.cc src/torch_shortcut.cc src/torch_threads.cc src/unique.cc)
target_compile_definitions(_core PRIVATE TENFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE tenfold::tenfold tenfold_warnings Python::NumPy ${CMAKE_DL_LIBS})
if(TENFOLD_PRECOMPILE)
  tenfold_precompile(_core nanobind/nanobind.h)
endif()

# All that a wheel takes from CMake, and no part of a plain `cmake --install`. nanobind and its
# hash table are linked in, and their licences ask to go along. Highway's is the same as ours.
if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION tenfold COMPONENT python EXCLUDE_FROM_ALL)
  file(READ ${nanobind_copy}/ext/robin_map/include/tsl/robin_map.h robin_map)
  string(REGEX MATCH "^/[*][*][^/]*(/[^\n][^/]*)*/\n" robin_map_licence "${robin_map}")
  file(WRITE ${SKBUILD_METADATA_DIR}/licenses/robin_map/LICENSE "${robin_map_licence}")
  file(COPY ${nanobind_folder}-${nanobind_version}.dist-info/licenses/LICENSE
    DESTINATION ${SKBUILD_METADATA_DIR}/licenses/nanobind)
endif()
