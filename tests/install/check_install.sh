#!/usr/bin/env bash
# Uses Weft as a stranger would: check_install.sh CASE BUILD_DIR SCRATCH_DIR. Each case installs
# for itself, and moves the prefix, so that a path which the install remembers breaks it.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source_dir=$(cd "$here/../.." && pwd)
example=$source_dir/docs/examples/first_program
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

# check_example PROGRAM static|shared
check_example() {
    local linked=static
    if [[ $(readelf -d "$1") == *libweft.so* ]]; then linked=shared; fi
    [[ $linked == "$2" ]] || fail "$1 has the $linked library, and should have the $2 one"
    "$1" | diff -u "$example.expected" -
}

# check_consumer KIND CMAKE_ARGUMENT..., where KIND is what weft::weft should stand for.
check_consumer() {
    cmake -S "$here" -B "$scratch/consumer" "${@:2}"
    cmake --build "$scratch/consumer"
    check_example "$scratch/consumer/with_weft" "$1"
    check_example "$scratch/consumer/with_static" static
    check_example "$scratch/consumer/with_shared" shared
}

case_find_package() {
    install_weft
    check_consumer static -DCMAKE_PREFIX_PATH="$prefix"
    check_consumer shared -DBUILD_SHARED_LIBS=ON
}

case_subproject() {
    check_consumer static -DWEFT_SOURCE_DIR="$source_dir"
}

# Leaves pkg-config's answer in `flags`. It escapes spaces with backslashes.
ask_pkg_config() {
    local answer
    answer=$(pkg-config "$@" weft)
    # shellcheck disable=SC2162
    read -a flags <<<"$answer"
    # Packages for /usr have no run path, and count on the loader's own.
    if [[ $answer != *-rpath* ]]; then export LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*}; fi
}

case_pkg_config() {
    install_weft
    for compiler in "${CC:-cc}" clang; do
        command -v "$compiler" || continue
        ask_pkg_config --cflags --libs
        "$compiler" -std=c11 "${strict[@]}" "$example.c" "${flags[@]}" -o "$scratch/shared"
        check_example "$scratch/shared" shared
        ask_pkg_config --cflags --libs --static
        "$compiler" -std=c11 "${strict[@]}" "$example.c" "${flags[@]/#-lweft/-l:libweft.a}" \
            -o "$scratch/static"
        check_example "$scratch/static" static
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
    ask_pkg_config --cflags --libs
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

# The shared library exports the functions of the headers, and nothing else.
case_symbols() {
    install_weft
    diff -u <(grep -h '^WEFT_API_' "$prefix"/include/weft/*.h | grep -o 'weft_[a-z0-9_]*(' |
        tr -d '(' | sort) \
        <(nm -D --defined-only "${PKG_CONFIG_PATH%/*}/libweft.so" | awk '{print $3}' | sort)
}

rm -rf "$scratch"
mkdir -p "$scratch"
"case_$case_name"
