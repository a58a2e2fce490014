# Builds caller.c as a user would, against the build folder and against an installation, and runs
# it with and without the cards. Then compares the library's symbols with the header's.
function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
  set(printed "${printed}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE ${WORK})
run(${CMAKE_COMMAND} --install ${BUILD} --component sapporo --prefix ${WORK})

foreach(prefix ${BUILD} ${WORK})
  set(ENV{PKG_CONFIG_PATH} ${prefix}/lib/pkgconfig)
  run(pkg-config --cflags --libs sapporo_light)
  separate_arguments(flags UNIX_COMMAND "${FLAGS} ${printed}")
  run(${CXX} -x c -std=c99 -pedantic -Wall -Wextra -Werror ${CMAKE_CURRENT_LIST_DIR}/caller.c
      ${flags} -Wl,-rpath,${prefix}/lib -o ${WORK}/caller)
  run(${WORK}/caller)
  run(${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES=-1 OMP_NUM_THREADS=2 ${WORK}/caller)
endforeach()

run(${NM} --dynamic --defined-only ${WORK}/lib/libsapporo.so)
string(REGEX MATCHALL "[^ \n]+\n" exported "${printed}")
list(TRANSFORM exported STRIP)
file(STRINGS ${WORK}/include/g6lib.h declared REGEX "^(int|void) ")
list(TRANSFORM declared REPLACE "^[a-z]+ ([^(]+).*" "\\1")
list(SORT exported)
list(SORT declared)
if(NOT exported STREQUAL declared)
  message(FATAL_ERROR "The library exports ${exported}, and the header declares ${declared}")
endif()
