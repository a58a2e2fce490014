warpstep_test(parallel SOURCES parallel_test.cpp LIBRARIES warpstep::parallel GTest::gmock)
