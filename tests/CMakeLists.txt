find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# warpstep_test(NAME SOURCES ... LIBRARIES ...) makes the program bin/test_NAME.
function(warpstep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${test_SOURCES})
  warpstep_configure(test_${name})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE WARPSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  warpstep_compile_quickly(test_${name})
  target_link_libraries(test_${name} PRIVATE ${test_LIBRARIES} GTest::gtest_main rapidcheck)
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

# warpstep_package_test(NAME EXAMPLE DEFINITIONS...): see support/use_package.cmake.
function(warpstep_package_test name example)
  add_test(NAME Package.${name}
    COMMAND ${CMAKE_COMMAND}
            -DBUILD=${PROJECT_BINARY_DIR} -DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/${example}
            -DWORK=${CMAKE_CURRENT_BINARY_DIR}/package -DGENERATOR=${CMAKE_GENERATOR}
            -DCXX=${CMAKE_CXX_COMPILER} "-DFLAGS=${CMAKE_CXX_FLAGS}" -DCUDA=${CMAKE_CUDA_COMPILER}
            -Dfmt_DIR=${fmt_DIR} ${ARGN} -P ${PROJECT_SOURCE_DIR}/tests/support/use_package.cmake)
endfunction()

foreach(layer core gpu parallel tune io md cluster ensemble grape6 run)
  add_subdirectory(${layer})
endforeach()
