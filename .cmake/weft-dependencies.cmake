# Defines weft::dependencies, or says in WEFT_MISSING what is lacking. The build and the installed
# package both read this file.
#
# It does not ask pkg-config: ck.pc defines __x86_64__ for its users, and hwloc.pc names a libudev
# that its package does not bring.

set(WEFT_MISSING "")
if(TARGET weft::dependencies)
    return()
endif()

find_package(Threads QUIET)
find_path(WEFT_CK_INCLUDE_DIR ck_ec.h)
find_library(WEFT_CK_LIBRARY ck)
find_path(WEFT_HWLOC_INCLUDE_DIR hwloc.h)
find_library(WEFT_HWLOC_LIBRARY hwloc)
mark_as_advanced(WEFT_CK_INCLUDE_DIR WEFT_CK_LIBRARY WEFT_HWLOC_INCLUDE_DIR WEFT_HWLOC_LIBRARY)

if(NOT Threads_FOUND)
    string(APPEND WEFT_MISSING "Weft needs POSIX threads. ")
endif()
if(NOT WEFT_CK_INCLUDE_DIR OR NOT WEFT_CK_LIBRARY)
    string(APPEND WEFT_MISSING "Weft needs Concurrency Kit 0.7 or later (libck-dev). ")
endif()
if(NOT WEFT_HWLOC_INCLUDE_DIR OR NOT WEFT_HWLOC_LIBRARY)
    string(APPEND WEFT_MISSING "Weft needs hwloc 2 (libhwloc-dev). ")
endif()
if(WEFT_MISSING)
    return()
endif()

add_library(weft::dependencies INTERFACE IMPORTED)
target_include_directories(weft::dependencies INTERFACE
    "${WEFT_CK_INCLUDE_DIR}" "${WEFT_HWLOC_INCLUDE_DIR}")
target_link_libraries(weft::dependencies INTERFACE
    "${WEFT_CK_LIBRARY}" "${WEFT_HWLOC_LIBRARY}" Threads::Threads m)
