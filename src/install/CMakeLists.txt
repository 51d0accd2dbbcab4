include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(CVSCONF_ZSH_COMPLETIONS "${CMAKE_INSTALL_DATADIR}/zsh/site-functions" CACHE STRING "Where zsh's completion goes")

# A cJSON outside the system's folders is still found once cvsconf is installed.
set_target_properties(cvsconf cvsconf_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(cvsconf_static PROPERTIES EXPORT_NAME static)
install(TARGETS cvsconf_cli)
install(TARGETS cvsconf cvsconf_static EXPORT cvsconf INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/cvsconf" TYPE INCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" TYPE DOC)

set(built "${CMAKE_CURRENT_BINARY_DIR}")
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/cvsconf")
install(EXPORT cvsconf NAMESPACE cvsconf:: FILE cvsconfConfig.cmake DESTINATION "${package}")
write_basic_package_version_file(cvsconfConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${built}/cvsconfConfigVersion.cmake" DESTINATION "${package}")

# Every path is relative to the .pc file, so that the install can be moved.
file(RELATIVE_PATH pc_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_prefix "${pc_prefix}")
file(RELATIVE_PATH pc_libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cvsconf.pc.in cvsconf.pc @ONLY)
install(FILES "${built}/cvsconf.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The man pages and the completions are written by programs that must run on the build machine.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()

# generate(FILE DESTINATION PROGRAM ARGUMENT [DEPENDENCY...])
function(generate file destination program argument)
  add_custom_command(OUTPUT "${file}" COMMAND ${program} "${argument}" "${file}" DEPENDS ${program} ${ARGN} VERBATIM)
  target_sources(cvsconf_manuals PRIVATE "${built}/${file}")
  install(FILES "${built}/${file}" DESTINATION "${destination}")
endfunction()

configure_file(cvsconf.5.in prose.5 @ONLY)
add_executable(cvsconf-fields-page fields_page.c ../cli/roff.c)
target_link_libraries(cvsconf-fields-page PRIVATE cvsconf_objects)

add_custom_target(cvsconf_manuals ALL)
generate(cvsconf.1 "${CMAKE_INSTALL_MANDIR}/man1" cvsconf-generate man)
generate(cvsconf.5 "${CMAKE_INSTALL_MANDIR}/man5" cvsconf-fields-page prose.5 "${built}/prose.5")
generate(cvsconf.bash "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" cvsconf-generate bash)
generate(_cvsconf "${CVSCONF_ZSH_COMPLETIONS}" cvsconf-generate zsh)
generate(cvsconf.fish "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d" cvsconf-generate fish)
