# Adds the CUDA layer to the tenfold target.

find_package(CUDAToolkit 12 REQUIRED)
# A target of its own keeps CUDA's headers from the rest, which then need not be compiled again.
add_library(tenfold_cuda_queue OBJECT ${tenfold_cuda_host_sources})
target_link_libraries(tenfold_cuda_queue PRIVATE tenfold_internal CUDA::toolkit)
target_sources(tenfold PRIVATE $<TARGET_OBJECTS:tenfold_cuda_queue>)
# The static runtime loads the driver on first use, so a machine without one can load tenfold.
target_link_libraries(tenfold INTERFACE $<LINK_ONLY:CUDA::cudart_static>)

add_library(tenfold_cuda_flags INTERFACE)
target_link_libraries(tenfold_cuda_flags INTERFACE tenfold_internal)
target_compile_definitions(tenfold_cuda_flags INTERFACE "TENFOLD_LAYER=\"gpu/cuda/layer.h\"")
# No fused multiply-add, for the same bits. Division and roots are exact by default.
target_compile_options(tenfold_cuda_flags INTERFACE -std=c++20 --fmad=false --expt-relaxed-constexpr
  -Xcompiler=-fvisibility=hidden -Xfatbin=-compress-all
  $<$<BOOL:${TENFOLD_WERROR}>:-Werror=all-warnings>)

function(tenfold_add_cuda_object name source)
  add_library(tenfold_cuda_${name} OBJECT ${source})
  set_source_files_properties(${source} PROPERTIES LANGUAGE CUDA)
  target_compile_definitions(tenfold_cuda_${name} PRIVATE ${ARGN})
  target_link_libraries(tenfold_cuda_${name} PRIVATE tenfold_cuda_flags)
  target_sources(tenfold PRIVATE $<TARGET_OBJECTS:tenfold_cuda_${name}>)
endfunction()

tenfold_add_cuda_object(table gpu/kernels/table.cc)
foreach(family ${tenfold_families})
  tenfold_add_cuda_object(${family} gpu/kernels/family.cc TENFOLD_FAMILY=k${family})
endforeach()

foreach(name unique sparse)
  tenfold_add_cuda_object(${name} gpu/${name}/cuda.cu)
  set_source_files_properties(gpu/${name}/cuda.cu PROPERTIES COMPILE_OPTIONS --extended-lambda)
endforeach()
