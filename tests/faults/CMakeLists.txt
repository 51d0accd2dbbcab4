find_package(Threads REQUIRED)

add_library(test_jobs STATIC jobs.c disk.c)
target_link_libraries(test_jobs PUBLIC test_support)

# The program test_KIND stands in for the functions WRAP, and makes one test of each of the JOBS in jobs.c.
function(add_fault_tests kind)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "WRAP;JOBS")
  add_executable(test_${kind} test_${kind}.c)
  target_link_libraries(test_${kind} PRIVATE test_jobs)
  list(TRANSFORM _WRAP PREPEND "LINKER:--wrap=")
  target_link_options(test_${kind} PRIVATE ${_WRAP})
  foreach(job ${_JOBS})
    add_test(NAME faults/${kind}/${job} COMMAND test_${kind} ${job})
  endforeach()
endfunction()

set(others plan-megatron plan-maxtext faulty-megatron faulty-maxtext gate gate-site diagnose calibrate calibrate-runs copy-fitted)
list(APPEND others gate-pipeline diagnose-pipeline)
set(writers calibrate-output fix copy copy-force copy-site)
list(APPEND others layouts-megatron layouts-maxtext plan-torchtitan faulty-torchtitan)
list(APPEND writers migrate migrate-force)
list(APPEND others edit-diff)
list(APPEND writers edit edit-shared)
add_fault_tests(allocations WRAP malloc calloc realloc strdup free opendir newlocale JOBS ${writers} ${others})
add_fault_tests(writes WRAP open write fsync close link rename mkdir fchmod JOBS ${writers})

add_executable(test_threads test_threads.c)
target_link_libraries(test_threads PRIVATE test_jobs Threads::Threads)
add_test(NAME faults/threads_and_locale COMMAND test_threads)

add_executable(test_host test_host.c)
target_link_libraries(test_host PRIVATE test_support)
target_link_options(test_host PRIVATE "LINKER:--wrap=malloc,--wrap=realloc,--wrap=strdup,--wrap=free")
add_test(NAME faults/host COMMAND test_host)

add_executable(scan_batch scan_batch.c)
target_link_libraries(scan_batch PRIVATE test_support)
add_test(NAME faults/scanner COMMAND Python3::Interpreter -B -m unittest test_scanner
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(faults/scanner PROPERTIES ENVIRONMENT "SCAN_BATCH=$<TARGET_FILE:scan_batch>")
