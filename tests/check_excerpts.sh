#!/usr/bin/env bash
# check_excerpts.sh PAGE...: each fenced block of a manual page must come from something that the tests
# build and run. "The program" is the source under docs/examples/ or tests/ that the page last linked to.
#   c, cpp      consecutive lines of the program
#   text        all of its output, which is its .expected file
#   text part   consecutive lines of its output
#   json        the same, or of a string in its source
#   cmake       consecutive lines of one CMakeLists.txt under docs/examples/ or tests/
#   sh          commands that parse; each `./run NAME` is one that ./run has
# A reader types in what is in docs/examples/tutorial/, so a page must show all of such a file.
set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "$0")/.." && pwd)
link='\]\(((\.\./)?(docs/)?(examples|tests)/[A-Za-z0-9_/]+\.(c|h|cpp))(#[^)]*)?\)(.*)'
blocks=0 failures=0

fail() {
    echo "$page:$opened: $1" >&2
    failures=$((failures + 1))
}

# An excerpt from within a function, or a block within a list, is indented otherwise than its source.
unindented() { sed 's/^ *//' "$@"; }

# Whether the block is consecutive lines of the file.
is_in() { [[ -f $1 && $'\n'$(unindented "$1")$'\n' == *$'\n'"$(unindented <<<"$block")"$'\n'* ]]; }

unquoted() { tr -d ' \n"\134'; } # 134 is the backslash.
is_in_a_string() { [[ $(unquoted <"$1") == *"$(unquoted <<<"$block")"* ]]; }

check_cmake() {
    local file
    while IFS= read -r file; do
        if is_in "$file"; then return; fi
    done < <(find "$root/docs/examples" "$root/tests" -name CMakeLists.txt)
    fail "this block is in no CMakeLists.txt that a test builds"
}

check_commands() {
    local rest=$block
    bash -n <<<"$block" || fail "these commands do not parse"
    while [[ $rest =~ \./run\ ([a-z]+)(.*) ]]; do
        rest=${BASH_REMATCH[2]}
        grep -q "^command_${BASH_REMATCH[1]}()" "$root/run" ||
            fail "./run has no command ${BASH_REMATCH[1]}"
    done
}

check_excerpt() {
    local output=${program%.*}.expected
    case $language in
    c | cpp)
        is_in "$program" || fail "this block is not in $program"
        shown[$program]+=$block
        ;;
    text) diff -u "$output" - <<<"${block%$'\n'}" || fail "this is not what $program prints" ;;
    'text part') is_in "$output" || fail "this is no part of what $program prints" ;;
    json) is_in "$output" || is_in_a_string "$program" || fail "$program neither prints nor holds this" ;;
    *) fail "there is no rule for a block of '$language'" ;;
    esac
}

check_block() {
    blocks=$((blocks + 1))
    if [[ -z $block ]]; then
        fail "this block is empty"
    elif [[ $language == sh ]]; then
        check_commands
    elif [[ $language == cmake ]]; then
        check_cmake
    elif [[ -f $program ]]; then
        check_excerpt
    else
        fail "this block follows no link to a program"
    fi
}

check_page() {
    local program='' language='' block='' opened=0 number=0 line folder
    local -A shown=()
    folder=$(dirname "$page")
    while IFS= read -r line; do
        number=$((number + 1))
        if [[ $line == *'```'* && $line =~ ^\ *'```'(.*) ]]; then
            if ((opened)); then
                check_block
                opened=0
            else
                language=${BASH_REMATCH[1]} block='' opened=$number
            fi
        elif ((opened)); then
            block+=$line$'\n'
        else
            while [[ $line == *']('* && $line =~ $link ]]; do
                program=$folder/${BASH_REMATCH[1]} line=${BASH_REMATCH[7]}
            done
        fi
    done <"$page"
    ((!opened)) || fail "this block does not end"
    for program in "${!shown[@]}"; do
        [[ $program != */tutorial/* ]] || diff -uB "$program" - <<<"${shown[$program]}" ||
            fail "the blocks do not add up to $program"
    done
}

for page; do check_page; done
((failures == 0)) || exit 1
echo "All $blocks blocks are the programs' own."
