# The tests are some hundreds of programs, and these linkers take a third of the usual one's time.
include(CheckLinkerFlag)
foreach(linker IN ITEMS lld gold)
    check_linker_flag(C -fuse-ld=${linker} WEFT_HAS_${linker})
    if(WEFT_HAS_${linker} AND NOT CMAKE_C_FLAGS MATCHES "-flto"
       AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
        add_link_options(-fuse-ld=${linker})
        if(WEFT_SANITIZE) # There it pays for the examples too.
            target_link_options(weft_static INTERFACE $<BUILD_INTERFACE:-fuse-ld=${linker}>)
        endif()
        break()
    endif()
endforeach()

# For suites, where each test is a process: gcc's shared runtimes make it a quarter dearer. A
# program that loads an instrumented module must do without this.
set(static_sanitizers "")
if(WEFT_SANITIZE MATCHES "address" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    check_linker_flag(C "-fsanitize=${WEFT_SANITIZE};-static-libasan;-static-libubsan"
                      WEFT_HAS_STATIC_SANITIZERS)
    if(WEFT_HAS_STATIC_SANITIZERS)
        set(static_sanitizers -static-libasan -static-libubsan)
    endif()
endif()
