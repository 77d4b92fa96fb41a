include(${PROJECT_SOURCE_DIR}/cmake/Highway.cmake)
find_package(Threads REQUIRED)

# For all code that includes the library's own headers.
add_library(tenfold_internal INTERFACE)
target_include_directories(tenfold_internal INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_compile_features(tenfold_internal INTERFACE cxx_std_20)
# The same bits everywhere need exactly rounded operations, none of them fused or reordered. The
# last two flags change no result; they let loops with roots and selections vectorise.
target_compile_options(tenfold_internal INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math;-ffp-contract=off;-fno-math-errno;-fno-trapping-math>")
# GCC's straight-line vectoriser fuses complex products in spite of that, and keeps a kernel's row
# pointers in vector registers. Its default limit leaves the larger states in memory.
target_compile_options(tenfold_internal INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-tree-slp-vectorize;--param=sra-max-scalarization-size-Ospeed=2048>")
# GCC compiles the kernels sooner if it collects its garbage less often. The objects are the same.
target_compile_options(tenfold_internal INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>")
target_link_libraries(tenfold_internal INTERFACE tenfold_warnings)

add_library(tenfold STATIC
  core/filler.cc
  core/fingerprint.cc
  core/layout.cc
  core/long_sum.cc
  core/operations.cc
  core/plan.cc
  core/recipe.cc
  core/result.cc
  core/shard.cc
  core/tensor.cc
  core/unique_plan.cc
  cpu/compare/compare.cc
  cpu/compare/differences.cc
  cpu/compare/kernels.cc
  cpu/convert.cc
  cpu/copy.cc
  cpu/copy_matrix.cc
  cpu/copy_tiles.cc
  cpu/hash/run_sum.cc
  cpu/hash/shard_sum.cc
  cpu/histogram/histogram.cc
  cpu/isa.cc
  cpu/model/attention.cc
  cpu/model/functions/elements.cc
  cpu/model/functions/kernels.cc
  cpu/model/product/kernels.cc
  cpu/model/product/matmul.cc
  cpu/model/rows/kernels.cc
  cpu/model/rows/rows.cc
  cpu/page_cache.cc
  cpu/parallel_copy.cc
  cpu/reduce/domain/collection.cc
  cpu/reduce/domain/groups.cc
  cpu/reduce/domain/members.cc
  cpu/reduce/domain/piles.cc
  cpu/reduce/domain/schedule.cc
  cpu/reduce/domain/traits.cc
  cpu/reduce/early.cc
  cpu/reduce/explain.cc
  cpu/reduce/few.cc
  cpu/reduce/fold/fold.cc
  cpu/reduce/fold/lines.cc
  cpu/reduce/fold/runs.cc
  cpu/reduce/fold/tree.cc
  cpu/reduce/kernels/edge.cc
  cpu/reduce/load/columns.cc
  cpu/reduce/load/gather.cc
  cpu/reduce/load/groups.cc
  cpu/reduce/load/loader.cc
  cpu/reduce/load/rows.cc
  cpu/reduce/load/shared_weights.cc
  cpu/reduce/load/skipper.cc
  cpu/reduce/load/stager.cc
  cpu/reduce/load/weigher.cc
  cpu/reduce/reduce.cc
  cpu/reduce/route.cc
  cpu/reduce/sink/blocks.cc
  cpu/reduce/sink/found.cc
  cpu/reduce/sink/groups.cc
  cpu/reduce/sink/scattered.cc
  cpu/reduce/sink/writer.cc
  cpu/reduce/small.cc
  cpu/reduce/strands.cc
  cpu/reduce/unproved.cc
  cpu/resources.cc
  cpu/select/brackets.cc
  cpu/select/kernels.cc
  cpu/select/picks.cc
  cpu/select/quantile.cc
  cpu/select/reader.cc
  cpu/select/top_k.cc
  cpu/sort/kernels.cc
  cpu/sort/partition.cc
  cpu/sort/radix.cc
  cpu/sort/sort.cc
  cpu/sort/survey.cc
  cpu/sort/ties.cc
  cpu/sparse/backend.cc
  cpu/sparse/group.cc
  cpu/sparse/join.cc
  cpu/sparse/lines.cc
  cpu/sparse/matrix.cc
  cpu/sparse/sieve.cc
  cpu/sparse/survey.cc
  cpu/sparse/tiles.cc
  cpu/sparse/values.cc
  cpu/thread_count.cc
  cpu/thread_pool.cc
  cpu/unique/by_hash.cc
  cpu/unique/by_sort.cc
  cpu/unique/by_table.cc
  cpu/unique/choice.cc
  cpu/unique/digest.cc
  cpu/unique/first_seen.cc
  cpu/unique/groups.cc
  cpu/unique/sorted_groups.cc
  cpu/unique/unique.cc
  gpu/fingerprint.cc
  gpu/first_pass.cc
  gpu/groups.cc
  gpu/layers.cc
  gpu/reduce.cc
  gpu/schedule.cc
  gpu/session.cc
  gpu/transfer.cc
  gpu/unproved.cc
  mlir/emit.cc
  mlir/extremes.cc
  mlir/floats.cc
  mlir/function.cc
  mlir/products.cc
  mlir/reduction.cc
  mlir/schema.cc
  mlir/sums.cc
  mlir/targets.cc
  mlir/terms.cc
  mlir/types.cc
  ops/call.cc
  ops/blanks.cc
  ops/collection/each.cc
  ops/collection/exact_total.cc
  ops/collection/members.cc
  ops/collection/total.cc
  ops/compare.cc
  ops/histogram.cc
  ops/device_groups.cc
  ops/device_tensor.cc
  ops/exact.cc
  ops/fingerprint.cc
  ops/fit.cc
  ops/grouped_call.cc
  ops/groups.cc
  ops/long_integers.cc
  ops/matrix.cc
  ops/model/functions.cc
  ops/model/products.cc
  ops/model/rows.cc
  ops/partial/blocks.cc
  ops/partial/contents.cc
  ops/partial/partial.cc
  ops/partial/record.cc
  ops/partial/saved.cc
  ops/partial/states.cc
  ops/partial/subject.cc
  ops/partial/sums.cc
  ops/partial/table.cc
  ops/reduce.cc
  ops/repeats.cc
  ops/results.cc
  ops/scratch.cc
  ops/select.cc
  ops/sparse.cc
  ops/unique.cc
  os/cgroup.cc
  os/$<IF:$<PLATFORM_ID:Darwin>,macos,linux>.cc
  os/memory.cc
  os/threads.cc
  sparse/plan.cc)
add_library(tenfold::tenfold ALIAS tenfold)
target_include_directories(tenfold PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(tenfold PUBLIC cxx_std_20)
target_link_libraries(tenfold PRIVATE
  $<BUILD_INTERFACE:tenfold_internal> $<BUILD_INTERFACE:tenfold_highway> Threads::Threads)

set(tenfold_families
  Sum Product Complex Extreme Integer Search Moments Stats LogSumExp Xor OrderedHash Exact)
set(tenfold_cpu_families ${tenfold_families} Weighted)
foreach(family ${tenfold_cpu_families})
  add_library(tenfold_${family} OBJECT cpu/reduce/kernels/family.cc)
  target_compile_definitions(tenfold_${family} PRIVATE TENFOLD_FAMILY=k${family})
  target_link_libraries(tenfold_${family} PRIVATE tenfold_internal tenfold_highway)
  target_sources(tenfold PRIVATE $<TARGET_OBJECTS:tenfold_${family}>)
endforeach()

set(has_cuda $<OR:$<BOOL:${TENFOLD_CUDA}>,$<BOOL:${TENFOLD_EMULATED_CUDA}>>)
set_source_files_properties(ops/sparse.cc ops/unique.cc PROPERTIES COMPILE_DEFINITIONS
  TENFOLD_HAS_CUDA=${has_cuda})
set_source_files_properties(gpu/layers.cc PROPERTIES COMPILE_DEFINITIONS
  "TENFOLD_HAS_CUDA=${has_cuda};TENFOLD_HAS_SYCL=$<BOOL:${TENFOLD_SYCL}>")
set(tenfold_cuda_host_sources gpu/cuda/device.cc gpu/cuda/driver.cc gpu/cuda/memory.cc gpu/cuda/queue.cc)
if(TENFOLD_CUDA)
  include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
elseif(TENFOLD_EMULATED_CUDA)
  include(${PROJECT_SOURCE_DIR}/cmake/EmulatedCuda.cmake)
endif()
if(TENFOLD_SYCL)
  include(${PROJECT_SOURCE_DIR}/cmake/Sycl.cmake)
endif()

if(TENFOLD_SANITIZE)
  tenfold_sanitize_library()
endif()
if(TENFOLD_PRECOMPILE AND TENFOLD_SANITIZE)
  tenfold_precompile(tenfold) # The families have other flags here.
elseif(TENFOLD_PRECOMPILE)
  list(TRANSFORM tenfold_cpu_families PREPEND tenfold_ OUTPUT_VARIABLE family_targets)
  tenfold_share_precompiled(tenfold ${family_targets})
endif()
