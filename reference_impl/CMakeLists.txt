add_library(atenfuzz_reference STATIC core/dtype.cpp core/shape.cpp)
target_include_directories(atenfuzz_reference PUBLIC "${PROJECT_SOURCE_DIR}")
