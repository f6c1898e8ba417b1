# find_package(weft) gives weft::static, weft::shared and weft::weft. The last is the shared
# library if the calling project sets BUILD_SHARED_LIBS, and otherwise the static one.

include("${CMAKE_CURRENT_LIST_DIR}/weft-dependencies.cmake")
if(WEFT_MISSING)
    set(weft_NOT_FOUND_MESSAGE "${WEFT_MISSING}")
    set(weft_FOUND FALSE)
    return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake")
if(NOT TARGET weft::weft)
    add_library(weft::weft INTERFACE IMPORTED)
    if(BUILD_SHARED_LIBS)
        target_link_libraries(weft::weft INTERFACE weft::shared)
    else()
        target_link_libraries(weft::weft INTERFACE weft::static)
    endif()
endif()
