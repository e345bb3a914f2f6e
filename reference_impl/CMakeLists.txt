# The reference implementation: a static library that needs only the standard library.

file(GLOB shared_sources CONFIGURE_DEPENDS *.cpp core/*.cpp dispatch/*.cpp)
file(GLOB_RECURSE operator_sources CONFIGURE_DEPENDS ops/*.cpp)
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu)

# Parsing the headers is most of the cost of a file, so each family is compiled as one unit.
add_library(atenfuzz_reference STATIC ${shared_sources} ${operator_sources})
add_library(atenfuzz::reference ALIAS atenfuzz_reference)
target_include_directories(atenfuzz_reference PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
target_compile_features(atenfuzz_reference INTERFACE cxx_std_20)
set_target_properties(atenfuzz_reference PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${shared_sources} PROPERTIES UNITY_GROUP shared)
target_precompile_headers(atenfuzz_reference PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/ops/define.hpp>")
set(families)
foreach(source IN LISTS operator_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME family)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${family})
  string(APPEND ${family}_includes "#include \"${source}\"\n")
  list(APPEND families ${family})
endforeach()
list(REMOVE_DUPLICATES families)

# Neither compiler may fuse a multiplication with an addition, so that the backends round alike.
target_compile_options(atenfuzz_reference PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--expt-relaxed-constexpr>")

if(ATENFUZZ_HAS_CUDA)
  # The CUDA backend is the same operators again, through nvcc.
  foreach(family IN LISTS families)
    file(CONFIGURE OUTPUT ${family}.cu CONTENT "${${family}_includes}")
    target_sources(atenfuzz_reference PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${family}.cu")
  endforeach()
  target_sources(atenfuzz_reference PRIVATE ${cuda_sources})
  set_target_properties(atenfuzz_reference PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
  # A project that compiles no CUDA itself would not link its runtime.
  target_link_libraries(atenfuzz_reference INTERFACE "$<INSTALL_INTERFACE:CUDA::cudart_static>")
else()
  # An object of its own, so that the tests can put their emulated backend in its place.
  target_sources(atenfuzz_reference PRIVATE cuda/absent.cpp)
endif()

# The CMake package: `find_package(atenfuzz)` gives `atenfuzz::reference`.
include(CMakePackageConfigHelpers)
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/atenfuzz")
set(headers "${CMAKE_INSTALL_INCLUDEDIR}/atenfuzz")
set_target_properties(atenfuzz_reference PROPERTIES EXPORT_NAME reference)
configure_file(atenfuzz-config.cmake.in atenfuzz-config.cmake @ONLY)
write_basic_package_version_file(atenfuzz-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS atenfuzz_reference EXPORT atenfuzz-targets COMPONENT reference
  INCLUDES DESTINATION "${headers}")
install(EXPORT atenfuzz-targets NAMESPACE atenfuzz:: DESTINATION "${package}" COMPONENT reference)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/atenfuzz-config.cmake"
  "${CMAKE_CURRENT_BINARY_DIR}/atenfuzz-config-version.cmake"
  DESTINATION "${package}" COMPONENT reference)
install(FILES reference.hpp DESTINATION "${headers}/reference_impl" COMPONENT reference)
install(DIRECTORY core DESTINATION "${headers}/reference_impl" COMPONENT reference
  FILES_MATCHING PATTERN "*.hpp")

if(ATENFUZZ_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
  add_executable(reference_tests ${test_sources})
  find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)
  find_library(MPFR_LIBRARY mpfr REQUIRED)
  target_include_directories(reference_tests SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
  target_link_libraries(reference_tests PRIVATE
    atenfuzz_reference Catch2::Catch2WithMain ${MPFR_LIBRARY})
  # Optimising the tests would take far longer than running them.
  target_compile_options(reference_tests PRIVATE -O0)
  set_target_properties(reference_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME reference_tests COMMAND reference_tests)
  add_subdirectory(tests/emulated)
  add_subdirectory(tests/probe)
endif()
