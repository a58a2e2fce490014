warpstep_test(run SOURCES cluster_test.cpp model_test.cpp run_test.cpp start_test.cpp
              LIBRARIES warpstep::run)
