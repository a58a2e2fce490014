warpstep_test(ensemble
  SOURCES balance_test.cpp life_test.cpp orbit_test.cpp same_bits_test.cpp systems.cpp
  LIBRARIES warpstep::ensemble warpstep::cpu warpstep::gpu)
