add_executable(released_interface 1.0.0/interface.c 1.1.0/interface.c)
target_compile_options(released_interface PRIVATE -Werror)
target_link_libraries(released_interface PRIVATE cvsconf)
add_test(NAME released/interface COMMAND released_interface)
