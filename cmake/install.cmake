# `cmake --install build` installs every component. `--component tune` alone gives what
# find_package(warpstep COMPONENTS tune) needs, and `run` builds on it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpstep)

install(TARGETS warpstep_tune EXPORT warpstep-tune COMPONENT tune)
install(EXPORT warpstep-tune NAMESPACE warpstep:: DESTINATION ${package_folder} COMPONENT tune)
install(DIRECTORY include/warpstep/tune DESTINATION include/warpstep COMPONENT tune)
install(FILES include/warpstep/error.hpp DESTINATION include/warpstep COMPONENT tune)

foreach(layer core cpu gpu parallel io analysis md cluster ensemble run)
  install(TARGETS warpstep_${layer} EXPORT warpstep-run COMPONENT run)
endforeach()
install(EXPORT warpstep-run NAMESPACE warpstep:: DESTINATION ${package_folder} COMPONENT run)
install(FILES include/warpstep/run.hpp include/warpstep/version.hpp
        DESTINATION include/warpstep COMPONENT run)

warpstep_search_linked_folders(warpstep)
install(TARGETS warpstep COMPONENT program)

configure_package_config_file(cmake/warpstep-config.cmake.in warpstep-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(warpstep-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/warpstep-config.cmake
              ${PROJECT_BINARY_DIR}/warpstep-config-version.cmake
        DESTINATION ${package_folder} COMPONENT tune)

# `--component sapporo` gives the GRAPE-6 library, in the folders where AMUSE looks for it.
warpstep_search_linked_folders(sapporo)
install(TARGETS sapporo LIBRARY DESTINATION lib COMPONENT sapporo)
install(FILES src/grape6/g6lib.h DESTINATION include COMPONENT sapporo)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/sapporo_light.pc
        DESTINATION lib/pkgconfig COMPONENT sapporo)
