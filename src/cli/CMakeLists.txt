file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main.c$")
add_library(cvsconf_commands OBJECT ${sources})
target_link_libraries(cvsconf_commands PUBLIC cvsconf_static)

# Linked statically: loading one more shared library would cost more than checking a config does.
add_executable(cvsconf_cli main.c)
target_link_libraries(cvsconf_cli PRIVATE cvsconf_commands)
set_target_properties(cvsconf_cli PROPERTIES OUTPUT_NAME cvsconf RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

file(GLOB sources CONFIGURE_DEPENDS generate/*.c)
add_executable(cvsconf-generate ${sources})
target_link_libraries(cvsconf-generate PRIVATE cvsconf_commands)
target_compile_definitions(cvsconf-generate PRIVATE "MANUAL_DATE=\"${MANUAL_DATE}\"")
