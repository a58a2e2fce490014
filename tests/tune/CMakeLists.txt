warpstep_test(tune
  SOURCES space_test.cpp launch_test.cpp search_test.cpp tuner_test.cpp wisdom_test.cpp
  LIBRARIES warpstep::tune)

if(WARPSTEP_HAS_CUDA)
  warpstep_test(tune_cuda SOURCES cuda_test.cpp kernels.cu LIBRARIES warpstep::tune)
endif()

add_test(NAME Package.TheStencilExampleBuildsAgainstTheInstalledLibrary
  COMMAND ${CMAKE_COMMAND}
          -DBUILD=${PROJECT_BINARY_DIR} -DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/stencil
          -DWORK=${CMAKE_CURRENT_BINARY_DIR}/package -DGENERATOR=${CMAKE_GENERATOR}
          -DCXX=${CMAKE_CXX_COMPILER} "-DFLAGS=${CMAKE_CXX_FLAGS}" -DCUDA=${CMAKE_CUDA_COMPILER}
          -Dfmt_DIR=${fmt_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/use_package.cmake)
