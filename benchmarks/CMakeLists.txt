# The peers are optional. CMAKE_PREFIX_PATH says where they are installed.
find_package(flecs CONFIG QUIET)
find_package(EnTT CONFIG QUIET)
find_package(Threads REQUIRED)

add_library(bench_platform STATIC harness/platform.c)
target_include_directories(bench_platform PUBLIC .)
target_compile_definitions(bench_platform PRIVATE
    "BENCH_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}, $<CONFIG>\"")

file(GLOB sources CONFIGURE_DEPENDS main.c harness/*.c report/*.c workloads/*.c adapters/*.c
     adapters/plain/*.c adapters/weft/*.c)
list(FILTER sources EXCLUDE REGEX "/platform\\.c$")
add_executable(weft-bench ${sources})
target_link_libraries(weft-bench PRIVATE bench_platform weft::weft Threads::Threads m)
# Fusing in a loop's body but not in its tail would make the checksum depend on the chunks.
# Where the linker happens to put a short loop can change its time by a quarter.
set_source_files_properties(workloads/kernels.c PROPERTIES COMPILE_OPTIONS
                            "-ffp-contract=off;-falign-functions=64")

if(flecs_FOUND)
    file(GLOB sources CONFIGURE_DEPENDS adapters/flecs/*.c)
    target_sources(weft-bench PRIVATE ${sources})
    target_compile_definitions(weft-bench PRIVATE BENCH_HAS_FLECS)
    target_link_libraries(weft-bench PRIVATE
        $<IF:$<TARGET_EXISTS:flecs::flecs_static>,flecs::flecs_static,flecs::flecs>)
endif()

if(EnTT_FOUND)
    enable_language(CXX)
    file(GLOB sources CONFIGURE_DEPENDS adapters/entt/*.cpp)
    target_sources(weft-bench PRIVATE ${sources})
    target_compile_definitions(weft-bench PRIVATE BENCH_HAS_ENTT)
    target_link_libraries(weft-bench PRIVATE EnTT::EnTT)
    set_target_properties(weft-bench PROPERTIES CXX_STANDARD 20)
endif()

foreach(peer IN ITEMS flecs EnTT)
    if(${peer}_FOUND)
        message(STATUS "weft-bench: with ${peer}, from ${${peer}_DIR}")
    else()
        message(STATUS "weft-bench: without ${peer}, which is not installed")
    endif()
endforeach()

add_executable(weft-bench-profiler profiler.c)
target_link_libraries(weft-bench-profiler PRIVATE bench_platform weft_stress)
add_executable(weft-bench-snapshot snapshot.c)
target_link_libraries(weft-bench-snapshot PRIVATE bench_platform weft::weft)

if(BUILD_TESTING)
    # An odd size leaves every adapter a partial last block.
    add_test(NAME bench_checksums COMMAND weft-bench speed --entities 2503 --threads 1,2,3 --quick)
    # Only the abbreviated option is refused: those around the workload are accepted.
    add_test(NAME bench_options COMMAND weft-bench --rounds=1 get --quick --thread 2)
    set_tests_properties(bench_options PROPERTIES PASS_REGULAR_EXPRESSION "no option '--thread'")
    # --only keeps one form, at each of the sizes.
    add_test(NAME bench_selection
             COMMAND weft-bench spawn --only weft/bulk --entities 10,20 --steps 3 --rounds 1 --json)
    set_tests_properties(bench_selection PROPERTIES
        PASS_REGULAR_EXPRESSION "entities\": 10, \"steps_per_round\": 4.*entities\": 20.*weft/bulk.*worst_step_us"
        FAIL_REGULAR_EXPRESSION "/plain;/clear")
    add_test(NAME bench_profiler_hashes COMMAND weft-bench-profiler 3)
    add_test(NAME bench_snapshot_hashes COMMAND weft-bench-snapshot 20011 1)
    set_tests_properties(bench_checksums bench_profiler_hashes bench_snapshot_hashes
                         PROPERTIES TIMEOUT 300)
endif()
