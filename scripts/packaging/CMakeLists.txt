# What pip builds. With micromamba it needs no compiler or library of the system's.
cmake_minimum_required(VERSION 3.25)
project(atenfuzz_wheel LANGUAGES NONE)

find_program(MICROMAMBA NAMES $ENV{MAMBA_EXE} micromamba NO_CMAKE_SYSTEM_PATH)
set(ATENFUZZ_ADAPTERS "" CACHE PATH "A folder of compiled adapters to install")

# pip puts these in the environment's bin/ and share/.
set(CMAKE_INSTALL_BINDIR "${SKBUILD_SCRIPTS_DIR}")
set(CMAKE_INSTALL_DATADIR "${SKBUILD_DATA_DIR}/share")

if(MICROMAMBA)
  execute_process(COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/program" "${CMAKE_CURRENT_BINARY_DIR}/atenfuzz"
    COMMAND_ERROR_IS_FATAL ANY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/atenfuzz" DESTINATION "${CMAKE_INSTALL_BINDIR}"
    COMPONENT program)
  include(data.cmake)
else()
  enable_language(CXX)
  add_subdirectory(../.. source)
endif()

if(ATENFUZZ_ADAPTERS)
  install(DIRECTORY "${ATENFUZZ_ADAPTERS}/" DESTINATION "${CMAKE_INSTALL_DATADIR}/atenfuzz/adapters"
    COMPONENT program)
endif()
