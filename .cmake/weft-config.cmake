# find_package(weft) gives weft::static, weft::shared and weft::weft. The last is the shared
# library if the calling project sets BUILD_SHARED_LIBS, and otherwise the static one.
#
# Where Weft was built with jansson and that is still there, it gives weft::json_static,
# weft::json_shared and weft::json in the same way. COMPONENTS json insists on them.

include("${CMAKE_CURRENT_LIST_DIR}/weft-dependencies.cmake")
if(WEFT_MISSING)
    set(weft_NOT_FOUND_MESSAGE "${WEFT_MISSING}")
    set(weft_FOUND FALSE)
    return()
endif()

function(weft_import_usual name prefix)
    if(TARGET weft::${name})
        return()
    endif()
    add_library(weft::${name} INTERFACE IMPORTED)
    if(BUILD_SHARED_LIBS)
        target_link_libraries(weft::${name} INTERFACE weft::${prefix}shared)
    else()
        target_link_libraries(weft::${name} INTERFACE weft::${prefix}static)
    endif()
endfunction()

# Where /lib is a link to /usr/lib, the prefix would otherwise be taken for /.
get_filename_component(weft_package_dir "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${weft_package_dir}/weft-targets.cmake")
weft_import_usual(weft "")

set(weft_json_FOUND FALSE)
include("${CMAKE_CURRENT_LIST_DIR}/weft-json-dependencies.cmake" OPTIONAL)
if(TARGET weft::json_dependencies)
    include("${weft_package_dir}/weft-json-targets.cmake")
    weft_import_usual(json json_)
    set(weft_json_FOUND TRUE)
endif()

foreach(weft_component IN LISTS weft_FIND_COMPONENTS)
    if(weft_FIND_REQUIRED_${weft_component} AND NOT weft_${weft_component}_FOUND)
        set(weft_NOT_FOUND_MESSAGE "Weft has no component ${weft_component} here. Its only one is \
json, which needs jansson (libjansson-dev), now and when Weft is built.")
        set(weft_FOUND FALSE)
    endif()
endforeach()
