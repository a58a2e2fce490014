target_sources(warpstep_md PRIVATE propose.cpp)
if(WARPSTEP_HAS_CUDA)
  target_sources(warpstep_md PRIVATE
    cell_layout.cpp gpu_engine.cpp kernels_double.cu kernels_mixed.cu)
else()
  target_sources(warpstep_md PRIVATE no_cuda.cpp)
endif()
