warpstep_layer(cluster frame.cpp)
target_link_libraries(warpstep_cluster
  PUBLIC warpstep::core warpstep::tune
  PRIVATE warpstep::cpu warpstep::gpu)

foreach(part cpu cuda models science)
  add_subdirectory(${part})
endforeach()
