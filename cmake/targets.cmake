# The flags that every Warpstep target shares. Contraction is off because a multiply-add fused in
# one variant of a kernel and not in another would make the result depend on the plan.
function(warpstep_configure target)
  set(cxx -Wall -Wextra -Wshadow -Wno-psabi -ffp-contract=off -fno-math-errno)
  set(cuda --fmad=false --expt-relaxed-constexpr -Xcompiler=-Wall,-Wextra,-ffp-contract=off)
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
  target_compile_options(${target} PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)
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
