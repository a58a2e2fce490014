# Installs the library from BUILD, builds EXAMPLE against it as a stranger would, and runs it.
function(step)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${WORK})
step(${CMAKE_COMMAND} --install ${BUILD} --component tune --prefix ${WORK}/prefix)
if(CUDA)
  set(cuda -DCMAKE_CUDA_COMPILER=${CUDA} -DCMAKE_CUDA_ARCHITECTURES=75)
endif()
step(${CMAKE_COMMAND} -S ${EXAMPLE} -B ${WORK}/build -G ${GENERATOR} -DCMAKE_BUILD_TYPE=Release
     -DCMAKE_PREFIX_PATH=${WORK}/prefix -Dfmt_DIR=${fmt_DIR} -DCMAKE_CXX_COMPILER=${CXX}
     "-DCMAKE_CXX_FLAGS=${FLAGS}" ${cuda})
step(${CMAKE_COMMAND} --build ${WORK}/build)

set(ENV{WARPSTEP_CACHE} ${WORK}/cache)
step(${WORK}/build/stencil_cpu)
file(GLOB remembered ${WORK}/cache/*.jsonl)
if(NOT remembered)
  message(FATAL_ERROR "The example left no findings in ${WORK}/cache")
endif()
if("$ENV{WARPSTEP_REQUIRE_GPU}" STREQUAL "1")
  step(${WORK}/build/stencil_gpu)
endif()
