#!/usr/bin/env bash
# check_references.sh PAGE...: in these pages of the manual, each relative link must lead to a file,
# and to a heading if it names one; and each weft_ or WEFT_ name must be in the code of a public
# header, of the build or of a test's script, or be an exported symbol. One that ends in an
# underscore stands for all that begin with it.
set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "$0")/.." && pwd)
name_pattern='\b(weft_[a-z0-9_]+|WEFT_[A-Z0-9_]+)\b'
failures=0

fail() {
    echo "$page:$1" >&2
    failures=$((failures + 1))
}

# Code blocks become empty lines, so that the line numbers stay.
prose() { awk '/^ *```/ { code = !code } { print code ? "" : $0 }' "$1"; }

# As GitHub makes them: a heading that repeats gets a number.
anchors() {
    prose "$1" | awk 'sub(/^#+ /, "") {
        $0 = tolower($0); gsub(/[^a-z0-9 _-]/, ""); gsub(/ /, "-")
        repeats = seen[$0]++; print $0 (repeats ? "-" repeats : "")
    }'
}

# A name that is left only in a comment does not count.
known_names() {
    cat "$root"/include/weft/*.h | tr '\n' ' ' | sed -E 's:/\*([^*]|\*+[^*/])*\*+/::g'
    find "$root"/{CMakeLists.txt,.cmake,docs,tests,stress,benchmarks} -type f \
        \( -name CMakeLists.txt -o -name '*.cmake*' -o -name '*.sh' -o -path '*/abi/*' \) \
        -exec sed -E 's/(^| )#.*//' {} +
}

declare -A headings=()

check_links() {
    local folder number target file
    folder=$(dirname "$page")
    while IFS=: read -r number target; do
        target=${target#']('} target=${target%')'}
        [[ $target != *://* ]] || continue
        file=$folder/${target%%#*}
        [[ $target != '#'* ]] || file=$page
        if [[ ! -e $file ]]; then
            fail "$number: there is no $file"
        elif [[ $target == *'#'* ]]; then
            [[ ${headings[$file]-} ]] || headings[$file]=$'\n'$(anchors "$file")$'\n'
            [[ ${headings[$file]} == *$'\n'"${target#*#}"$'\n'* ]] ||
                fail "$number: $file has no heading #${target#*#}"
        fi
    done < <(prose "$page" | grep -noE '\]\([^) ]+\)')
}

check_names() {
    local number name
    while IFS=: read -r number name; do
        [[ $known == *$'\n'$name$'\n'* || ($name == *_ && $known == *$'\n'$name*) ]] ||
            fail "$number: there is no $name"
    done < <(prose "$page" | grep -noE "$name_pattern")
}

known=$'\n'$(known_names | grep -oE "$name_pattern" | sort -u)$'\n'
for page; do
    check_links
    check_names
done
((failures == 0)) || exit 1
echo "All links and names in $# pages resolve."
