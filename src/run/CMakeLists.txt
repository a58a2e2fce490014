warpstep_layer(run
  background.cpp checkpoint_archive.cpp checkpoint_files.cpp checkpoint_settings.cpp checkpoints.cpp
  csv.cpp csv_table.cpp devices.cpp distribution.cpp examples.cpp field.cpp folder_contents.cpp
  folder_lock.cpp fingerprint.cpp host.cpp json.cpp key_homes.cpp memory_log.cpp
  keys.cpp kinds.cpp log.cpp measured_space.cpp node.cpp output_folder.cpp plans.cpp ranks.cpp
  roll_call.cpp run.cpp
  settings.cpp timeline.cpp tuning.cpp vars.cpp)
warpstep_compile_quickly(warpstep_run)
target_compile_features(warpstep_run PUBLIC cxx_std_20)
target_link_libraries(warpstep_run
  PUBLIC warpstep::md warpstep::cluster warpstep::cpu warpstep::gpu warpstep::io warpstep::tune
         warpstep::analysis warpstep::parallel
  PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus OpenMP::OpenMP_CXX)

foreach(kind md gravity cluster ensemble scan)
  add_subdirectory(${kind})
endforeach()
add_subdirectory(analyze)

# The examples are built in, so that `warpstep example` works wherever the program is copied.
set(examples "")
foreach(name melt kob-andersen glass-dynamics cooling swap-glass kremer-grest jamming viscosity
             disks slab isomorph isoconfigurational tempering
             core-collapse tidal-stream comets planets megno-map survival transits)
  set(file ${PROJECT_SOURCE_DIR}/examples/${name}.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND examples "Example{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT examples.inc CONTENT "@examples@" @ONLY)
target_include_directories(warpstep_run PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Tuning results are kept for one build, so the engines' sources and compilers get a fingerprint.
file(GLOB_RECURSE engine_sources ../cpu/* ../md/* ../cluster/* ../ensemble/*)
list(FILTER engine_sources INCLUDE REGEX "\\.([ch]pp|cuh?|inc)$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${engine_sources})
set(identity "${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_BUILD_TYPE} ${hwy_VERSION}"
             "${CMAKE_CUDA_COMPILER_VERSION} ${CMAKE_CUDA_ARCHITECTURES}")
foreach(source IN LISTS engine_sources)
  file(MD5 ${source} hash)
  list(APPEND identity ${hash})
endforeach()
string(MD5 fingerprint "${identity}")
set_source_files_properties(fingerprint.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPSTEP_FINGERPRINT="${fingerprint}")
