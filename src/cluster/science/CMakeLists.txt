target_sources(warpstep_cluster PRIVATE
  binaries.cpp conservation.cpp hosts.cpp star_tree.cpp stars.cpp structure.cpp)
