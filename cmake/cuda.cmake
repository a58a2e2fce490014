# Sets WARPSTEP_HAS_CUDA, and enables the language, when a recent enough nvcc is found.
set(WARPSTEP_HAS_CUDA OFF)
if(NOT WARPSTEP_CUDA)
  return()
endif()

find_package(CUDAToolkit 12.4 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "Warpstep: no nvcc 12.4 or later, so this build runs on the CPU only")
  return()
endif()

if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE cards ERROR_QUIET)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
  string(REPLACE "." "" cards "${cards}")
  set(architectures "")
  foreach(card IN LISTS cards)
    if(card GREATER_EQUAL 75 AND known MATCHES "sm_${card}\n")
      list(APPEND architectures ${card})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES architectures)
  if(architectures)
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures")
  else()
    # No kernel asks for more than sm_75, so one PTX serves as the fallback and as the source of the
    # machine code. CMake's own list would compile the source twice.
    set(CMAKE_CUDA_ARCHITECTURES OFF)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=compute_75,code=sm_90>"
                        "$<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=compute_75,code=compute_75>")
  endif()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake learnt this only in 3.25.2.
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(WARPSTEP_HAS_CUDA ON)
string(REPLACE OFF "sm_90, with PTX for sm_75 and later" described "${CMAKE_CUDA_ARCHITECTURES}")
message(STATUS "Warpstep: CUDA ${CUDAToolkit_VERSION} for ${described}")
