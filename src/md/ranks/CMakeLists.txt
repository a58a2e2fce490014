target_sources(warpstep_md PRIVATE
  cuts.cpp deal.cpp divided_engine.cpp host_machine.cpp member.cpp part.cpp route.cpp)
