warpstep_test(md
  SOURCES convoy_test.cpp cpu_test.cpp dynamics_test.cpp forces_test.cpp on_device.cpp reference.cpp
          lists_test.cpp methods_test.cpp molecules_test.cpp potentials_test.cpp protocols_test.cpp
          ranks_test.cpp same_bits_test.cpp scenarios.cpp systems.cpp
  LIBRARIES warpstep::md warpstep::cpu warpstep::gpu warpstep::io GTest::gmock)

# A benchmark, which stands on the tests' systems and ranks.
add_executable(one_rank EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/one_rank.cpp systems.cpp)
warpstep_configure(one_rank)
target_include_directories(one_rank PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(one_rank PRIVATE warpstep::md warpstep::cpu warpstep::gpu)
