warpstep_layer(md
  conversion.cpp diagnosis.cpp fingerprint.cpp frame.cpp pair_table.cpp potentials.cpp
  simulation.cpp skin.cpp state.cpp workload.cpp)
target_link_libraries(warpstep_md
  PUBLIC warpstep::core warpstep::tune
  PRIVATE warpstep::gpu hwy::hwy OpenMP::OpenMP_CXX)

add_subdirectory(cpu)
add_subdirectory(cuda)

# Tuning results are kept for one build, so the engines' sources and compilers get a fingerprint.
file(GLOB_RECURSE engine_sources *.cpp *.hpp *.cu *.cuh *.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${engine_sources})
set(identity "${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_BUILD_TYPE} ${hwy_VERSION}"
             "${CMAKE_CUDA_COMPILER_VERSION} ${CMAKE_CUDA_ARCHITECTURES}")
foreach(source IN LISTS engine_sources)
  file(MD5 ${source} hash)
  list(APPEND identity ${hash})
endforeach()
string(MD5 fingerprint "${identity}")
set_source_files_properties(fingerprint.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPSTEP_FINGERPRINT="${fingerprint}")
