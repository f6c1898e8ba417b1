#!/usr/bin/env bash
# check_excerpts.sh PAGE: each fenced block of a manual page must come from the example that the page
# last linked to. A `text` block is all of its output; any other is consecutive lines of its source.
set -euo pipefail

page=$1
folder=$(dirname "$page")
link='\]\((examples/[a-z_]+\.(c|cpp))\)'
example='' language='' block='' blocks=0 number=0

fail() {
    echo "$page:$number: $1" >&2
    exit 1
}

# An excerpt from within a function has lost some of its indentation.
unindented() { sed 's/^ *//'; }

check_block() {
    [[ $example && $block ]] || fail "this block is empty, or follows no link to an example"
    if [[ $language == text ]]; then
        diff -u "$folder/${example%.*}.expected" <(printf %s "$block") ||
            fail "this is not what $example prints"
    elif [[ $'\n'$(unindented <"$folder/$example")$'\n' != *$'\n'"$(unindented <<<"$block")"$'\n'* ]]; then
        fail "the block that ends here is not in $example"
    fi
    blocks=$((blocks + 1))
}

while IFS= read -r line; do
    number=$((number + 1))
    if [[ $language && $line == '```' ]]; then
        check_block
        language=''
    elif [[ $language ]]; then
        block+=$line$'\n'
    elif [[ $line == '```'* ]]; then
        language=${line#'```'} block=''
        [[ $language ]] || fail "this block names no language"
    elif [[ $line =~ $link ]]; then
        example=${BASH_REMATCH[1]}
    fi
done <"$page"

[[ -z $language ]] || fail "the last block does not end"
((blocks > 0)) || fail "the page has no block"
echo "All $blocks blocks are the examples' own."
