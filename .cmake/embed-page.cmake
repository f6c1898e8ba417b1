# Turns the report's page into C: cmake -DFOLDER=scheduler/tools/report -DOUTPUT=page.c -P THIS_FILE
cmake_minimum_required(VERSION 3.22)

# Replaces each match of `pattern` in `page`, whose group names a file, by that file in a `tag`.
function(inline_files pattern tag)
    while(page MATCHES "${pattern}")
        set(reference "${CMAKE_MATCH_0}")
        file(READ "${FOLDER}/${CMAKE_MATCH_1}" content)
        string(REPLACE "${reference}" "<${tag}>\n${content}</${tag}>" page "${page}")
    endwhile()
    set(page "${page}" PARENT_SCOPE)
endfunction()

# An array of numbers, since C promises only 4095 characters in a string.
function(append_array name text)
    string(HEX "${text}" digits)
    string(REPEAT "." 32 line)
    string(REGEX REPLACE "${line}" "\\0\n" digits "${digits}")
    string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${digits}")
    set(source "${source}const unsigned char ${name}[] = {\n${bytes}0};\n" PARENT_SCOPE)
endfunction()

file(READ "${FOLDER}/page.html" page)
inline_files("<link rel=\"stylesheet\" href=\"([a-z]+\\.css)\">" style)
inline_files("<script src=\"([a-z]+\\.js)\"></script>" script)
if(NOT page MATCHES "^(.*)@PROFILE@(.*)$")
    message(FATAL_ERROR "page.html has no place for the profile")
endif()
set(head "${CMAKE_MATCH_1}")
set(tail "${CMAKE_MATCH_2}")

set(source "#include \"scheduler/tools/report/report.h\"\n")
append_array(wf_page_head "${head}")
append_array(wf_page_tail "${tail}")
file(WRITE "${OUTPUT}" "${source}")
