warpstep_layer(analysis geometry.cpp table.cpp
  chain_size.cpp pair_counts.cpp profile.cpp radial_distribution.cpp structure_factor.cpp
  motion.cpp origins.cpp self_correlation.cpp
  statistics.cpp stress_correlator.cpp thermodynamics.cpp)
target_link_libraries(warpstep_analysis PUBLIC warpstep::core PRIVATE OpenMP::OpenMP_CXX)
