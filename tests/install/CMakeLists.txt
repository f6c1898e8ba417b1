# weft_add_cases(NAME CASE...) makes the test install/CASE of each case in check_NAME.sh.
function(weft_add_cases name)
    foreach(case IN LISTS ARGN)
        weft_add_test(install/${case} install
            bash "${CMAKE_CURRENT_SOURCE_DIR}/check_${name}.sh" ${case} "${PROJECT_BINARY_DIR}")
        set_tests_properties(install/${case} PROPERTIES SKIP_RETURN_CODE 77 COST 20)
    endforeach()
endfunction()

weft_add_cases(consumers find_package no_jansson fetch_content pkg_config gxx clangxx)
weft_add_cases(abi declarations symbols layout)
weft_add_cases(packages tarball deb dpkg)

set_tests_properties(install/deb PROPERTIES FIXTURES_SETUP deb)
# While the package is installed, any other test might pick it up.
set_tests_properties(install/dpkg PROPERTIES FIXTURES_REQUIRED deb RUN_SERIAL ON COST 0)
