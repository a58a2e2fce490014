warpstep_test(cluster
  SOURCES force_test.cpp orbit_test.cpp ranks_test.cpp record_test.cpp
  LIBRARIES warpstep::cluster warpstep::cpu warpstep::gpu GTest::gmock)
