warpstep_layer(tune cover.cpp device.cpp driver.cpp occupancy.cpp space.cpp)
target_link_libraries(warpstep_tune PRIVATE fmt::fmt)

if(WARPSTEP_HAS_CUDA)
  target_sources(warpstep_tune PRIVATE cuda/query.cpp)
  target_link_libraries(warpstep_tune PUBLIC CUDA::cudart_static)
endif()
