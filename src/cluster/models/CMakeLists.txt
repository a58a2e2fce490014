target_sources(warpstep_cluster PRIVATE king.cpp mass_function.cpp sphere.cpp)
