#!/bin/sh
# Checks sleep.pml exhaustively at several sizes, and then that each planted fault is caught.
# Usage: check_model.sh SCRATCH_DIRECTORY
set -eu

model=$(cd "$(dirname "$0")" && pwd)/sleep.pml
mkdir -p "${1:?usage: check_model.sh SCRATCH_DIRECTORY}"
cd "$1"
cp "$model" model.pml

# Compiling a search can take longer than running it. Its largest function runs only once, and
# a search for a fault is short, so that is left to the compiler that is quickest at -O0.
echo 'void settable(void) __attribute__((optimize("O0"), optnone, noinline));' >cold.h
quick_compiler=$(command -v clang || echo "${CC:-cc}")

# search COMPILER OPTIMISATION DEFINITIONS: leaves Spin's report in ./report. Blocked threads are
# no error in themselves (-E); the model's own assertions judge them. NOCOMP stores states as they
# are, which trades memory for time.
search() {
    # shellcheck disable=SC2086
    spin $3 -a model.pml >report 2>&1 || fail "Spin refused the model with $3"
    "$1" "$2" -w -include cold.h -DSAFETY -DNOFAIR -DNOCOMP -DMEMLIM=2048 -o pan pan.c
    ./pan -E -n -m100000 -w22 >report 2>&1 || fail "the search broke down with $3"
}

fail() {
    cat report >&2
    echo "check_model.sh: $1" >&2
    exit 1
}

holds() {
    search "${CC:-cc}" -Og "$1"
    grep -q 'errors: 0' report || fail "the claim is false with $1"
    if grep -Eq 'Search not completed|depth too small|out of memory' report; then
        fail "the search was cut short with $1"
    fi
    echo "holds: $1 ($(awk '/states, stored/ { print $1 }' report) states)"
}

caught() {
    search "$quick_compiler" -O0 "$1 -DFAULT_$2"
    grep -q 'pan:1: assertion violated' report || fail "$2 was not caught"
    echo "caught: $2"
}

submitting="-DWORKERS=2 -DSUBMITS=2"
missing="-DWORKERS=2 -DJOBS=2 -DSUBMITS=1 -DMISSES=true"
fanning_out="-DWORKERS=3 -DJOBS=4 -DJOBS_END=false"
two_groups="-DWORKERS=2 -DGROUPS=2 -DJOBS=2 -DJOBS_END=false"
two_runs="-DWORKERS=2 -DRUNS=2 -DJOBS=2"
nested="-DWORKERS=1 -DGROUPS=2 -DNESTED=true -DSUBMITS=1"
nested_meeting="-DWORKERS=1 -DGROUPS=2 -DNESTED=true -DJOBS=3 -DJOBS_END=false"
background="-DWORKERS=2 -DBACKGROUND=1 -DJOBS=2 -DJOBS_END=false"

holds "$submitting"
holds "$missing"
holds "$fanning_out"
holds "$two_groups"
holds "$two_runs"
holds "$nested"
holds "$nested_meeting"
holds "$background"

caught "$submitting" CHECK_BEFORE_MARK
caught "$submitting" KEY_READ_LATE
caught "$submitting" WAKE_BEFORE_QUEUEING
caught "$submitting" JOB_NOT_COUNTED
caught "$submitting" CALLER_NOT_WOKEN_FOR_JOBS
caught "$submitting" CALLER_NOT_WOKEN_FOR_MAIL
caught "$submitting" CALLER_NOT_WOKEN_AT_END
caught "$submitting" WORKERS_NOT_WOKEN_TO_STOP
caught "$fanning_out" WAKES_NOT_PASSED_ON
caught "$two_groups" WAKES_PASSED_ON_IN_ONE_GROUP
caught "$two_runs" JOB_NOT_GIVEN_BACK
caught "$nested_meeting" ENCLOSING_CALLER_NOT_WOKEN
caught "$nested_meeting" NESTED_JOBS_NOT_LOOKED_FOR
caught "$background" BACKGROUND_WAKE_NOT_PASSED_ON
