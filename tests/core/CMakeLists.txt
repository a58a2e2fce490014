warpstep_test(core SOURCES core_test.cpp orbit_test.cpp LIBRARIES warpstep::core)
