target_sources(warpstep_cluster PRIVATE propose.cpp no_cuda.cpp)
