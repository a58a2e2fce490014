target_sources(warpstep_md PRIVATE
  box_tree.cpp
  cpu_engine.cpp
  domain.cpp
  kernels.cpp
  particles.cpp
  proposal.cpp
  spatial_order.cpp
  system.cpp
  team.cpp)
