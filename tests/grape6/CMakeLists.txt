warpstep_test(grape6 SOURCES caller.cpp grape6_test.cpp
              LIBRARIES sapporo warpstep::cpu warpstep::gpu)
# Its plain sums cover 67 million pairs.
set_source_files_properties(caller.cpp PROPERTIES COMPILE_OPTIONS -O3)

add_test(NAME Package.ACProgramFindsTheGrape6InterfaceAndNothingElse
  COMMAND ${CMAKE_COMMAND}
          -DBUILD=${PROJECT_BINARY_DIR} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/package
          -DCXX=${CMAKE_CXX_COMPILER} "-DFLAGS=${CMAKE_CXX_FLAGS}" -DNM=${CMAKE_NM}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/use_package.cmake)
