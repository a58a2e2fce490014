# The flags that every Warpstep target shares. Contraction is off because a multiply-add fused in
# one variant of a kernel and not in another would make the result depend on the plan.
function(warpstep_configure target)
  set(cxx -Wall -Wextra -Wshadow -Wno-psabi -ffp-contract=off -fno-math-errno)
  set(cuda --fmad=false --expt-relaxed-constexpr -Xcompiler=-Wall,-Wextra,-ffp-contract=off)
  if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    list(APPEND cxx -Wno-subobject-linkage)  # It takes each included source for a header.
  endif()
  if(WARPSTEP_WERROR)
    list(APPEND cxx -Werror)
    list(APPEND cuda --Werror=all-warnings)
  endif()
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${cxx}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
  target_compile_definitions(${target} PRIVATE
    WARPSTEP_HAS_CUDA=$<BOOL:${WARPSTEP_HAS_CUDA}> WARPSTEP_VERSION="${PROJECT_VERSION}")
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endfunction()

# For code with no inner loop of its own, which compiles twice as fast at -O1.
function(warpstep_compile_quickly target)
  target_compile_options(${target} PRIVATE
    $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>
    "$<$<CONFIG:Sanitize>:-O0;-fsanitize-address-outline-instrumentation>")
endfunction()

# For what is installed. If its search path for libraries were to change then, CMake would leave room
# in the build with an empty entry, which means the working folder.
function(warpstep_search_linked_folders target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# warpstep_layer(NAME SOURCES...) makes the static library warpstep_NAME, alias warpstep::NAME.
function(warpstep_layer name)
  add_library(warpstep_${name} STATIC ${ARGN})
  add_library(warpstep::${name} ALIAS warpstep_${name})
  set_target_properties(warpstep_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(warpstep_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  warpstep_configure(warpstep_${name})
endfunction()

# Most of a small file's time goes into the standard headers, so under CMAKE_UNITY_BUILD the files of
# one folder are compiled together. Highway's kernels include themselves, and so stay alone.
function(warpstep_group_sources directory)
  get_property(targets DIRECTORY ${directory} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    list(FILTER sources EXCLUDE REGEX "kernels\\.cpp$")
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory})
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
  get_property(children DIRECTORY ${directory} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    warpstep_group_sources(${child})
  endforeach()
endfunction()
