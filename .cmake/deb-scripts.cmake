# CPack gives a .deb scripts that call ldconfig, and has no switch for that. The package's trigger
# does the same once for a whole transaction, so this takes them out again.
cmake_minimum_required(VERSION 3.22)

if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

set(tree "${CPACK_TEMPORARY_DIRECTORY}.unpacked")
execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND dpkg-deb --raw-extract "${CPACK_PACKAGE_FILES}" "${tree}")
file(REMOVE "${tree}/DEBIAN/postinst" "${tree}/DEBIAN/postrm")
file(CHMOD "${tree}" "${tree}/DEBIAN" PERMISSIONS ${CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_QUIET
    COMMAND dpkg-deb --root-owner-group -Zgzip -z6 --build "${tree}" "${CPACK_PACKAGE_FILES}")
file(REMOVE_RECURSE "${tree}")
