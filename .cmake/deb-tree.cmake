# CPack runs this on the installed tree, to give that the form which Debian expects.
cmake_minimum_required(VERSION 3.22)

if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")

function(replace_in files pattern replacement)
    file(GLOB paths "${prefix}/${files}")
    foreach(path IN LISTS paths)
        file(READ "${path}" text)
        string(REGEX REPLACE "${pattern}" "${replacement}" text "${text}")
        file(WRITE "${path}" "${text}")
    endforeach()
endfunction()

function(write_compressed name text)
    file(WRITE "${prefix}/${name}" "${text}")
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND gzip -9n "${prefix}/${name}")
endfunction()

# This tree never moves, and the loader knows its place.
function(fix_prefix)
    set(pc_files "${CPACK_WEFT_LIBDIR}/pkgconfig/*.pc")
    replace_in("${pc_files}" "^prefix=[^\n]*" "prefix=${CPACK_PACKAGING_INSTALL_PREFIX}")
    replace_in("${pc_files}" "-Wl,-rpath,[^ ]* " "")
endfunction()

# CMake chooses the architecture's folder only in a build for /usr. Its own package stays, since
# that finds the prefix by its depth.
function(move_libraries libdir)
    replace_in("lib/pkgconfig/*.pc" "/lib\n" "/${libdir}\n")
    replace_in("lib/cmake/weft/*.cmake" "/lib/libweft" "/${libdir}/libweft")
    file(GLOB names RELATIVE "${prefix}/lib" "${prefix}/lib/libweft*")
    file(MAKE_DIRECTORY "${prefix}/${libdir}")
    foreach(name IN LISTS names ITEMS pkgconfig)
        file(RENAME "${prefix}/lib/${name}" "${prefix}/${libdir}/${name}")
    endforeach()
endfunction()

function(write_changelog)
    string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
    write_compressed(share/doc/weft/changelog "\
weft (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Package Weft ${CPACK_PACKAGE_VERSION}. Its history is in the source repository.

 -- ${CPACK_PACKAGE_CONTACT}  ${now}
")
endfunction()

# From the tool's own help, so that the two cannot differ.
function(write_manual_page)
    execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_VARIABLE text
        COMMAND "${prefix}/bin/weft-stress" --help)
    string(REPLACE "\\" "\\e" text "${text}")
    string(REPLACE "-" "\\-" text "${text}")
    string(REGEX MATCH "^Usage:\n(( [^\n]*\n)+)(.*)" text "${text}")
    string(REPLACE "\n  " "\n" synopsis "\n${CMAKE_MATCH_1}")
    string(REGEX REPLACE "\n\n([^\n]*):\n" "\n.SS \\1\n" text "\n${CMAKE_MATCH_3}")
    string(REGEX REPLACE "\n  ([^ ]+) +" "\n.TP\n.B \\1\n" text "${text}")
    string(REGEX REPLACE "\n +" "\n.br\n" text "${text}")
    string(REPLACE "\n\n" "\n.PP\n" text "${text}")
    string(TIMESTAMP today "%Y-%m-%d" UTC)
    write_compressed(share/man/man1/weft-stress.1 "\
.TH WEFT\\-STRESS 1 ${today} \"Weft ${CPACK_PACKAGE_VERSION}\"
.nh
.SH NAME
weft\\-stress \\- time simulations on Weft, and check that threads change nothing
.SH SYNOPSIS
.nf${synopsis}.fi
.SH DESCRIPTION${text}")
endfunction()

fix_prefix()
if(CPACK_WEFT_LIBDIR STREQUAL "lib" AND CPACK_WEFT_ARCHITECTURE)
    move_libraries("lib/${CPACK_WEFT_ARCHITECTURE}")
endif()
file(RENAME "${prefix}/share/doc/weft/LICENSE" "${prefix}/share/doc/weft/copyright")
write_changelog()
write_manual_page()
# Whatever the umask was.
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND chmod -R u=rwX,go=rX "${prefix}")
