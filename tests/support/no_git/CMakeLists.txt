add_library(no_git SHARED git.c)
# Instrumented, it would load a second copy of the runtime that a suite holds.
target_compile_options(no_git PRIVATE -fno-sanitize=all)
target_link_options(no_git PRIVATE -fno-sanitize=all)
# A program that names it, though it calls nothing in it, must still load it.
target_link_options(no_git INTERFACE LINKER:--no-as-needed)

# Under the name that Criterion asks for, it also keeps the loader from opening the real library.
execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${pkgcfg_lib_criterion_criterion}"
                OUTPUT_VARIABLE headers ERROR_QUIET)
if(headers MATCHES "NEEDED +libgit2\\.so\\.([0-9.]+)")
    set_target_properties(no_git PROPERTIES OUTPUT_NAME git2 SOVERSION ${CMAKE_MATCH_1})
endif()
