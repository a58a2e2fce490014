target_sources(warpstep_cluster PRIVATE propose.cpp)
if(WARPSTEP_HAS_CUDA)
  target_sources(warpstep_cluster PRIVATE
    divided_engine.cpp gpu_engine.cpp gpu_force_sum.cpp kernels_double.cu kernels_mixed.cu)
else()
  target_sources(warpstep_cluster PRIVATE no_cuda.cpp)
endif()
