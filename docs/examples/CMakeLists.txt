# Each NAME.c here is built, and must print exactly NAME.expected.
file(GLOB examples CONFIGURE_DEPENDS *.c)
add_custom_target(examples)
foreach(source IN LISTS examples)
    cmake_path(GET source STEM name)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE weft::weft)
    if(name MATCHES "^timer_")
        target_link_libraries(${name} PRIVATE weft::json)
    endif()
    add_dependencies(examples ${name})
    add_test(NAME examples/${name} COMMAND
        bash -o pipefail -c [["$0" | diff -u "$1" -]]
        "$<TARGET_FILE:${name}>" "${CMAKE_CURRENT_SOURCE_DIR}/${name}.expected")
    set_tests_properties(examples/${name} PROPERTIES LABELS program TIMEOUT 300)
endforeach()
