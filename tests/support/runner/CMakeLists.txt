# Every build compiles these, so that the strict builds and clang-tidy see them.
add_library(test_runner STATIC runner.c)
target_include_directories(test_runner PUBLIC .)
add_executable(runner_samples samples.c)
target_link_libraries(runner_samples PRIVATE test_runner weft::dependencies)

if(WEFT_SANITIZE MATCHES "thread")
    weft_add_test(support/runner program
        bash "${CMAKE_CURRENT_SOURCE_DIR}/check_runner.sh" "$<TARGET_FILE:runner_samples>")
endif()
