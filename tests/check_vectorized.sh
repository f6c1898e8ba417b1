#!/usr/bin/env bash
# check_vectorized.sh GCC INCLUDE_FOLDER SOURCE
# A loop over a column, written the plain way, must vectorize: here the first loop of SOURCE.
set -euo pipefail
compiler=$1 include=$2 source=$3

line=$(grep -n -m 1 'for (.*view->count' "$source" | cut -d : -f 1)
report=$("$compiler" -std=c11 -O3 -I "$include" -fopt-info-vec-optimized-missed -S -o /dev/null \
    "$source" 2>&1)
if ! grep ":$line:[0-9]*: .*loop vectorized" <<<"$report"; then
    echo "The loop on line $line of $source was not vectorized:"$'\n'"$report"
    exit 1
fi
