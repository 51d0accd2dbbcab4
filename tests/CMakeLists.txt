# Every list here is a glob: a new test is a new file.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${sources} $<TARGET_OBJECTS:cvsconf_objects>)
target_include_directories(test_support PUBLIC . $<TARGET_PROPERTY:cvsconf_objects,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(test_support PUBLIC "TESTS_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA PkgConfig::CJSON PkgConfig::PCRE2 m)

file(GLOB files CONFIGURE_DEPENDS unit/test_*.c)
foreach(file ${files})
  get_filename_component(name "${file}" NAME_WE)
  add_executable(${name} "${file}")
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME unit/${name} COMMAND ${name})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS runner/*.c)
add_executable(run_cases ${sources})
target_link_libraries(run_cases PRIVATE test_support)
file(GLOB files CONFIGURE_DEPENDS cases/*.cases)
foreach(file ${files})
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME cases/${name} COMMAND run_cases "${file}")
endforeach()
add_test(NAME cases/coverage COMMAND run_cases --coverage ${files})

add_executable(docs_example "${PROJECT_SOURCE_DIR}/docs/example.c")
target_link_libraries(docs_example PRIVATE cvsconf)

# The tests start the program thousands of times. Relocating the sanitizers' tables would take a third of each start.
if(CVSCONF_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  target_link_options(cvsconf_cli PRIVATE -no-pie -static-libasan -static-libubsan -static-libgcc)
endif()

set(environment "CVSCONF=$<TARGET_FILE:cvsconf_cli>" "CVSCONF_GENERATE=$<TARGET_FILE:cvsconf-generate>"
                "CVSCONF_EXAMPLE=$<TARGET_FILE:docs_example>" "CVSCONF_SANITIZE=${CVSCONF_SANITIZE}"
                PYTHONDONTWRITEBYTECODE=1)
file(GLOB files CONFIGURE_DEPENDS cli/test_*.py)
foreach(file ${files})
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME cli/${name} COMMAND Python3::Interpreter -m unittest ${name}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/cli")
  # With a cost, ctest starts these before the many short tests, which then fill the gaps.
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT "${environment}" COST 1)
endforeach()

file(GLOB files CONFIGURE_DEPENDS golden/*.golden)
foreach(file ${files})
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME golden/${name} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/golden/run.py" ${name})
  set_tests_properties(golden/${name} PROPERTIES ENVIRONMENT "${environment};CVSCONF_CASES=$<TARGET_FILE:run_cases>")
endforeach()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
