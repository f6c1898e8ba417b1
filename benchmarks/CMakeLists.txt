# The peers are optional. CMAKE_PREFIX_PATH says where they are installed.
find_package(flecs CONFIG QUIET)
find_package(EnTT CONFIG QUIET)
find_package(Threads REQUIRED)

add_library(bench_basics STATIC harness/basics.c)
target_include_directories(bench_basics PUBLIC .)

file(GLOB sources CONFIGURE_DEPENDS main.c harness/*.c report/*.c workloads/*.c contestants/*.c
     contestants/plain/*.c contestants/weft/*.c)
list(FILTER sources EXCLUDE REGEX "/basics\\.c$")
add_executable(weft-bench ${sources})
target_link_libraries(weft-bench PRIVATE bench_basics weft::weft Threads::Threads m)
target_compile_definitions(weft-bench PRIVATE
    "BENCH_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}, $<CONFIG>\"")
# Fusing in a loop's body but not in its tail would make the checksum depend on the chunks.
set_source_files_properties(workloads/kernels.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

if(flecs_FOUND)
    file(GLOB sources CONFIGURE_DEPENDS contestants/flecs/*.c)
    target_sources(weft-bench PRIVATE ${sources})
    target_compile_definitions(weft-bench PRIVATE BENCH_HAS_FLECS)
    target_link_libraries(weft-bench PRIVATE
        $<IF:$<TARGET_EXISTS:flecs::flecs_static>,flecs::flecs_static,flecs::flecs>)
endif()

if(EnTT_FOUND)
    enable_language(CXX)
    file(GLOB sources CONFIGURE_DEPENDS contestants/entt/*.cpp)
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

add_subdirectory(profiler)
add_subdirectory(snapshot)

if(BUILD_TESTING)
    # An odd size leaves every contestant a partial last block.
    add_test(NAME bench_checksums COMMAND weft-bench speed --entities 2503 --threads 1,2,3 --quick)
    set_tests_properties(bench_checksums PROPERTIES TIMEOUT 300)
endif()
