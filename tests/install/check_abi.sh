#!/usr/bin/env bash
# check_abi.sh CASE BUILD_DIR: compares what programs depend on with the lists in abi/.
# The case `record` writes those anew.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

recording=false

# compare LIST, which is in the scratch folder.
compare() {
    if $recording; then
        sort "$1" | comm -13 - <(sort "$here/abi/$1") | sed "s/^/changed or gone, in $1: /"
        cp "$1" "$here/abi"
    fi
    diff -u "$here/abi/$1" "$1" || fail "tests/install/abi/$1 is out of date. See whether \
\"Compatibility\" in docs/building.md allows the change, or asks for a new soname. Then: ./run abi"
}

# The soname, and the symbols. The private ones' version changes with each release.
list_exports() {
    readelf -d "$1" | sed -n 's/.*(SONAME).*\[\(.*\)\]/soname \1/p'
    nm -D --defined-only "$1" | awk '$2 != "A" {print $3}' |
        sed "s/@@WEFT_PRIVATE_$(header_version)\$/ private/" | sort
}

list_declared() { grep -h '^WEFT_API_' "$@" | grep -o 'weft_[a-z0-9_]*(' | tr -d '(' | sort; }

# check_exports LIBRARY HEADER...
check_exports() {
    list_exports "$libraries/$1.so" >"$1.txt"
    grep -v '^soname \|^weft_private_.* private$' "$1.txt" | diff -u <(list_declared "${@:2}") - ||
        fail "$1.so does not export just what its headers declare"
    compare "$1.txt"
    # Any other name might clash with one of the program's.
    nm -g --defined-only "$libraries/$1.a" | awk 'NF == 3 {print $3}' >globals
    if grep -v '^weft_\|^wf_\|^__x86\.get_pc_thunk\.' globals; then
        fail "$1.a defines these, which lack a prefix"
    fi
}

case_symbols() {
    install_weft
    mv "$prefix/include/weft/json.h" .
    check_exports libweft "$prefix"/include/weft/*.h
    check_exports libweft-json json.h
    [[ $(readelf -d "$libraries/libweft.so") != *jansson* ]] || fail "libweft.so needs jansson"
}

# The names come from debug information and from the preprocessor, so that none can be forgotten.
case_layout() {
    local cc=("${CC:-cc}" -std=c11 -I "$source_dir/include")
    local headers=(-include weft/weft.h -include weft/json.h -x c /dev/null)
    "${cc[@]}" -E -dM "${headers[@]}" >macros
    if ! grep -qw __x86_64__ macros || ! grep -qw __LP64__ macros; then
        skip "the layout is recorded for x86-64"
    fi
    "${cc[@]}" -gdwarf-4 -fno-eliminate-unused-debug-types -c "${headers[@]}" -o headers.o
    {
        readelf --debug-dump=info headers.o | awk -f "$here/abi/layout.awk"
        sed -n '/^#define WEFT_VERSION/d; s/^#define \(WEFT_[A-Z_]*[A-Z]\) [0-9(U].*/VALUE(\1)/p' macros
    } >names.inc
    "${cc[@]}" -I . "$here/abi/layout.c" -o layout
    ./layout | sort -s -k 1,1 >layout-x86_64.txt
    compare layout-x86_64.txt
}

case_declarations() {
    awk -f "$here/abi/declarations.awk" "$source_dir"/include/weft/*.h | sort -u >declarations.txt
    compare declarations.txt
}

case_record() {
    recording=true
    case_declarations
    case_symbols
    case_layout
}

"case_$1"
