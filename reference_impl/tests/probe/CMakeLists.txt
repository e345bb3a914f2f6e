# The reference as a filter of JSON lines, for the tests in ../against_numpy.

find_package(nlohmann_json REQUIRED)
add_executable(reference_probe probe.cpp ../support.cpp)
target_link_libraries(reference_probe PRIVATE atenfuzz_reference nlohmann_json::nlohmann_json)
target_compile_options(reference_probe PRIVATE -O0)
