# Defines weft::json_dependencies, if jansson is there. The build and the installed package both
# read this file.

if(TARGET weft::json_dependencies)
    return()
endif()

find_path(WEFT_JANSSON_INCLUDE_DIR jansson.h)
find_library(WEFT_JANSSON_LIBRARY jansson)
mark_as_advanced(WEFT_JANSSON_INCLUDE_DIR WEFT_JANSSON_LIBRARY)
if(NOT WEFT_JANSSON_INCLUDE_DIR OR NOT WEFT_JANSSON_LIBRARY)
    return()
endif()

add_library(weft::json_dependencies INTERFACE IMPORTED)
target_include_directories(weft::json_dependencies INTERFACE "${WEFT_JANSSON_INCLUDE_DIR}")
target_link_libraries(weft::json_dependencies INTERFACE "${WEFT_JANSSON_LIBRARY}" m)
