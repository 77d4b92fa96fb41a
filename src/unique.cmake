target_sources(tenfold PRIVATE
  core/unique_plan.cc
  cpu/page_cache.cc
  cpu/unique/by_hash.cc
  cpu/unique/by_sort.cc
  cpu/unique/by_table.cc
  cpu/unique/choice.cc
  cpu/unique/digest.cc
  cpu/unique/first_seen.cc
  cpu/unique/groups.cc
  cpu/unique/kernels.cc
  cpu/unique/partition.cc
  cpu/unique/radix.cc
  cpu/unique/sort.cc
  cpu/unique/sorted_groups.cc
  cpu/unique/survey.cc
  cpu/unique/ties.cc
  cpu/unique/unique.cc
  ops/unique.cc)

set_source_files_properties(ops/unique.cc PROPERTIES COMPILE_DEFINITIONS
  TENFOLD_HAS_CUDA=$<BOOL:${TENFOLD_CUDA}>)
if(TENFOLD_CUDA)
  tenfold_add_cuda_object(unique gpu/unique/cuda.cu)
  # CUB's scans spill a register, which would otherwise be a warning.
  set_source_files_properties(gpu/unique/cuda.cu PROPERTIES
    COMPILE_OPTIONS "--extended-lambda;-Xptxas=--disable-warnings")
endif()
