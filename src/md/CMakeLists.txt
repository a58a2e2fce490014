warpstep_layer(md
  exclusions.cpp externals.cpp interactions.cpp links.cpp links_diagnosis.cpp
  conversion.cpp diagnosis.cpp frame.cpp pair_table.cpp potentials.cpp
  curve.cpp formula.cpp spline.cpp tail.cpp
  simulation.cpp census.cpp convoy.cpp skin.cpp state.cpp workload.cpp)
target_sources(warpstep_md PRIVATE
  observe.cpp reshape.cpp roles.cpp staging.cpp stowage.cpp swaps.cpp velocities.cpp wiring.cpp)
target_sources(warpstep_md PRIVATE editing.cpp particle_energies.cpp)
target_link_libraries(warpstep_md
  PUBLIC warpstep::core warpstep::parallel warpstep::tune
  PRIVATE muparser::muparser warpstep::cpu warpstep::gpu)

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(ranks)
