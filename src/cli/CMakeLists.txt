add_library(cvsconf_commands OBJECT commands.c help.c output.c)
target_link_libraries(cvsconf_commands PUBLIC cvsconf_static)

# Linked statically: loading one more shared library would cost more than checking a config does.
add_executable(cvsconf_cli main.c)
target_link_libraries(cvsconf_cli PRIVATE cvsconf_commands)
set_target_properties(cvsconf_cli PROPERTIES OUTPUT_NAME cvsconf RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# Relocating the tables of fields and rules copies 45 pages, which adds a sixth to the time of checking a config.
if(NOT CMAKE_POSITION_INDEPENDENT_CODE AND NOT CVSCONF_SANITIZE)
  target_link_options(cvsconf_cli PRIVATE -no-pie)
endif()

add_executable(cvsconf-generate generate.c roff.c)
target_link_libraries(cvsconf-generate PRIVATE cvsconf_commands)
target_compile_definitions(cvsconf-generate PRIVATE "MANUAL_DATE=\"${MANUAL_DATE}\"")
