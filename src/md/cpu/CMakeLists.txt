target_sources(warpstep_md PRIVATE
  box_tree.cpp
  cpu_engine.cpp
  cpu_part.cpp
  domain.cpp
  force_kernels.cpp
  joint_moves.cpp
  kernels.cpp
  layer_kernels.cpp
  list_memory.cpp
  looks.cpp
  particles.cpp
  proposal.cpp
  ranges.cpp
  spatial_order.cpp
  stepper.cpp
  system.cpp
  update_kernels.cpp)

# Without this, a prefetch for writing compiles to one for reading. Every x86-64 with SSSE3 runs it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(force_kernels.cpp TARGET_DIRECTORY warpstep_md
                              PROPERTIES COMPILE_OPTIONS -mprfchw)
endif()

# This changes no value, and lets the compiler make vectors of the bonds' formulas, which branch.
set_source_files_properties(update_kernels.cpp TARGET_DIRECTORY warpstep_md
                            PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
