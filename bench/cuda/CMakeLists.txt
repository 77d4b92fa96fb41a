add_library(cuda_peers SHARED EXCLUDE_FROM_ALL peers.cu)
# CUB has renamed its ArgMax between the releases that we support.
target_compile_definitions(cuda_peers PRIVATE CCCL_IGNORE_DEPRECATED_API)
set_target_properties(cuda_peers PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
