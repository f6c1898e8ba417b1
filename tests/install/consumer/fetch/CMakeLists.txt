cmake_minimum_required(VERSION 3.22)
project(game LANGUAGES C)

include(FetchContent)
FetchContent_Declare(weft GIT_REPOSITORY "${WEFT_REPOSITORY}" GIT_TAG main)
FetchContent_MakeAvailable(weft)

add_executable(game game.c)
target_link_libraries(game PRIVATE weft::weft)
