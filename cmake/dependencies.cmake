# Finds the libraries that Warpstep stands on, and says how to get those that are missing.
set(warpstep_libraries hwy muparser nlohmann_json CLI11 ZLIB)
if(WARPSTEP_PORTABLE)
  # Their compiled forms need a newer libstdc++ than old systems have, so they come as headers.
  find_path(WARPSTEP_FMT_HEADERS fmt/format.h REQUIRED)
  find_path(WARPSTEP_TOML_HEADERS toml++/toml.h REQUIRED)
  add_library(fmt::fmt INTERFACE IMPORTED)
  add_library(tomlplusplus::tomlplusplus INTERFACE IMPORTED)
  target_include_directories(fmt::fmt INTERFACE ${WARPSTEP_FMT_HEADERS})
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
  target_include_directories(tomlplusplus::tomlplusplus INTERFACE ${WARPSTEP_TOML_HEADERS})
  add_link_options(-static-libstdc++)
else()
  list(APPEND warpstep_libraries fmt tomlplusplus)
endif()

function(warpstep_list_missing result)
  set(missing "")
  foreach(library IN LISTS warpstep_libraries)
    find_package(${library} QUIET)
    if(NOT ${library}_FOUND)
      list(APPEND missing ${library})
    endif()
  endforeach()
  set(${result} "${missing}" PARENT_SCOPE)
endfunction()

warpstep_list_missing(missing)
if(missing AND SKBUILD AND NOT DEFINED ENV{WARPSTEP_PACKAGES})
  # pip cannot ask for a password, so this serves only root, as in a container.
  execute_process(COMMAND sh -c [[test "$(id -u)" = 0 && WARPSTEP_PACKAGES=apt "$0" build -- true]]
                          ${PROJECT_SOURCE_DIR}/scripts/with-packages.sh)
  warpstep_list_missing(missing)
endif()
if(missing)
  list(JOIN missing ", " missing)
  message(FATAL_ERROR "These libraries are missing: ${missing}. Install them with one of\n"
    "  apt-get install libcli11-dev libfmt-dev libhwy-dev libtomlplusplus-dev libmuparser-dev "
    "nlohmann-json3-dev zlib1g-dev\n"
    "  conda install -c conda-forge gxx=13 cli11 fmt libhwy tomlplusplus muparser nlohmann_json zlib")
endif()

foreach(library IN LISTS warpstep_libraries)
  find_package(${library} REQUIRED)
endforeach()
find_package(OpenMP REQUIRED COMPONENTS CXX)

# A wheel cannot know which MPI its user has.
set(WARPSTEP_HAS_MPI OFF)
if(WARPSTEP_MPI AND NOT WARPSTEP_PORTABLE)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    set(WARPSTEP_HAS_MPI ON)
    message(STATUS "Warpstep: MPI from ${MPI_CXX_COMPILER}")
  else()
    message(STATUS "Warpstep: no MPI, so a run of this build uses one process")
  endif()
endif()
