# All of the tool but main() is a library, so that the tests can link the scenes and the model.
file(GLOB_RECURSE stress_sources CONFIGURE_DEPENDS *.c)
list(FILTER stress_sources EXCLUDE REGEX "/stress/cli/main\\.c$")
add_library(weft_stress STATIC ${stress_sources})
target_include_directories(weft_stress PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(weft_stress PUBLIC weft::static Threads::Threads m)
# A fused multiply-add rounds once, and so would give a scene another hash on some machines.
target_compile_options(weft_stress PRIVATE -ffp-contract=off -fno-math-errno)
# A type's declaration holds __FILE__, and the tool is installed.
target_compile_options(weft_stress PRIVATE "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
if(TARGET weft::json)
    target_link_libraries(weft_stress PUBLIC weft::json_static)
    target_compile_definitions(weft_stress PRIVATE STRESS_HAS_JSON)
endif()
if(WEFT_SANITIZE)
    target_compile_definitions(weft_stress PRIVATE STRESS_SANITIZED)
endif()

# It holds the library, and so runs from any prefix.
add_executable(weft-stress cli/main.c)
target_link_libraries(weft-stress PRIVATE weft_stress)
set_target_properties(weft-stress PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(WEFT_INSTALL)
    install(TARGETS weft-stress)
endif()
