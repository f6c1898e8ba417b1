#!/usr/bin/env bash
# check_program.sh GAME: runs weft-game under SDL's dummy driver, and looks at what it drew.
set -euo pipefail
game=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

fail() {
    echo "$1" >&2
    exit 1
}

SDL_VIDEODRIVER=dummy "$game" --picture 2 "$folder/picture.bmp"
# A line for each run of equal pixels, as blue, green and red, from after the file's header.
od -An -tx1 -w3 -j54 "$folder/picture.bmp" >"$folder/runs"

# shows WHAT 'BB GG RR' LEAST_RUNS
shows() { (($(grep -c "$2" "$folder/runs") >= $3)) || fail "the picture lacks $1"; }
shows "the floor" '33 1a 15' 1000
shows "the drones" '8d 4d ff' 100
shows "the ship" 'e0 f2 5c' 5
shows "the text" 'b4 91 87' 500
shows "the overlay" 'ff a3 4d' 50

# refuses MESSAGE COMMAND...
refuses() {
    local said
    if said=$("${@:2}" 2>&1); then fail "this did not fail: ${*:2}"; fi
    [[ $said == *"$1"* ]] || fail "expected '$1', and got: $said"
}
refuses 'Usage: weft-game' "$game" --picture 2x "$folder/picture.bmp"
refuses 'cannot find a display' env SDL_VIDEODRIVER=absent "$game"
