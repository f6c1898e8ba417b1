cmake_minimum_required(VERSION 3.22)
project(weft LANGUAGES C
        DESCRIPTION "An archetype ECS whose parallel frames equal the serial frame")

# The header is the one place that states the version. Given to project(), it would also become
# the version of a parent project that has none.
file(STRINGS include/weft/base.h weft_numbers REGEX "^#define WEFT_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM weft_numbers REPLACE "^#define [A-Z_]+ +([0-9]+).*" "\\1")
list(JOIN weft_numbers . PROJECT_VERSION)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/weft/base.h)
# Rises whenever a built program would no longer work. See "Compatibility" in docs/building.md.
set(weft_soversion 2)

option(WEFT_INSTALL "Make install rules" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_BUILD_BENCHMARKS "Build weft-bench" OFF)
option(WEFT_COVERAGE "Count the lines of the library that run" OFF)
set(WEFT_SANITIZE "" CACHE STRING "The value of -fsanitize=, as in address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_TESTING "Build the tests, which need Criterion" ON)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
    endif()
endif()

# These hold for this folder and those below it, and so never for a parent project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion $<$<BOOL:${WEFT_WERROR}>:-Werror>)
if(WEFT_SANITIZE)
    add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${WEFT_SANITIZE})
    add_compile_definitions(WF_ASSERTIONS)
endif()

include(.cmake/weft-dependencies.cmake)
if(WEFT_MISSING)
    message(FATAL_ERROR "${WEFT_MISSING}")
endif()

# The HTML report's page goes into the library as two arrays.
set(weft_page "${PROJECT_BINARY_DIR}/report_page.c")
file(GLOB weft_page_files CONFIGURE_DEPENDS scheduler/tools/report/report.html scheduler/tools/report/page.css
     scheduler/tools/report/*.js)
add_custom_command(OUTPUT "${weft_page}" DEPENDS ${weft_page_files} .cmake/embed-page.cmake
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${PROJECT_SOURCE_DIR}/scheduler/tools/report"
            "-DOUTPUT=${weft_page}" -P "${PROJECT_SOURCE_DIR}/.cmake/embed-page.cmake" VERBATIM)

if(WEFT_COVERAGE)
    add_link_options(--coverage)
endif()

# Makes weft::<prefix>static and weft::<prefix>shared from the remaining arguments, which are
# compiled once for both. weft::<name> is the one that BUILD_SHARED_LIBS chooses.
function(weft_add_libraries name prefix file_name dependencies)
    set(objects weft_${prefix}objects)
    add_library(${objects} OBJECT ${ARGN})
    set_target_properties(${objects} PROPERTIES
        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${objects} PRIVATE -fno-semantic-interposition)
    target_include_directories(${objects} PRIVATE include "${PROJECT_SOURCE_DIR}")
    target_link_libraries(${objects} PRIVATE ${dependencies})
    if(WEFT_COVERAGE)
        # Plain counters lose counts between threads, and gcov then derives negative ones.
        target_compile_options(${objects} PRIVATE --coverage -fprofile-update=atomic)
    endif()

    foreach(kind IN ITEMS static shared)
        set(target weft_${prefix}${kind})
        string(TOUPPER ${kind} library_type)
        add_library(${target} ${library_type} $<TARGET_OBJECTS:${objects}>)
        add_library(weft::${prefix}${kind} ALIAS ${target})
        set_target_properties(${target} PROPERTIES
            OUTPUT_NAME ${file_name} EXPORT_NAME ${prefix}${kind})
        # It does not pass on c_std_11, at which CMake fails in a parent that has only C++.
        target_include_directories(${target} INTERFACE
            "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
        target_link_libraries(${target} PRIVATE ${dependencies})
    endforeach()
    set_target_properties(weft_${prefix}shared PROPERTIES
        VERSION ${weft_soversion}.${PROJECT_VERSION} SOVERSION ${weft_soversion})

    if(BUILD_SHARED_LIBS)
        add_library(weft::${name} ALIAS weft_${prefix}shared)
    else()
        add_library(weft::${name} ALIAS weft_${prefix}static)
    endif()
endfunction()

file(GLOB_RECURSE weft_sources CONFIGURE_DEPENDS core/*.c scheduler/*.c)
file(GLOB weft_json_sources CONFIGURE_DEPENDS core/features/json/*.c)
list(REMOVE_ITEM weft_sources ${weft_json_sources})
weft_add_libraries(weft "" weft weft::dependencies ${weft_sources} "${weft_page}")

# The symbols that are for libweft-json alone carry the release, so the loader refuses a mixed pair.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    set(weft_map "${PROJECT_BINARY_DIR}/weft.map")
    file(CONFIGURE OUTPUT "${weft_map}"
         CONTENT "WEFT_PRIVATE_${PROJECT_VERSION} { global: weft_private_*; };\n")
    target_link_options(weft_shared PRIVATE "LINKER:--version-script=${weft_map}")
    set_property(TARGET weft_shared APPEND PROPERTY LINK_DEPENDS "${weft_map}")
endif()

include(.cmake/weft-json-dependencies.cmake)
if(TARGET weft::json_dependencies)
    weft_add_libraries(json json_ weft-json weft::json_dependencies ${weft_json_sources})
    target_link_libraries(weft_json_static PUBLIC weft_static)
    target_link_libraries(weft_json_shared PUBLIC weft_shared)
    # A program's run path does not serve the libraries that its libraries need.
    set_property(TARGET weft_json_shared APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
else()
    message(STATUS "Without jansson (libjansson-dev), weft::json is left out")
endif()

if(WEFT_INSTALL)
    include(.cmake/install.cmake)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(docs/examples)
    add_subdirectory(tests)
else()
    add_subdirectory(docs/examples/game EXCLUDE_FROM_ALL)
endif()
add_subdirectory(stress)
if(WEFT_BUILD_BENCHMARKS)
    add_subdirectory(benchmarks)
endif()
if(WEFT_INSTALL)
    include(.cmake/package.cmake)
endif()
