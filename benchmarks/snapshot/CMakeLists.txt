add_executable(weft-bench-snapshot main.c)
target_link_libraries(weft-bench-snapshot PRIVATE bench_basics weft::weft)

if(BUILD_TESTING)
    add_test(NAME bench_snapshot_hashes COMMAND weft-bench-snapshot 20011 1)
    set_tests_properties(bench_snapshot_hashes PROPERTIES TIMEOUT 300)
endif()
