# A user's project in one LANGUAGE, C or CXX. It finds an installed Weft, or fetches the one at
# WEFT_REPOSITORY, and links the sources PLAIN and JSON with each form of the libraries.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGE})

if(WEFT_REPOSITORY)
    include(subproject.cmake)
    remember_state()
    include(FetchContent)
    FetchContent_Declare(weft GIT_REPOSITORY "${WEFT_REPOSITORY}" GIT_TAG main)
    FetchContent_MakeAvailable(weft)
    check_subproject()
else()
    foreach(version IN LISTS REFUSED_VERSIONS)
        find_package(weft ${version} QUIET)
        if(weft_FOUND)
            message(FATAL_ERROR "Weft ${weft_VERSION} passed for ${version}")
        endif()
    endforeach()
    find_package(weft 1.0 REQUIRED)
    # A second call, as from another dependency, must do no harm.
    find_package(weft ${EXACT_VERSION} REQUIRED COMPONENTS ${COMPONENTS})
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_${LANGUAGE}_EXTENSIONS OFF)
# CMake would otherwise hide warnings from Weft's headers.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

function(link_with_each source usual)
    add_library(${usual}_user OBJECT ${source})
    target_link_libraries(${usual}_user PRIVATE weft::${usual})
    foreach(library IN ITEMS ${usual} ${ARGN})
        add_executable(with_${library} $<TARGET_OBJECTS:${usual}_user>)
        target_link_libraries(with_${library} PRIVATE weft::${library})
    endforeach()
endfunction()

link_with_each(${PLAIN} weft static shared)
if(TARGET weft::json)
    link_with_each(${JSON} json json_static json_shared)
endif()
