# One libFuzzer program, fuzz_NAME, for each NAME.cpp. The target `fuzzers` builds them all.

add_library(atenfuzz_fuzzer STATIC fuzzer.cpp)
target_link_libraries(atenfuzz_fuzzer PUBLIC atenfuzz_host)

add_custom_target(fuzzers)
file(GLOB families CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM families fuzzer.cpp)
foreach(source IN LISTS families)
  cmake_path(GET source STEM family)
  add_executable(fuzz_${family} ${source})
  target_link_libraries(fuzz_${family} PRIVATE atenfuzz_fuzzer)
  add_dependencies(fuzzers fuzz_${family})
endforeach()
