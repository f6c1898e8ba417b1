#!/usr/bin/env bash
# Uses Weft as a stranger would: check_install.sh CASE BUILD_DIR SCRATCH_DIR. Each case installs
# for itself, and moves the prefix, so that a path which the install remembers breaks it.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source_dir=$(cd "$here/../.." && pwd)
examples=$source_dir/docs/examples
case_name=$1 build_dir=$2 scratch=$3/$1
prefix=$scratch/moved
strict=(-Wall -Wextra -Wpedantic -Werror)
cpp_programs=("$here"/macros/*.cpp)

fail() {
    echo "$*" >&2
    exit 1
}

install_weft() {
    cmake --install "$build_dir" --prefix "$scratch/installed" >/dev/null
    mv "$scratch/installed" "$prefix"
    PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name weft.pc)")
    export PKG_CONFIG_PATH
}

# check_example PROGRAM static|shared EXAMPLE
check_example() {
    local linked=static
    if [[ $(readelf -d "$1") == *libweft*.so* ]]; then linked=shared; fi
    [[ $linked == "$2" ]] || fail "$1 has the $linked library, and should have the $2 one"
    "$1" | diff -u "$examples/$3.expected" -
}

configure_consumer() { cmake -S "$here" -B "$scratch/consumer" "$@"; }

# check_consumer KIND CMAKE_ARGUMENT..., where KIND is what weft::weft should stand for.
check_consumer() {
    configure_consumer "${@:2}"
    cmake --build "$scratch/consumer"
    check_example "$scratch/consumer/with_weft" "$1" first_program
    check_example "$scratch/consumer/with_static" static first_program
    check_example "$scratch/consumer/with_shared" shared first_program
}

# check_json_consumer KIND, after check_consumer.
check_json_consumer() {
    check_example "$scratch/consumer/with_json" "$1" timer_split
    check_example "$scratch/consumer/with_json_static" static timer_split
    check_example "$scratch/consumer/with_json_shared" shared timer_split
}

case_find_package() {
    install_weft
    check_consumer static -DCMAKE_PREFIX_PATH="$prefix" -DCOMPONENTS=json
    check_json_consumer static
    check_consumer shared -DBUILD_SHARED_LIBS=ON
    check_json_consumer shared
}

case_subproject() {
    check_consumer static -DWEFT_SOURCE_DIR="$source_dir"
    check_json_consumer static
}

# Weft configures without jansson, and an installed one serves those who do not ask for JSON.
case_no_jansson() {
    local hidden=-DWEFT_JANSSON_LIBRARY=OFF
    cmake -S "$source_dir" -B "$scratch/weft" -DBUILD_TESTING=OFF $hidden >"$scratch/log"
    grep 'weft::json is left out' "$scratch/log"
    install_weft
    check_consumer static -DCMAKE_PREFIX_PATH="$prefix" $hidden
    if configure_consumer -DCOMPONENTS=json 2>"$scratch/errors"; then
        fail "the component json was found without jansson"
    fi
    grep libjansson-dev "$scratch/errors"
}

# Leaves pkg-config's answer in `flags`. It escapes spaces with backslashes.
ask_pkg_config() {
    local answer
    answer=$(pkg-config "$@")
    # shellcheck disable=SC2162
    read -a flags <<<"$answer"
    # Packages for /usr have no run path, and count on the loader's own.
    if [[ $answer != *-rpath* ]]; then export LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*}; fi
}

# check_pkg_config COMPILER PACKAGE EXAMPLE
check_pkg_config() {
    local compile=("$1" -std=c11 "${strict[@]}" "$examples/$3.c")
    ask_pkg_config --cflags --libs "$2"
    "${compile[@]}" "${flags[@]}" -o "$scratch/shared"
    check_example "$scratch/shared" shared "$3"
    ask_pkg_config --cflags --libs --static "$2"
    flags=("${flags[@]/#-lweft-json/-l:libweft-json.a}")
    "${compile[@]}" "${flags[@]/#-lweft/-l:libweft.a}" -o "$scratch/static"
    check_example "$scratch/static" static "$3"
}

case_pkg_config() {
    install_weft
    for compiler in "${CC:-cc}" clang; do
        command -v "$compiler" || continue
        check_pkg_config "$compiler" weft first_program
        check_pkg_config "$compiler" weft-json timer_split
    done
}

# A macro is public unless its name ends in an underscore.
check_every_macro_is_used() {
    local macro
    while read -r macro; do
        grep -qw "$macro" "${cpp_programs[@]}" || fail "no program in macros/ uses $macro"
    done < <(sed -n 's/^#define \(WEFT_[A-Z_]*[A-Z]\)(.*/\1/p' "$prefix"/include/weft/*.h)
}

# check_cpp COMPILER
check_cpp() {
    command -v "$1" || exit 77 # CTest reports a skip.
    install_weft
    check_every_macro_is_used
    ask_pkg_config --cflags --libs weft-json
    local program compile=("$1" -std=c++17 "${strict[@]}")
    for program in "${cpp_programs[@]}"; do
        "${compile[@]}" "$program" "${flags[@]}" -o "$scratch/program"
        "$scratch/program" || fail "$program failed"
    done
    if "${compile[@]}" -DNOT_TRIVIALLY_COPYABLE "$here/macros/basics.cpp" "${flags[@]}" \
        -o "$scratch/refused" 2>"$scratch/errors"; then
        fail "$1 took a type that is not trivially copyable"
    fi
    grep 'trivially copyable' "$scratch/errors"
}

case_gxx() { check_cpp g++; }
case_clangxx() { check_cpp clang++; }

case_tool() {
    install_weft
    "$prefix/bin/weft-stress" life --json | grep '"population": 116'
}

# check_exports LIBRARY HEADER...
check_exports() {
    diff -u <(grep -h '^WEFT_API_' "${@:2}" | grep -o 'weft_[a-z0-9_]*(' | tr -d '(' | sort) \
        <(nm -D --defined-only "$1" | awk '{print $3}' | sort)
}

# Each shared library exports the functions of its headers and nothing else, and only the one for
# JSON needs jansson.
case_symbols() {
    install_weft
    local libraries=${PKG_CONFIG_PATH%/*}
    mv "$prefix/include/weft/json.h" "$scratch"
    check_exports "$libraries/libweft.so" "$prefix"/include/weft/*.h "$source_dir/core/types/seal.h"
    check_exports "$libraries/libweft-json.so" "$scratch/json.h"
    [[ $(readelf -d "$libraries/libweft.so") != *jansson* ]] || fail "libweft.so needs jansson"
}

rm -rf "$scratch"
mkdir -p "$scratch"
"case_$case_name"
