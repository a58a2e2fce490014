warpstep_layer(cli main.cpp console.cpp launch.cpp
  analyze.cpp
  bench_cluster.cpp bench_ensemble.cpp bench_melt.cpp bench_search.cpp devices.cpp example.cpp
  convert.cpp inspect.cpp plan.cpp plot.cpp run.cpp)
target_link_libraries(warpstep_cli PUBLIC warpstep::run PRIVATE CLI11::CLI11)
warpstep_compile_quickly(warpstep_cli)

add_executable(warpstep program.cpp)
warpstep_configure(warpstep)
target_link_libraries(warpstep PRIVATE warpstep::cli)
