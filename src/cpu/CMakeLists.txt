warpstep_layer(cpu targets.cpp team.cpp)
target_link_libraries(warpstep_cpu PUBLIC warpstep::core hwy::hwy OpenMP::OpenMP_CXX)
