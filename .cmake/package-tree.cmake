# CPack runs this on the installed tree, before it packs that.
cmake_minimum_required(VERSION 3.22)

set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")

# CPack strips no archive, and debug information names the folders of the build.
file(GLOB archives "${prefix}/${CPACK_WEFT_LIBDIR}/*.a")
foreach(archive IN LISTS archives)
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
        "${CPACK_WEFT_STRIP}" --strip-debug --remove-section=.comment "${archive}")
endforeach()

if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

# This tree never moves, and the loader knows its place.
file(GLOB pc_files "${prefix}/${CPACK_WEFT_LIBDIR}/pkgconfig/*.pc")
foreach(pc_file IN LISTS pc_files)
    file(READ "${pc_file}" text)
    string(REGEX REPLACE "^prefix=[^\n]*" "prefix=${CPACK_PACKAGING_INSTALL_PREFIX}" text "${text}")
    string(REPLACE "-Wl,-rpath,\${libdir} " "" text "${text}")
    file(WRITE "${pc_file}" "${text}")
endforeach()

file(RENAME "${prefix}/share/doc/weft/LICENSE" "${prefix}/share/doc/weft/copyright")
