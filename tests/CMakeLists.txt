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
    add_test(NAME ${name} COMMAND ${ARGN} COMMAND_EXPAND_LISTS)
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300 ENVIRONMENT
        "ASAN_OPTIONS=abort_on_error=1:detect_leaks=1:allocator_may_return_null=1;\
UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1:print_stacktrace=1;\
TSAN_OPTIONS=halt_on_error=1")
endfunction()

add_library(test_base INTERFACE)
target_include_directories(test_base INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(test_base INTERFACE weft::static weft::dependencies)

include(linker.cmake)
include(suites.cmake)
include(programs.cmake)
add_subdirectory(plugin)

# The rest does not depend on how the library is instrumented, and its users would not link.
if(WEFT_SANITIZE OR WEFT_COVERAGE)
    return()
endif()

if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    weft_add_test(examples/vectorized compiler
        bash "${CMAKE_CURRENT_SOURCE_DIR}/check_vectorized.sh" "${CMAKE_C_COMPILER}"
        "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/docs/examples/first_program.c")
endif()

weft_add_test(headers compiler bash "${CMAKE_CURRENT_SOURCE_DIR}/check_headers.sh"
    "${PROJECT_SOURCE_DIR}" "${CMAKE_C_COMPILER}")

weft_add_test(layers compiler bash "${CMAKE_CURRENT_SOURCE_DIR}/check_layers.sh"
    "${PROJECT_SOURCE_DIR}" $<TARGET_OBJECTS:weft_objects> $<TARGET_OBJECTS:weft_json_objects>)

weft_add_test(fields compiler bash "${CMAKE_CURRENT_SOURCE_DIR}/check_fields.sh"
    "${PROJECT_SOURCE_DIR}" "${CMAKE_C_COMPILER}")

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
    add_subdirectory(install)
endif()
