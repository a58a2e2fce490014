warpstep_test(run SOURCES model_test.cpp run_test.cpp start_test.cpp LIBRARIES warpstep::run)
