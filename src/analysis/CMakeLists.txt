warpstep_layer(analysis pair_counts.cpp radial_distribution.cpp stress_correlator.cpp
  geometry.cpp)
target_link_libraries(warpstep_analysis PUBLIC warpstep::core PRIVATE OpenMP::OpenMP_CXX)
