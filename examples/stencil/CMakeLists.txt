cmake_minimum_required(VERSION 3.22)
project(stencil LANGUAGES CXX)

find_package(warpstep REQUIRED COMPONENTS tune)

add_executable(stencil_cpu stencil_cpu.cpp)
target_link_libraries(stencil_cpu PRIVATE warpstep::tune)

if(warpstep_HAS_CUDA)
  enable_language(CUDA)
  add_executable(stencil_gpu stencil_gpu.cu)
  target_link_libraries(stencil_gpu PRIVATE warpstep::tune)
  target_compile_options(stencil_gpu PRIVATE -std=c++20)  # CUDA_STANDARD 20 needs CMake 3.25.2.
endif()
