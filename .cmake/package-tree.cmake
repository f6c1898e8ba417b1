# CPack runs this on the installed tree, before it packs that.
cmake_minimum_required(VERSION 3.22)

set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")

# CPack strips no archive, and debug information names the folders of the build.
file(GLOB archives "${prefix}/${CPACK_WEFT_LIBDIR}/*.a")
foreach(archive IN LISTS archives)
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
        "${CPACK_WEFT_STRIP}" --strip-debug --remove-section=.comment "${archive}")
endforeach()
