warpstep_layer(cluster
  conversion.cpp force_sum.cpp frame.cpp gravity_at.cpp host_steps.cpp leg.cpp ranks.cpp
  record.cpp simulation.cpp state.cpp)
target_link_libraries(warpstep_cluster
  PUBLIC warpstep::core warpstep::parallel warpstep::tune
  PRIVATE warpstep::cpu warpstep::gpu)

foreach(part cpu cuda models science)
  add_subdirectory(${part})
endforeach()
