add_executable(weft-bench-profiler main.c)
target_link_libraries(weft-bench-profiler PRIVATE bench_basics weft_stress)

if(BUILD_TESTING)
    add_test(NAME bench_profiler_hashes COMMAND weft-bench-profiler 3)
    set_tests_properties(bench_profiler_hashes PROPERTIES TIMEOUT 300)
endif()
