#!/usr/bin/env bash
# Each public header compiles alone, and the macros work beside a program's own common macros.
# Usage: check_headers.sh SOURCE_DIR C_COMPILER. C++ is checked where there is a compiler for it.
set -euo pipefail
include=$1/include
compiler=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for header in "$include"/weft/*.h; do
    printf '#include <weft/%s>\nextern int not_empty;\n' "${header##*/}" >"$scratch/${header##*/}.c"
done

cat >"$scratch/clashes.c" <<'END'
#define unused __attribute__((unused))
#define constructor __attribute__((constructor))
#define cleanup(function) __attribute__((cleanup(function)))
#define visibility(level) 1
#define N 1000
#define T 0.5
#include <weft/weft.h>

typedef struct { int points; } Health;
WEFT_COMPONENT(Health);
WEFT_COMPONENT_VARIANT(Shield, Health, "shield");

size_t count_rows(weft_query *query) {
    size_t rows = 0;
    WEFT_FOR(view, query) rows += view->count;
    return rows;
}
END

flags=(-I "$include" -Wall -Wextra -Werror -fsyntax-only)
"$compiler" -std=c11 -Wpedantic "${flags[@]}" "$scratch"/*.c
if command -v c++ >/dev/null; then c++ -std=c++17 -x c++ "${flags[@]}" "$scratch"/*.c; fi
