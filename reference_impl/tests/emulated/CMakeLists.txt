# An emulated CUDA runtime, and the CUDA backend compiled for it by the host's compiler.

add_library(emulated_runtime OBJECT EXCLUDE_FROM_ALL
  gpu_memory.cpp gpu_process.cpp kernel.cpp runtime.cpp)
target_include_directories(emulated_runtime PUBLIC . "${PROJECT_SOURCE_DIR}")
target_link_options(emulated_runtime INTERFACE "LINKER:--export-dynamic-symbol=atenfuzz_emulated_*")
set_target_properties(emulated_runtime PROPERTIES UNITY_BUILD ON)

# nvcc defines the macro and includes the header by itself. A GPU faults on a misaligned access,
# which x86 allows.
add_library(emulated_nvcc INTERFACE)
target_link_libraries(emulated_nvcc INTERFACE emulated_runtime)
target_compile_options(emulated_nvcc INTERFACE -D__CUDACC__ "SHELL:-include cuda_runtime.h"
  -O1 -ffp-contract=off -fsanitize=alignment -fsanitize-undefined-trap-on-error)

list(TRANSFORM cuda_sources REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE device_includes)
list(JOIN device_includes "" device_includes)
file(CONFIGURE OUTPUT device.cpp CONTENT "${device_includes}")
add_library(emulated_device OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/device.cpp")
target_link_libraries(emulated_device PRIVATE emulated_nvcc)

add_library(emulated_operators OBJECT EXCLUDE_FROM_ALL)
target_link_libraries(emulated_operators PRIVATE emulated_nvcc)
foreach(family IN LISTS families)
  file(CONFIGURE OUTPUT ${family}.cpp CONTENT "${${family}_includes}")
  target_sources(emulated_operators PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${family}.cpp")
endforeach()

# Makes PROGRAM_emulated from the program's own objects, these libraries, and the reference with
# the emulated backend in place of nvcc's. A library that links the reference must leave it out
# for a program that has the property EMULATED.
function(add_emulated_program program)
  add_executable(${program}_emulated EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${program}>
    "$<FILTER:$<TARGET_OBJECTS:atenfuzz_reference>,EXCLUDE,[.]cu[.]o$|absent[.]cpp[.]o$>")
  set_target_properties(${program}_emulated PROPERTIES EMULATED ON)
  target_link_libraries(${program}_emulated PRIVATE
    emulated_runtime emulated_device emulated_operators ${ARGN})
  add_dependencies(${program}_emulated ${program})
endfunction()

add_emulated_program(reference_tests Catch2::Catch2 ${MPFR_LIBRARY})
target_sources(reference_tests_emulated PRIVATE reference_tests_main.cpp)
target_compile_options(reference_tests_emulated PRIVATE -O0)

add_executable(emulator_tests EXCLUDE_FROM_ALL emulator_test.cpp)
target_link_libraries(emulator_tests PRIVATE
  emulated_nvcc emulated_runtime emulated_device Catch2::Catch2WithMain)
