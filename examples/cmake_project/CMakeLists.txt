# A C++ program that calls a recurrence. With Systole installed:
#   cmake -S . -B build && cmake --build build && build/smooth
cmake_minimum_required(VERSION 3.18)
project(Smooth CXX)

find_package(Systole 0.1 REQUIRED)

add_executable(smooth main.cpp)
target_systole_source(smooth moving_average.sys DEFINES width=4)
