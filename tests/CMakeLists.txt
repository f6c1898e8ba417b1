# Each FOLDER/NAME_test.c is a Criterion suite: the target FOLDER_NAME_test and the test
# FOLDER/NAME. It links with support/ and with the other C files of its folder.

find_package(PkgConfig REQUIRED)
pkg_check_modules(criterion IMPORTED_TARGET criterion)
pkg_check_modules(jansson IMPORTED_TARGET jansson)
if(NOT criterion_FOUND OR NOT jansson_FOUND OR NOT TARGET weft::json)
    message(FATAL_ERROR "The tests need Criterion and jansson: install libcriterion-dev and "
                        "libjansson-dev, or pass -DBUILD_TESTING=OFF.")
endif()

# Criterion's own limits can be lost in a parallel run, so CTest keeps one too. Without
# abort_on_error, a leak in a Criterion worker leaves the status 0.
function(weft_add_test name label)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300 ENVIRONMENT
        "ASAN_OPTIONS=abort_on_error=1:detect_leaks=1:allocator_may_return_null=1;\
UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1:print_stacktrace=1;\
TSAN_OPTIONS=halt_on_error=1")
endfunction()

include(linker.cmake)
add_subdirectory(support/no_git)

add_library(test_base INTERFACE)
target_include_directories(test_base INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(test_base INTERFACE weft::static weft::dependencies)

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
    target_link_libraries(${target} PRIVATE no_git ${helpers})
    target_link_options(${target} PRIVATE ${static_sanitizers})
    if(name MATCHES "^core/json/|/json_memory$")
        target_link_libraries(${target} PRIVATE weft::json_static)
    endif()
    # CTest runs suites side by side, and many tests start threads of their own.
    weft_add_test(${name} suite ${target} --jobs=1)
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

weft_add_helpers(support_helpers support test_base PkgConfig::criterion PkgConfig::jansson)
file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.c)
weft_suite_needs(scheduler/report/browser_test.c WEFT_CHROMIUM chromium chromium-browser)
weft_suite_needs(scheduler/report/graphviz_test.c WEFT_DOT dot)
weft_suite_needs(scheduler/report/locale_test.c WEFT_LOCALEDEF localedef)
weft_suite_needs(core/json/locale_test.c WEFT_LOCALEDEF localedef)
foreach(source IN LISTS suites)
    weft_add_suite("${source}")
endforeach()
target_link_libraries(fuzz_helpers PUBLIC weft::json_static)
foreach(target IN ITEMS core_file_version1_test fuzz_replay_test)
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
    target_compile_definitions(scheduler_report_browser_test PRIVATE
        WEFT_CHROMIUM_PATH="${WEFT_CHROMIUM}"
        WEFT_CHECKS_PATH="${CMAKE_CURRENT_SOURCE_DIR}/scheduler/report/checks.js")
endif()
target_compile_definitions(stress_tool_test PRIVATE WEFT_STRESS_PATH="$<TARGET_FILE:weft-stress>")
add_dependencies(stress_tool_test weft-stress)

# Criterion cannot run under ThreadSanitizer, so the label "program" marks what can.
add_executable(torture scheduler/pool/torture.c)
target_link_libraries(torture PRIVATE weft_stress test_base)
weft_add_test(scheduler/pool/torture program torture)
add_executable(frame_torture scheduler/torture.c)
target_link_libraries(frame_torture PRIVATE weft_stress test_base)
weft_add_test(scheduler/torture program frame_torture)
weft_add_test(programs/model program weft-stress model --programs 17)
weft_add_test(programs/model_further program weft-stress model --seed 18 --programs 17)
foreach(scene IN ITEMS life battle)
    set(run weft-stress ${scene} --entities 5000 --frames 100)
    weft_add_test(programs/${scene} program ${run} --threads 2)
    weft_add_test(programs/${scene}_shaken program ${run} --threads 8 --shake 1)
endforeach()
set(run weft-stress battle --entities 3000 --frames 20 --threads 3 --shake 1)
weft_add_test(programs/battle_profiled program ${run} --profile)
weft_add_test(programs/battle_verified program ${run} --verify)
set(run weft-stress rollback --shake 1)
weft_add_test(programs/rollback program ${run} --entities 2000 --frames 40)
# A world of this size is copied on the pool.
weft_add_test(programs/rollback_large program ${run} --entities 20000 --frames 4)
# A frame of this scene takes the square of its entities.
set(run weft-stress nbody --entities 400 --frames 20)
weft_add_test(programs/nbody program ${run} --threads 2)
weft_add_test(programs/nbody_shaken program ${run} --threads 8 --shake 1)
weft_add_test(programs/nbody_profiled program ${run} --threads 3 --shake 1 --profile)
set_tests_properties(programs/model programs/model_further scheduler/pool/torture PROPERTIES COST 30)
add_custom_target(test_programs)
add_dependencies(test_programs torture frame_torture weft-stress examples)

# The rest does not depend on how the library is instrumented, and its users would not link.
if(WEFT_SANITIZE OR WEFT_COVERAGE)
    return()
endif()

if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    weft_add_test(examples/vectorized compiler
        bash "${CMAKE_CURRENT_SOURCE_DIR}/check_vectorized.sh" "${CMAKE_C_COMPILER}"
        "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/docs/examples/first_program.c")
endif()

weft_add_test(headers compiler
    bash "${CMAKE_CURRENT_SOURCE_DIR}/check_headers.sh" "${PROJECT_SOURCE_DIR}" "${CMAKE_C_COMPILER}")

find_program(WEFT_SPIN spin)
weft_add_test(scheduler/pool/spin spin
    bash "${CMAKE_CURRENT_SOURCE_DIR}/scheduler/pool/check_model.sh"
    "${CMAKE_CURRENT_BINARY_DIR}/spin")
# CTest starts the costly tests first, so that none runs alone at the end.
set_tests_properties(scheduler/pool/spin PROPERTIES COST 60)
if(NOT WEFT_SPIN)
    set_tests_properties(scheduler/pool/spin PROPERTIES DISABLED ON)
endif()

if(WEFT_INSTALL)
    foreach(case IN ITEMS find_package subproject no_jansson pkg_config gxx clangxx tool symbols)
        weft_add_test(install/${case} install
            bash "${CMAKE_CURRENT_SOURCE_DIR}/install/check_install.sh"
            ${case} "${PROJECT_BINARY_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/install")
        set_tests_properties(install/${case} PROPERTIES SKIP_RETURN_CODE 77 COST 20)
    endforeach()
endif()
