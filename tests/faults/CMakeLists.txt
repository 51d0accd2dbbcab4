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

set(readers
    plan-megatron plan-maxtext plan-torchtitan faulty-megatron faulty-maxtext faulty-torchtitan load-memory
    layouts-megatron layouts-maxtext gate gate-site gate-runs gate-pipeline gate-patterns gate-smoke judge diagnose
    gate-threads diagnose-threads diagnose-nodes
    diagnose-pipeline diagnose-pair calibrate calibrate-runs calibrate-diff edit-diff list explain schema mesh
    plan-rccl faulty-bring-up)
set(writers
    calibrate-output calibrate-in-place
    fix copy copy-fitted copy-force copy-several copy-site migrate migrate-force edit edit-shared
    edit-attributes edit-values copy-bring-up edit-bring-up)
# copy-all writes as copy-site does, and so many files that a mishap at each call would take minutes.
add_fault_tests(allocations JOBS ${writers} ${readers} copy-all
                WRAP malloc calloc realloc strdup free opendir newlocale pthread_create
                     pcre2_compile_8 pcre2_match_data_create_8 pcre2_match_context_create_8 pcre2_match_8)
set(printers ${writers} ${readers} copy-all)
list(REMOVE_ITEM printers calibrate-output faulty-torchtitan) # they give only notices
add_fault_tests(sinks JOBS ${printers})
add_fault_tests(writes JOBS ${writers}
                WRAP open write fsync close link rename mkdir fchmod fcntl pthread_create
                     listxattr getxattr fgetxattr fsetxattr fremovexattr)
set_tests_properties(faults/writes/copy-site PROPERTIES COST 2) # the longest, so ctest starts it early
add_test(NAME faults/jobs COMMAND Python3::Interpreter -B -m unittest test_jobs
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(test_threads test_threads.c)
target_link_libraries(test_threads PRIVATE test_jobs Threads::Threads)
add_test(NAME faults/threads_and_locale COMMAND test_threads)

add_executable(test_locks test_locks.c)
target_link_libraries(test_locks PRIVATE test_support Threads::Threads)
target_link_options(test_locks PRIVATE "LINKER:--wrap=fcntl,--wrap=nanosleep,--wrap=rename")
add_test(NAME faults/locks COMMAND test_locks)

add_executable(test_host test_host.c)
target_link_libraries(test_host PRIVATE test_support)
target_link_options(test_host PRIVATE "LINKER:--wrap=malloc,--wrap=realloc,--wrap=strdup,--wrap=free")
add_test(NAME faults/host COMMAND test_host)

add_executable(test_attributes test_attributes.c)
target_link_libraries(test_attributes PRIVATE test_support)
target_link_options(test_attributes PRIVATE "LINKER:--wrap=listxattr,--wrap=fgetxattr,--wrap=fsetxattr")
add_test(NAME faults/attributes COMMAND test_attributes)

add_executable(scan_batch scan_batch.c)
target_link_libraries(scan_batch PRIVATE test_support)
add_test(NAME faults/scanner COMMAND Python3::Interpreter -B -m unittest test_scanner
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(faults/scanner PROPERTIES ENVIRONMENT "SCAN_BATCH=$<TARGET_FILE:scan_batch>")
