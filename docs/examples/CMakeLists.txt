# Each of these, and host_tbb.cpp, is built, and must print exactly its NAME.expected.
file(GLOB examples CONFIGURE_DEPENDS *.c topics/*.c tutorial/*.c)

# oneTBB's library is not instrumented, and the C++ compiler may not match the C one's runtime.
if(NOT WEFT_SANITIZE AND NOT WEFT_COVERAGE)
    include(CheckLanguage)
    check_language(CXX)
    if(CMAKE_CXX_COMPILER)
        enable_language(CXX)
        find_package(TBB 2021.5 QUIET CONFIG)
    endif()
    if(TBB_FOUND)
        list(APPEND examples "${CMAKE_CURRENT_SOURCE_DIR}/host_tbb.cpp")
    elseif("$ENV{WEFT_ALL_SUITES}")
        message(FATAL_ERROR "WEFT_ALL_SUITES is set, and host_tbb.cpp needs oneTBB and C++.")
    else()
        message(STATUS "Without oneTBB and a C++ compiler, host_tbb.cpp is left out")
    endif()
endif()

add_custom_target(examples)
foreach(source IN LISTS examples)
    cmake_path(REMOVE_EXTENSION source LAST_ONLY OUTPUT_VARIABLE stem)
    cmake_path(RELATIVE_PATH stem OUTPUT_VARIABLE name)
    string(REPLACE / _ name "${name}") # topics/json.c is the target topics_json.
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE weft::weft)
    file(STRINGS "${source}" uses_json REGEX "^#include <weft/json.h>")
    if(uses_json)
        target_link_libraries(${name} PRIVATE weft::json)
    endif()
    add_dependencies(examples ${name})
    # Examples leave many statuses unchecked, so Weft's messages on stderr count as output.
    add_test(NAME examples/${name} COMMAND bash -o pipefail -c [["$0" 2>&1 | diff -u "$1" -]]
        "$<TARGET_FILE:${name}>" "${stem}.expected")
    set_tests_properties(examples/${name} PROPERTIES LABELS program TIMEOUT 300)
endforeach()
target_link_libraries(topics_loops PRIVATE Threads::Threads)
if(TARGET host_tbb)
    target_compile_features(host_tbb PRIVATE cxx_std_17)
    target_link_libraries(host_tbb PRIVATE TBB::tbb)
endif()
add_subdirectory(game)

# No build of the library changes the pages, so the instrumented ones leave this out.
if(NOT WEFT_SANITIZE AND NOT WEFT_COVERAGE)
    add_test(NAME examples/manual WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMAND bash -ec [[
        bash tests/check_excerpts.sh README.md docs/*.md
        bash tests/check_references.sh README.md docs/*.md]])
    set_tests_properties(examples/manual PROPERTIES LABELS program TIMEOUT 300)
endif()
