# Checks that as a subproject Weft builds only its libraries, and changes nothing of its parent's.

# What a parent may well set, and Weft must not take for its own.
option(BUILD_TESTING "" ON)
enable_testing()

# Lists this folder's variables and properties as NAME=HASH. It leaves out the names that are Weft's
# own, and those that come of FetchContent, of finding threads and of enabling C.
function(describe_state _result)
    get_cmake_property(_names VARIABLES)
    list(FILTER _names EXCLUDE REGEX "^(_|ARG|WEFT_|weft_|FETCHCONTENT_|GIT_|CMAKE_CURRENT_)")
    list(FILTER _names EXCLUDE REGEX "^(CMAKE_HAVE_|THREADS_|CMAKE_MATCH_|CMAKE_PARENT_LIST_FILE)")
    # Recent CMakes warn when these are read.
    list(FILTER _names EXCLUDE REGEX "_DEPRECATED$")
    if(NOT LANGUAGE STREQUAL "C")
        list(FILTER _names EXCLUDE REGEX "^CMAKE_C_")
    endif()
    foreach(_name IN LISTS _names)
        string(MD5 _hash "${${_name}}")
        list(APPEND _state "${_name}=${_hash}")
    endforeach()
    foreach(_name IN ITEMS COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
        get_directory_property(_value ${_name})
        list(APPEND _state "${_name}=${_value}")
    endforeach()
    set(${_result} "${_state}" PARENT_SCOPE)
endfunction()

macro(remember_state)
    describe_state(_before)
endmacro()

function(check_subproject)
    describe_state(_after)
    set(changed ${_after})
    set(lost ${_before})
    list(REMOVE_ITEM changed ${_before})
    list(REMOVE_ITEM lost ${_after})
    if(changed OR lost)
        message(FATAL_ERROR "Weft has changed its parent's ${changed} ${lost}")
    endif()

    get_directory_property(folders DIRECTORY "${weft_SOURCE_DIR}" SUBDIRECTORIES)
    get_directory_property(tests DIRECTORY "${weft_SOURCE_DIR}" TESTS)
    get_directory_property(targets DIRECTORY "${weft_SOURCE_DIR}" BUILDSYSTEM_TARGETS)
    list(FILTER targets EXCLUDE REGEX "^weft_(json_)?(objects|static|shared)$")
    if(folders OR tests OR targets)
        message(FATAL_ERROR "Weft has more than its libraries: ${folders} ${tests} ${targets}")
    endif()

    foreach(target IN ITEMS weft::static weft::shared)
        foreach(property IN ITEMS COMPILE_OPTIONS COMPILE_DEFINITIONS LINK_OPTIONS)
            get_target_property(value ${target} INTERFACE_${property})
            if(value)
                message(FATAL_ERROR "${target} forces ${value} on its users")
            endif()
        endforeach()
    endforeach()
endfunction()
