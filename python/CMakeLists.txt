# The target warpstep_python leaves an importable package in the build's folder python/.
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The package needs Python 3.10 or later, its headers and nanobind")
  endif()
  message(STATUS "Warpstep: no Python 3.10 or later with nanobind, so no Python package")
  return()
endif()

# The stable ABI takes effect from Python 3.12, for a wheel that asks for it.
nanobind_add_module(warpstep_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN warpstep
  bindings/analysis.cpp
  bindings/arrays.cpp
  bindings/cluster.cpp
  bindings/command.cpp
  bindings/ensemble.cpp
  bindings/files.cpp
  bindings/frames.cpp
  bindings/manners.cpp
  bindings/md.cpp
  bindings/module.cpp
  bindings/planner.cpp
  bindings/ranks.cpp
  bindings/tuner.cpp
  bindings/runs.cpp
  bindings/values.cpp
)
warpstep_configure(warpstep_python)
warpstep_compile_quickly(warpstep_python)
target_include_directories(warpstep_python PRIVATE .)
target_link_libraries(warpstep_python PRIVATE warpstep::cli OpenMP::OpenMP_CXX)
# Another package's copy of fmt, Highway or the CUDA runtime must not stand in for ours.
target_link_options(warpstep_python PRIVATE LINKER:--exclude-libs,ALL)

# The program hands `plot` over to this interpreter.
target_compile_definitions(warpstep PRIVATE WARPSTEP_PYTHON="${Python_EXECUTABLE}")

set(package ${PROJECT_BINARY_DIR}/python/warpstep)
set_target_properties(warpstep_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
warpstep_search_linked_folders(warpstep_python)

# Links, so that an edit to the Python files needs no build.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/warpstep
     warpstep/*.py warpstep/*.pyi warpstep/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/warpstep/${source} ${package}/${source} SYMBOLIC)
  install(FILES warpstep/${source} DESTINATION warpstep/${folder} COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
install(TARGETS warpstep_python LIBRARY DESTINATION warpstep COMPONENT python EXCLUDE_FROM_ALL)

# A folder with the licences of the libraries that a wheel holds.
if(SKBUILD AND WARPSTEP_NOTICES)
  install(DIRECTORY ${WARPSTEP_NOTICES}/ DESTINATION warpstep/licenses COMPONENT python EXCLUDE_FROM_ALL)
endif()
