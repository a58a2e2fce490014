warpstep_test(md
  SOURCES convoy_test.cpp cpu_test.cpp dynamics_test.cpp forces_test.cpp on_device.cpp reference.cpp
          lists_test.cpp methods_test.cpp molecules_test.cpp potentials_test.cpp protocols_test.cpp
          ranks_test.cpp same_bits_test.cpp scenarios.cpp systems.cpp
  LIBRARIES warpstep::md warpstep::cpu warpstep::gpu warpstep::io GTest::gmock)
