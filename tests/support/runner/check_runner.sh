#!/usr/bin/env bash
# Checks that the runner fails when it should. It needs a ThreadSanitizer build of samples.c.
# Usage: check_runner.sh SAMPLES_PROGRAM
set -euo pipefail
samples=$1

# expect FILTER STATUS TEXT
expect() {
    local output status=0
    output=$("$samples" --filter "$1" 2>&1) || status=$?
    [[ $status == "$2" && $output == *"$3"* ]] && return
    printf '%s: expected status %s and "%s", but got %s and:\n%s\n' "$@" "$status" "$output" >&2
    exit 1
}

expect 'passes/*' 0 'Tested: 2 | Failing: 0'
expect 'fails/*' 1 'Tested: 6 | Failing: 6'
expect 'fails/an_assertion' 1 'the counter is 0'
expect 'races/*' 1 'ThreadSanitizer: data race'
expect 'disabled/*' 1 'Tested: 0 '
expect 'absent/*' 1 'Tested: 0 '
