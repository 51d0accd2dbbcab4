# Links the objects of `target` into the one object `output`, in which internal names are local, so that they cannot
# clash with those of a user's program.
function(join_objects target output)
  # The compiler drives the link, since its flags choose the CPU (-m32) and say whether code is still to be made (-flto).
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}}")
  # These would link their run-time libraries in.
  list(FILTER flags EXCLUDE REGEX "^(-fsanitize|-fprofile|--?coverage)")
  if(CMAKE_INTERPROCEDURAL_OPTIMIZATION OR CMAKE_INTERPROCEDURAL_OPTIMIZATION_${type})
    list(APPEND flags ${CMAKE_C_COMPILE_OPTIONS_IPO})
  endif()

  if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 9)
    list(APPEND flags -flinker-output=nolto-rel) # objcopy cannot hide a name in bytecode
  elseif(CMAKE_C_COMPILER_ID MATCHES "Clang")
    if(CMAKE_C_COMPILER_TARGET)
      list(APPEND flags "--target=${CMAKE_C_COMPILER_TARGET}")
    endif()
    if(CMAKE_EXE_LINKER_FLAGS MATCHES "-fuse-ld=lld")
      list(APPEND flags -fuse-ld=lld)
    endif()
  endif()

  # The last link keeps one copy of each section group, such as x86's get_pc_thunk, and may drop the one made local.
  execute_process(COMMAND "${CMAKE_C_COMPILER}" ${flags} -Wl,--help OUTPUT_VARIABLE linker_help ERROR_QUIET)
  if(linker_help MATCHES "--force-group-allocation")
    list(APPEND flags -Wl,--force-group-allocation)
  endif()

  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_C_COMPILER}" ${flags} -fPIC -r -nostdlib -Wl,--build-id=none -o "${output}"
            $<TARGET_OBJECTS:${target}>
    COMMAND "${CMAKE_OBJCOPY}" --localize-hidden "${output}"
    DEPENDS ${target} $<TARGET_OBJECTS:${target}>
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
