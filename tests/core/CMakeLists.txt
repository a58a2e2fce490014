warpstep_test(core SOURCES core_test.cpp LIBRARIES warpstep::core)
