# Each FOLDER/NAME_test.c is a Criterion suite: the target FOLDER_NAME_test and the test
# FOLDER/NAME. It links with support/ and with the other C files of its folder.

# Criterion cannot run under ThreadSanitizer, so there the same sources use support/runner.
add_subdirectory(support/runner)
if(WEFT_SANITIZE MATCHES "thread")
    set(framework test_runner)
    set(framework_shim "")
    set(framework_arguments "")
else()
    add_subdirectory(support/no_git)
    set(framework PkgConfig::criterion)
    set(framework_shim no_git)
    # CTest runs suites side by side, and many tests start threads of their own.
    set(framework_arguments --jobs=1)
endif()

# Makes a library of the C files in `folder` that are neither suites nor programs.
function(weft_add_helpers target folder)
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.c")
    list(FILTER sources EXCLUDE REGEX "(_test|/torture)\\.c$")
    if(sources)
        add_library(${target} STATIC ${sources})
        target_link_libraries(${target} PUBLIC ${ARGN})
    else()
        add_library(${target} INTERFACE)
        target_link_libraries(${target} INTERFACE ${ARGN})
    endif()
endfunction()

function(weft_add_suite source)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}_helpers" helpers)
    if(NOT TARGET ${helpers})
        # The world's own suites need no scene, which keeps `./run hashes` quick.
        set(scenes weft_stress)
        if(folder MATCHES "^core")
            set(scenes "")
        endif()
        weft_add_helpers(${helpers} "${folder}" support_helpers ${scenes})
    endif()

    string(REGEX REPLACE "_test\\.c$" "" name "${source}")
    string(MAKE_C_IDENTIFIER "${name}_test" target)
    add_executable(${target} "${source}")
    # A suite's time goes into compiling it, and into the library, which keeps the build's flags.
    target_compile_options(${target} PRIVATE -O0)
    if(WEFT_SANITIZE MATCHES "address" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
        # The same checks, as calls, which compile faster.
        target_compile_options(${target} PRIVATE --param=asan-instrumentation-with-call-threshold=0)
    endif()
    target_link_libraries(${target} PRIVATE ${framework_shim} ${helpers})
    target_link_options(${target} PRIVATE ${static_sanitizers})
    if(name MATCHES "^core/features/json/")
        target_link_libraries(${target} PRIVATE weft::json_static)
    endif()
    weft_add_test(${name} suite ${target} ${framework_arguments})
    # Criterion is content with a suite that holds no test.
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Tested: 0 ")
endfunction()

# Leaves `source` out of `suites` unless one of the programs is there. Its path goes in `variable`.
function(weft_suite_needs source variable)
    find_program(${variable} NAMES ${ARGN})
    if(${variable})
        return()
    elseif("$ENV{WEFT_ALL_SUITES}")
        message(FATAL_ERROR "WEFT_ALL_SUITES is set, and ${source} needs ${ARGV2}.")
    endif()
    message(STATUS "Without ${ARGV2}, ${source} is left out")
    list(REMOVE_ITEM suites ${source})
    set(suites ${suites} PARENT_SCOPE)
endfunction()

weft_add_helpers(support_helpers support test_base ${framework} PkgConfig::jansson)
file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.c)
weft_suite_needs(scheduler/tools/report/browser_test.c WEFT_CHROMIUM chromium chromium-browser)
weft_suite_needs(scheduler/tools/report/graphviz_test.c WEFT_DOT dot)
weft_suite_needs(scheduler/tools/report/locale_test.c WEFT_LOCALEDEF localedef)
weft_suite_needs(core/features/json/locale_test.c WEFT_LOCALEDEF localedef)
foreach(source IN LISTS suites)
    weft_add_suite("${source}")
endforeach()
set_tests_properties(stress/model/model PROPERTIES COST 30)
if(WEFT_SANITIZE MATCHES "thread") # A seed takes two seconds there: programs.cmake runs a sample.
    set_tests_properties(stress/model/model PROPERTIES DISABLED ON)
endif()
target_link_libraries(fuzz_helpers PUBLIC weft::json_static)
foreach(target IN ITEMS core_snapshot_file_version1_test core_snapshot_file_version2_test
                       core_features_json_version1_test fuzz_replay_test)
    target_compile_definitions(${target} PRIVATE WEFT_TESTS_PATH="${CMAKE_CURRENT_SOURCE_DIR}")
endforeach()
if(WEFT_SANITIZE MATCHES "fuzzer-no-link")
    foreach(target IN ITEMS fuzz_loader fuzz_json)
        add_executable(${target} fuzz/libfuzzer/entry.c)
        target_compile_definitions(${target} PRIVATE FUZZ_TARGET=${target})
        target_link_libraries(${target} PRIVATE fuzz_helpers)
        target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    endforeach()
endif()
if(WEFT_LOCALEDEF)
    # Few machines have a locale with a decimal comma, so this compiles the least that makes one.
    # localedef warns of each category that is missing.
    execute_process(ERROR_QUIET WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/support/comma" COMMAND
        "${WEFT_LOCALEDEF}" -c -f ./characters -i ./numbers "${CMAKE_CURRENT_BINARY_DIR}/comma")
endif()
set_property(SOURCE support/comma.c PROPERTY COMPILE_DEFINITIONS
    WEFT_LOCALE_PATH="${CMAKE_CURRENT_BINARY_DIR}")
if(WEFT_CHROMIUM)
    target_compile_definitions(scheduler_tools_report_browser_test PRIVATE
        WEFT_CHROMIUM_PATH="${WEFT_CHROMIUM}"
        WEFT_CHECKS_PATH="${CMAKE_CURRENT_SOURCE_DIR}/scheduler/tools/report/checks.js")
endif()
target_compile_definitions(stress_cli_commands_test PRIVATE WEFT_STRESS_PATH="$<TARGET_FILE:weft-stress>")
add_dependencies(stress_cli_commands_test weft-stress)
