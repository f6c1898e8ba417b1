# Installs the libraries, the headers, the CMake package and the .pc files. No installed file
# holds the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/weft")

install(TARGETS weft_static weft_shared EXPORT weft-targets
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/weft TYPE INCLUDE PATTERN json.h EXCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT weft-targets NAMESPACE weft:: DESTINATION "${package_dir}")
# A program for one 1.x compiles with every later one.
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES .cmake/weft-config.cmake .cmake/weft-dependencies.cmake
              "${PROJECT_BINARY_DIR}/weft-config-version.cmake"
        DESTINATION "${package_dir}")

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
    BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" OUTPUT_VARIABLE pc_prefix)
cmake_path(APPEND pc_libdir "\${prefix}" "${CMAKE_INSTALL_LIBDIR}")
cmake_path(APPEND pc_includedir "\${prefix}" "${CMAKE_INSTALL_INCLUDEDIR}")
# Outside /usr the loader would not find libweft.so without ldconfig or LD_LIBRARY_PATH.
if(NOT CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND NOT CMAKE_SKIP_INSTALL_RPATH)
    set(pc_rpath "-Wl,-rpath,\${libdir} ")
endif()
configure_file(.cmake/weft.pc.in weft.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/weft.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(TARGET weft::json)
    install(TARGETS weft_json_static weft_json_shared EXPORT weft-json-targets)
    install(FILES include/weft/json.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/weft")
    install(EXPORT weft-json-targets NAMESPACE weft:: DESTINATION "${package_dir}")
    install(FILES .cmake/weft-json-dependencies.cmake DESTINATION "${package_dir}")
    configure_file(.cmake/weft-json.pc.in weft-json.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/weft-json.pc"
            DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endif()
