# atenfuzz under AddressSanitizer and UndefinedBehaviorSanitizer, and a libFuzzer program for its own
# decoders and mutator. This is a project of its own, for Clang, which test_sanitized.py builds.
cmake_minimum_required(VERSION 3.25)
project(atenfuzz_sanitized LANGUAGES CXX)

set(CMAKE_BUILD_TYPE Sanitized)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_compile_options(-O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize=vptr
  -fsanitize-address-outline-instrumentation)
# The sanitizer's own `new` would end a worker at its memory cap, where the standard one throws.
add_link_options(-fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-link-c++-runtime)

set(ATENFUZZ_CUDA OFF)
set(ATENFUZZ_FUZZING OFF)  # `fuzz` has libFuzzer entry points of its own
add_subdirectory(../../.. atenfuzz EXCLUDE_FROM_ALL)
target_compile_options(atenfuzz_harness PRIVATE -fsanitize=fuzzer-no-link)
# AddressSanitizer finds the functions that it wraps only in a shared standard library.
set_target_properties(atenfuzz_host PROPERTIES INTERFACE_LINK_OPTIONS "")
set_target_properties(atenfuzz fuzz_ourselves PROPERTIES
  EXCLUDE_FROM_ALL OFF RUNTIME_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
