cmake_minimum_required(VERSION 3.18)
# -O3, CMake's default, makes more code, which takes longer to build and to start.
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags used by the C compiler during RELEASE builds")
project(cvsconf VERSION 1.2.0 LANGUAGES C
        DESCRIPTION "Checker for the configs of AMD's Cluster Validation Suite")
set(MANUAL_DATE 2027-01-02) # of this version, for the man pages

option(CVSCONF_TESTS "Build the tests; they need cmocka and Python 3" OFF)
option(CVSCONF_WERROR "Treat compiler warnings as errors" OFF)
set(CVSCONF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_DEFAULT_SOURCE)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  # Else a file over 2 GiB, one with a large inode number or one dated after 2038 cannot be opened or listed.
  add_compile_definitions(_FILE_OFFSET_BITS=64 _TIME_BITS=64)
endif()
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -fno-plt)
if(CVSCONF_WERROR)
  add_compile_options(-Werror)
endif()
if(CVSCONF_SANITIZE)
  add_compile_options(-fsanitize=${CVSCONF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CVSCONF_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.34)

add_subdirectory(src)
if(CVSCONF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
