# The reference implementation: a static library that needs only the standard library.

file(GLOB shared_sources CONFIGURE_DEPENDS *.cpp core/*.cpp dispatch/*.cpp)
file(GLOB_RECURSE operator_sources CONFIGURE_DEPENDS ops/*.cpp)

# Parsing the headers is most of the cost of a file, so each group is compiled as one unit.
add_library(atenfuzz_reference STATIC ${shared_sources} ${operator_sources})
target_include_directories(atenfuzz_reference PUBLIC "${PROJECT_SOURCE_DIR}")
set_target_properties(atenfuzz_reference PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${shared_sources} PROPERTIES UNITY_GROUP shared)
set_source_files_properties(${operator_sources} PROPERTIES UNITY_GROUP operators)

# Neither compiler may fuse a multiplication with an addition, so that the backends round alike.
target_compile_options(atenfuzz_reference PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--expt-relaxed-constexpr>")

if(ATENFUZZ_HAS_CUDA)
  # The CUDA backend is the same operators again, through nvcc.
  list(TRANSFORM operator_sources REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
  string(JOIN "" includes ${includes})
  file(CONFIGURE OUTPUT operators.cu CONTENT "${includes}")
  target_sources(atenfuzz_reference PRIVATE
    cuda/device.cu "${CMAKE_CURRENT_BINARY_DIR}/operators.cu")
  set_target_properties(atenfuzz_reference PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
else()
  target_sources(atenfuzz_reference PRIVATE cuda/absent.cpp)
  set_source_files_properties(cuda/absent.cpp PROPERTIES UNITY_GROUP shared)
endif()

if(ATENFUZZ_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
  add_executable(reference_tests ${test_sources})
  target_link_libraries(reference_tests PRIVATE atenfuzz_reference Catch2::Catch2WithMain)
  # Optimising the tests would take far longer than running them.
  target_compile_options(reference_tests PRIVATE -O0)
  set_target_properties(reference_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME reference_tests COMMAND reference_tests)
endif()
