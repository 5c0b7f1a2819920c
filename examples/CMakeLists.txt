# Builds against an installed frustum: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(frustum_examples LANGUAGES CXX)

if(NOT TARGET frustum::frustum)
  find_package(frustum REQUIRED)
endif()

add_executable(segment_frame segment_frame.cpp)
target_link_libraries(segment_frame PRIVATE frustum::frustum)
