target_sources(warpstep_run PRIVATE
  array_start.cpp axis.cpp generator.cpp live_stage.cpp lot.cpp model.cpp outputs.cpp planning.cpp
  quantities.cpp result_arrays.cpp run.cpp session.cpp session_saving.cpp setup.cpp share.cpp
  shares.cpp stages.cpp state.cpp stops.cpp tables.cpp)
target_link_libraries(warpstep_run PUBLIC warpstep::ensemble)
