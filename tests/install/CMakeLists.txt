# A user's project: check_install.sh builds it against an installed Weft, or with WEFT_SOURCE_DIR
# against Weft as a subproject.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

if(WEFT_SOURCE_DIR)
    add_subdirectory("${WEFT_SOURCE_DIR}" weft)
    get_property(folders DIRECTORY "${WEFT_SOURCE_DIR}" PROPERTY SUBDIRECTORIES)
    if(folders)
        message(FATAL_ERROR "As a subproject Weft builds more than the library: ${folders}")
    endif()
else()
    find_package(weft 1.0 REQUIRED)
    # A second call, as from another dependency, must do no harm.
    find_package(weft REQUIRED COMPONENTS ${COMPONENTS})
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
# CMake would otherwise hide warnings from Weft's headers.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
foreach(kind IN ITEMS weft static shared)
    add_executable(with_${kind} ../../docs/examples/first_program.c)
    target_compile_options(with_${kind} PRIVATE -Wall -Wextra -Wpedantic -Werror)
    target_link_libraries(with_${kind} PRIVATE weft::${kind})
endforeach()

if(TARGET weft::json)
    foreach(kind IN ITEMS json json_static json_shared)
        add_executable(with_${kind} ../../docs/examples/timer_split.c)
        target_compile_options(with_${kind} PRIVATE -Wall -Wextra -Wpedantic -Werror)
        target_link_libraries(with_${kind} PRIVATE weft::${kind})
    endforeach()
endif()
