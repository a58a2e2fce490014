warpstep_layer(tune
  cover.cpp device.cpp occupancy.cpp
  space.cpp lattice.cpp features.cpp gaussian_process.cpp search.cpp replay.cpp
  stint.cpp duel.cpp drift.cpp tuner.cpp driver.cpp sweep.cpp wisdom.cpp)
target_compile_features(warpstep_tune PUBLIC cxx_std_20)
target_link_libraries(warpstep_tune
  PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Lets sums vectorise; it needs no OpenMP runtime.
set_source_files_properties(gaussian_process.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)

if(WARPSTEP_HAS_CUDA)
  target_sources(warpstep_tune PRIVATE cuda/query.cpp cuda/stream_engine.cpp)
  target_link_libraries(warpstep_tune PUBLIC CUDA::cudart_static)
endif()
warpstep_compile_quickly(warpstep_tune)
