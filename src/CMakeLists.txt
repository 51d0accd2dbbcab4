set(embedded "${CMAKE_CURRENT_BINARY_DIR}/embedded.c")
file(GLOB_RECURSE templates CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/configs/*.json"
     "${PROJECT_SOURCE_DIR}/configs/manifest.ini")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}/configs" "-DOUTPUT=${embedded}" -P
          "${CMAKE_CURRENT_SOURCE_DIR}/suites/embed.cmake"
  DEPENDS ${templates} suites/embed.cmake
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
list(FILTER sources EXCLUDE REGEX "^(cli|install)/")
# Linux maps a program in pieces of 64 KiB. With the code that a load never runs kept together, 300 KiB less is mapped.
set(after_load ${sources})
list(FILTER after_load INCLUDE REGEX "^(commands|runs)/|/(splice|conversion)/|/(migrate|plan|export|save)\\.c$")
list(FILTER after_load EXCLUDE REGEX "/(call|context|validate|fix|findings_report|patterns)\\.c$")
list(REMOVE_ITEM sources ${after_load})
list(APPEND sources ${after_load})
add_library(cvsconf_objects OBJECT ${sources} "${embedded}")
set_target_properties(cvsconf_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(cvsconf_objects PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(cvsconf_objects PRIVATE "CVSCONF_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(cvsconf_objects PUBLIC PkgConfig::CJSON PkgConfig::PCRE2 -pthread)
if(CVSCONF_TESTS)
  target_compile_definitions(cvsconf_objects PRIVATE CVSCONF_CHECKED_ARENA)
endif()

add_library(cvsconf SHARED $<TARGET_OBJECTS:cvsconf_objects>)
set_target_properties(cvsconf PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

include(install/join_objects.cmake)
set(joined "${CMAKE_CURRENT_BINARY_DIR}/cvsconf.o")
join_objects(cvsconf_objects "${joined}")
add_library(cvsconf_static STATIC "${joined}")
set_target_properties(cvsconf_static PROPERTIES OUTPUT_NAME cvsconf LINKER_LANGUAGE C)

foreach(library cvsconf cvsconf_static)
  target_include_directories(${library} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_link_libraries(${library} PRIVATE "$<BUILD_INTERFACE:${CJSON_LINK_LIBRARIES}>" $<INSTALL_INTERFACE:cjson> -pthread)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                                              ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endforeach()

# The program takes PCRE2's archive where the system has one: loading the shared library would slow every start.
find_library(PCRE2_FOR_PROGRAM NAMES libpcre2-8.a pcre2-8 HINTS ${PCRE2_LIBRARY_DIRS} ${PCRE2_LIBDIR})
target_link_libraries(cvsconf PRIVATE ${PCRE2_LINK_LIBRARIES})
target_link_libraries(cvsconf_static PRIVATE "$<BUILD_INTERFACE:${PCRE2_FOR_PROGRAM}>" $<INSTALL_INTERFACE:pcre2-8>)

add_subdirectory(cli)
add_subdirectory(install)
