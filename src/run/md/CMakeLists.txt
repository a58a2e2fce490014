# The start.
target_sources(warpstep_run PRIVATE
  box_keys.cpp draws.cpp lattice.cpp melt.cpp replicate.cpp scatter.cpp start_file.cpp system.cpp
  type_keys.cpp)

# The interactions.
target_sources(warpstep_run PRIVATE pairs.cpp)

# The protocol, and what it writes.
target_sources(warpstep_run PRIVATE
  model.cpp outputs.cpp planning.cpp run.cpp setup.cpp stages.cpp)
