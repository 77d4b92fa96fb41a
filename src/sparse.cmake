target_sources(tenfold PRIVATE
  core/sparse/plan.cc
  cpu/sparse/backend.cc
  cpu/sparse/group.cc
  cpu/sparse/join.cc
  cpu/sparse/sieve.cc
  cpu/sparse/survey.cc
  cpu/sparse/values.cc
  ops/sparse.cc)
set_source_files_properties(ops/sparse.cc PROPERTIES
  COMPILE_DEFINITIONS TENFOLD_HAS_CUDA=$<BOOL:${TENFOLD_CUDA}>)
if(TENFOLD_CUDA)
  tenfold_add_cuda_object(sparse gpu/sparse/cuda.cu)
  get_source_file_property(thrust_options gpu/unique/cuda.cu COMPILE_OPTIONS)
  set_source_files_properties(gpu/sparse/cuda.cu PROPERTIES COMPILE_OPTIONS "${thrust_options}")
endif()
