target_sources(warpstep_md PRIVATE propose.cpp propose_in_convoy.cpp)
if(WARPSTEP_HAS_CUDA)
  target_sources(warpstep_md PRIVATE
    list_store.cpp tiers.cpp gpu_engine.cpp kernels_double.cu kernels_mixed.cu
    convoy_double.cu convoy_mixed.cu part_double.cu part_mixed.cu)
  set_source_files_properties(part_double.cu part_mixed.cu TARGET_DIRECTORY warpstep_md
                              PROPERTIES COMPILE_OPTIONS --extended-lambda)
else()
  target_sources(warpstep_md PRIVATE no_cuda.cpp)
endif()
