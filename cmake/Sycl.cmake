# Adds the SYCL layer to the tenfold target.
#
# Only the layer is compiled by the SYCL compiler. Each of its objects carries its own device code,
# already linked, so any compiler can build the rest and link the program.

find_program(TENFOLD_SYCL_COMPILER NAMES icpx REQUIRED DOC "The DPC++ compiler")
cmake_path(GET TENFOLD_SYCL_COMPILER PARENT_PATH sycl_root)
cmake_path(GET sycl_root PARENT_PATH sycl_root)
find_library(TENFOLD_SYCL_LIBRARY sycl HINTS ${sycl_root}/lib REQUIRED)
find_path(TENFOLD_SYCL_INCLUDE sycl/sycl.hpp HINTS ${sycl_root}/include REQUIRED)
target_link_libraries(tenfold PUBLIC $<BUILD_INTERFACE:${TENFOLD_SYCL_LIBRARY}>)

# Nothing fused or approximated, for the same bits. A module per kernel lets the driver compile
# only those that a program uses.
set(sycl_flags -fsycl -std=c++20 -O2 -DNDEBUG -fPIC -fvisibility=hidden -no-intel-lib
  -fp-model=precise -ffp-contract=off -Wno-overriding-option -fsycl-device-code-split=per_kernel
  -fno-sycl-instrument-device-code)

function(tenfold_add_sycl_object name source)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/sycl_${name})
  add_custom_command(OUTPUT ${stem}.o
    COMMAND ${TENFOLD_SYCL_COMPILER} ${sycl_flags} -Wall -Wextra $<$<BOOL:${TENFOLD_WERROR}>:-Werror>
      -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
      "-DTENFOLD_LAYER=\"gpu/sycl/layer.h\"" ${ARGN} -MD -MF ${stem}.d -MT ${stem}.o
      -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${stem}.host.o
    COMMAND ${TENFOLD_SYCL_COMPILER} ${sycl_flags} -fsycl-link ${stem}.host.o -o ${stem}.device.o
    COMMAND ${CMAKE_LINKER} -r ${stem}.host.o ${stem}.device.o -o ${stem}.o
    DEPENDS ${source} DEPFILE ${stem}.d
    COMMENT "Building SYCL object ${name}" VERBATIM COMMAND_EXPAND_LISTS)
  target_sources(tenfold PRIVATE ${stem}.o)
endfunction()

tenfold_add_sycl_object(queue gpu/sycl/queue.cc)
tenfold_add_sycl_object(table gpu/kernels/table.cc)
foreach(family ${tenfold_families})
  tenfold_add_sycl_object(${family} gpu/kernels/family.cc -DTENFOLD_FAMILY=k${family})
endforeach()
