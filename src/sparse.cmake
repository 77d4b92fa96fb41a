set(sparse_sources
  core/sparse/plan.cc
  cpu/sparse/backend.cc
  cpu/sparse/group.cc
  cpu/sparse/join.cc
  cpu/sparse/sieve.cc
  cpu/sparse/survey.cc
  cpu/sparse/values.cc)
target_sources(tenfold PRIVATE ${sparse_sources} ops/sparse.cc)
set_source_files_properties(ops/sparse.cc PROPERTIES
  COMPILE_DEFINITIONS TENFOLD_HAS_CUDA=$<BOOL:${TENFOLD_CUDA}>)
if(TENFOLD_CUDA)
  tenfold_add_cuda_object(sparse gpu/sparse/cuda.cu)
  get_source_file_property(thrust_options gpu/unique/cuda.cu COMPILE_OPTIONS)
  set_source_files_properties(gpu/sparse/cuda.cu PROPERTIES COMPILE_OPTIONS "${thrust_options}")
endif()

# For the test that compiles them again, with the sanitizers.
list(TRANSFORM sparse_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(TARGET tenfold PROPERTY SPARSE_SOURCES ${sparse_sources})
