# What `cmake --install` gives: the headers, both libraries, a CMake package and a pkg-config file.
# Every path in them is relative, so the folder can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenfold)

install(DIRECTORY include/tenfold TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/tenfold)

# An export each, so that a C project need not find what the static library links to.
set_target_properties(tenfold_c PROPERTIES EXPORT_NAME c)
foreach(target tenfold tenfold_c)
  install(TARGETS ${target} EXPORT ${target}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target}-targets NAMESPACE tenfold:: DESTINATION ${package_folder})
endforeach()

string(REGEX MATCH "^[0-9]+" cuda_major_version "${CMAKE_CUDA_COMPILER_VERSION}")
get_filename_component(sycl_library_folder "${TENFOLD_SYCL_LIBRARY}" DIRECTORY)
configure_package_config_file(cmake/tenfold-config.cmake.in package/tenfold-config.cmake
  INSTALL_DESTINATION ${package_folder} NO_SET_AND_CHECK_MACRO)
# Before 1.0, a minor release may change the C++ API.
write_basic_package_version_file(package/tenfold-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/package/tenfold-config.cmake
  ${PROJECT_BINARY_DIR}/package/tenfold-config-version.cmake
  DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
  OUTPUT_VARIABLE headers_from_libraries)
configure_file(cmake/tenfold_c.pc.in package/tenfold_c.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/tenfold_c.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
