# The harness, as a library, and the `atenfuzz` program. Neither links LibTorch.

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(DW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
if(ATENFUZZ_STATIC)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
set(elfutils ${DW_LIBRARY} ${ELF_LIBRARY})
if(DW_LIBRARY MATCHES "\\.a$")
  # An archive does not bring what it needs. Only later releases of elfutils need zstd.
  find_library(Z_LIBRARY z REQUIRED)
  find_library(LZMA_LIBRARY lzma REQUIRED)
  find_library(BZ2_LIBRARY bz2 REQUIRED)
  find_library(ZSTD_LIBRARY libzstd.a)
  list(APPEND elfutils ${Z_LIBRARY} ${LZMA_LIBRARY} ${BZ2_LIBRARY}
    $<$<BOOL:${ZSTD_LIBRARY}>:${ZSTD_LIBRARY}>)
  # Some builds of elfutils have a `crc32` that computes what zlib's does.
  list(APPEND elfutils -Wl,--allow-multiple-definition)
endif()

# Makes the files below `folder` that match the patterns the list `atenfuzz::embedded::NAME`, in the
# header `embedded/NAME.hpp`.
function(embed name folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${ARGN})
  list(FILTER paths EXCLUDE REGEX "adapter_cache")
  foreach(path IN LISTS paths)
    file(READ ${folder}/${path} text)
    string(APPEND files "{\"${path}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${path})
  endforeach()
  configure_file(embedded.hpp.in embedded/${name}.hpp @ONLY)
endfunction()

# The adapter is compiled for each installation that the program meets.
embed(kAdapter execute/libtorch adapter*)
embed(kPython python *.py)
embed(kPage report/format/page *.html *.css *.js)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(FILTER sources EXCLUDE REGEX "^(cli|tests)/|/(adapter|small_objects).cpp$")
# Without either of these, only fuzzing is lost.
find_path(CAPSTONE_INCLUDE_DIR capstone/capstone.h)
find_library(CAPSTONE_LIBRARY capstone)
set(libfuzzer clang_rt.fuzzer_no_main)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=lib OUTPUT_VARIABLE runtimes
  OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB runtime_folders "${runtimes}/*" /usr/lib/llvm-*/lib/clang/*/lib/*)
find_library(LIBFUZZER_LIBRARY NAMES ${libfuzzer}-${CMAKE_SYSTEM_PROCESSOR} ${libfuzzer}
  NAMES_PER_DIR HINTS ${runtime_folders})
if(ATENFUZZ_FUZZING AND CAPSTONE_INCLUDE_DIR AND CAPSTONE_LIBRARY AND LIBFUZZER_LIBRARY)
  set(can_fuzz ON)
  set(ATENFUZZ_CAN_FUZZ ON PARENT_SCOPE)
  list(REMOVE_ITEM sources fuzz/absent.cpp)
else()
  message(NOTICE "atenfuzz: this build has no libFuzzer or no Capstone, and so no `fuzz`")
  list(FILTER sources EXCLUDE REGEX "^(execute/coverage|fuzz)/")
  list(APPEND sources fuzz/absent.cpp)
endif()

# The commands, with `main`. They take the longest to compile, and as an earlier library they are
# started before the rest. Nothing calls signals.cpp, so an archive would drop it.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/signals.cpp$")
add_library(atenfuzz_cli STATIC ${cli_sources})
target_link_libraries(atenfuzz_cli PRIVATE atenfuzz_harness CLI11::CLI11)
target_compile_definitions(atenfuzz_cli PRIVATE ATENFUZZ_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to optimise. Not -O0: the linker keeps this copy of each shared inline function.
target_compile_options(atenfuzz_cli PRIVATE -O1)
set_target_properties(atenfuzz_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_library(atenfuzz_harness STATIC ${sources})
target_include_directories(atenfuzz_harness PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(atenfuzz_harness PRIVATE ATENFUZZ_COMPILER="${CMAKE_CXX_COMPILER}")
target_include_directories(atenfuzz_harness SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${DW_INCLUDE_DIR})
# A program for the tests' emulated GPU has a reference of its own.
set(reference "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:EMULATED>>>:atenfuzz_reference>")
target_link_libraries(atenfuzz_harness
  PUBLIC ${reference} fmt::fmt-header-only nlohmann_json::nlohmann_json
  PRIVATE ${elfutils} ${CMAKE_DL_LIBS})
if(can_fuzz)
  target_include_directories(atenfuzz_harness SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIR})
  target_link_libraries(atenfuzz_harness PRIVATE ${CAPSTONE_LIBRARY} ${LIBFUZZER_LIBRARY})
endif()
# Headers are most of the cost of a file, so each folder is compiled as one unit.
set_target_properties(atenfuzz_harness PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_precompile_headers(atenfuzz_harness PRIVATE <algorithm> <chrono> <filesystem> <functional>
  <map> <ranges> <set> <variant> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

# What a program needs in order to load a LibTorch. A shared libstdc++ of ours would be loaded first,
# and win over the newer one that a release needs. An instrumented library calls libFuzzer's hooks.
add_library(atenfuzz_host INTERFACE)
target_link_libraries(atenfuzz_host INTERFACE atenfuzz_harness -Wl,--no-as-needed m)
target_link_options(atenfuzz_host INTERFACE -static-libstdc++ -static-libgcc
  LINKER:--enable-new-dtags "LINKER:--export-dynamic-symbol=__sanitizer_cov_*"
  "LINKER:--export-dynamic-symbol=__sanitizer_weak_hook_*"
  LINKER:--export-dynamic-symbol=__sancov_lowest_stack)

# A sanitizer must see each object, and so has an `operator new` of its own.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=[^ ]*address")
  add_library(atenfuzz_small_objects OBJECT execute/sandbox/small_objects.cpp)
  target_link_libraries(atenfuzz_host INTERFACE $<TARGET_OBJECTS:atenfuzz_small_objects>)
  add_dependencies(atenfuzz_host atenfuzz_small_objects)
endif()

add_executable(atenfuzz cli/signals.cpp)
target_link_libraries(atenfuzz PRIVATE atenfuzz_cli atenfuzz_host)

# A libFuzzer program for our own decoders and mutator. tests/sanitized gives it the sanitizers.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(fuzz_ourselves EXCLUDE_FROM_ALL tests/sanitized/fuzz_ourselves.cpp)
  target_link_libraries(fuzz_ourselves PRIVATE atenfuzz_harness)
  target_compile_options(fuzz_ourselves PRIVATE -O1 -fsanitize=fuzzer)
  target_link_options(fuzz_ourselves PRIVATE -fsanitize=fuzzer)
endif()

if(ATENFUZZ_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
  add_executable(harness_tests ${test_sources})
  target_link_libraries(harness_tests PRIVATE atenfuzz_harness Catch2::Catch2WithMain)
  target_compile_options(harness_tests PRIVATE -O0)
  set_target_properties(harness_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(can_fuzz)
    add_library(branches MODULE tests/fuzz/branches.cpp)
    target_compile_options(branches PRIVATE -O0)
    add_dependencies(harness_tests branches)
    target_compile_definitions(harness_tests PRIVATE ATENFUZZ_BRANCHES="$<TARGET_FILE:branches>")
    target_sources(harness_tests PRIVATE
      tests/fuzz/campaign_state_test.cpp tests/fuzz/coverage_test.cpp)
  endif()
  add_test(NAME harness_tests COMMAND harness_tests)
  add_emulated_program(atenfuzz atenfuzz_cli atenfuzz_host)
  add_emulated_program(harness_tests atenfuzz_harness Catch2::Catch2WithMain)
endif()
