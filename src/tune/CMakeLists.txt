warpstep_layer(tune
  cover.cpp device.cpp occupancy.cpp
  space.cpp lattice.cpp features.cpp gaussian_process.cpp search.cpp replay.cpp
  stint.cpp duel.cpp drift.cpp tuner.cpp driver.cpp sweep.cpp wisdom.cpp)
target_link_libraries(warpstep_tune PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(WARPSTEP_HAS_CUDA)
  target_sources(warpstep_tune PRIVATE cuda/query.cpp)
  target_link_libraries(warpstep_tune PUBLIC CUDA::cudart_static)
endif()
