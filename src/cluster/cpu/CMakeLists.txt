target_sources(warpstep_cluster PRIVATE cpu_engine.cpp cpu_force_sum.cpp kernels.cpp propose.cpp)
