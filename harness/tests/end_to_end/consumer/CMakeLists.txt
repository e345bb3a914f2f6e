# A project of someone else's, which uses the installed reference.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(atenfuzz REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE atenfuzz::reference)
