warpstep_layer(ensemble
  archive.cpp coefficients.cpp job.cpp model.cpp scales.cpp scheduler.cpp simulation.cpp
  workload.cpp cpu/cpu_engine.cpp cpu/kernels.cpp cuda/propose.cpp cuda/no_cuda.cpp)
target_link_libraries(warpstep_ensemble
  PUBLIC warpstep::core warpstep::tune
  PRIVATE warpstep::cpu warpstep::gpu)

# The loops worth unrolling are unrolled by hand, and -O3 would double the time to compile.
set_source_files_properties(cpu/kernels.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
