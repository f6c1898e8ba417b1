# What CPack needs to make a .deb and a tarball of all that is installed.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR "The Weft authors")
set(CPACK_PACKAGE_CONTACT "The Weft authors <weft@example.invalid>" CACHE STRING
    "The maintainer that the .deb names. The default address reaches nobody.")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "entity component system for C with repeatable parallel frames")
set(CPACK_PACKAGE_DESCRIPTION "\
Weft is an archetype ECS whose frames run on every core and give the same
result as on one. This package has the static and shared libraries, the
headers, files for CMake and pkg-config, and the tool weft-stress.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS
    "${CMAKE_CURRENT_LIST_DIR}/package-tree.cmake" "${CMAKE_CURRENT_LIST_DIR}/deb-tree.cmake")
set(CPACK_POST_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/deb-scripts.cmake")
set(CPACK_WEFT_ARCHITECTURE "${CMAKE_LIBRARY_ARCHITECTURE}")
set(CPACK_WEFT_STRIP "${CMAKE_STRIP}")
set(CPACK_WEFT_LIBDIR "${CMAKE_INSTALL_LIBDIR}")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "^${PROJECT_SOURCE_DIR}/build/" "^${PROJECT_BINARY_DIR}/")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Static links and find_package need these.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libck-dev (>= 0.7), libhwloc-dev (>= 2)")
# The package's name holds no soname, so what is packaged against it depends on this very release.
set(shlibs "libweft ${weft_soversion} weft (= ${PROJECT_VERSION})\n")
if(TARGET weft::json)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libjansson-dev")
    string(APPEND shlibs "libweft-json ${weft_soversion} weft (= ${PROJECT_VERSION})\n")
endif()
set(control "${PROJECT_BINARY_DIR}/deb")
file(CONFIGURE OUTPUT "${control}/shlibs" CONTENT "${shlibs}")
file(CONFIGURE OUTPUT "${control}/triggers" CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${control}/shlibs" "${control}/triggers")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
