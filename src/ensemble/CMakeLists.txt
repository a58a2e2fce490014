warpstep_layer(ensemble
  archive.cpp archive_loans.cpp archive_notes.cpp balance.cpp coefficients.cpp course.cpp job.cpp
  model.cpp scheduler.cpp simulation.cpp state.cpp workload.cpp
  cpu/cpu_engine.cpp cpu/kernels.cpp cuda/propose.cpp)
target_link_libraries(warpstep_ensemble
  PUBLIC warpstep::core warpstep::parallel warpstep::tune
  PRIVATE warpstep::cpu warpstep::gpu)
if(WARPSTEP_HAS_CUDA)
  target_sources(warpstep_ensemble PRIVATE
    cuda/gpu_engine.cpp cuda/register_kernels.cu cuda/team_kernels.cu)
else()
  target_sources(warpstep_ensemble PRIVATE cuda/no_cuda.cpp)
endif()

# The loops here have few turns, so -O3 would unroll them to no purpose.
set_source_files_properties(cpu/kernels.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
