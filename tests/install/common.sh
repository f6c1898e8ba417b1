# shellcheck shell=bash
# For the scripts of this folder, which are run as SCRIPT CASE BUILD_DIR. A case works in a folder
# of its own, outside the checkout, on copies of the sources that it needs.
set -euo pipefail
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd -P)
source_dir=$(cd "$here/../.." && pwd -P)
build_dir=$(cd "$2" && pwd -P)
strict=(-Wall -Wextra -Wpedantic -Werror)

fail() {
    echo "$*" >&2
    exit 1
}

# CTest reports this status as a skip.
skip() {
    echo "skipped: $*"
    exit 77
}

has_program() { command -v "$1" >/dev/null; }

# The value of a variable in the build's cache.
cached() { sed -n "s/^$1:[A-Z]*=//p" "$build_dir/CMakeCache.txt"; }

# The release, as the compiler reads it from the headers.
header_version() {
    "${CC:-cc}" -E -P -I "$source_dir/include" -include weft/base.h -x c - \
        <<<WEFT_VERSION_MAJOR.WEFT_VERSION_MINOR.WEFT_VERSION_PATCH | tail -n 1 | tr -d ' '
}

clean_up() { rm -rf "$scratch"; }

scratch=$(cd "$(mktemp -d "${TMPDIR:-/tmp}/weft-install.XXXXXX")" && pwd -P)
trap clean_up EXIT
trap 'exit 1' HUP INT TERM
[[ $scratch != "$source_dir"/* ]] || fail "TMPDIR must lie outside the checkout"
cd "$scratch"
cp -R "$here/consumer" sources
cp "$here"/macros/*.cpp "$source_dir"/docs/examples/{first_program,timer_split}.{c,expected} sources
if has_program ninja; then export CMAKE_GENERATOR=Ninja; fi

# use_prefix DIR [LIBDIR] sets `prefix` and `libraries`, and shows them to pkg-config.
use_prefix() {
    prefix=$1 libraries=$1/${2:-$(cached CMAKE_INSTALL_LIBDIR)}
    export PKG_CONFIG_PATH=$libraries/pkgconfig
}

# It moves the prefix, so that a path which the install remembers breaks it.
install_weft() {
    cmake --install "$build_dir" --prefix "$scratch/installed" >/dev/null
    mv installed moved
    use_prefix "$scratch/moved"
}

# check_program PROGRAM static|shared SOURCE. A C++ source checks itself, and prints nothing.
check_program() {
    local linked=static expected=sources/${3%.c}.expected
    if [[ $(readelf -d "$1") == *libweft*.so* ]]; then linked=shared; fi
    [[ $linked == "$2" ]] || fail "$1 has the $linked library, and should have the $2 one"
    if [[ $3 == *.cpp ]]; then expected=/dev/null; fi
    "$1" | diff -u "$expected" - || fail "$1, from $3, went wrong"
}

# Leaves pkg-config's answer in `flags`. It escapes spaces with backslashes.
ask_pkg_config() {
    local answer
    answer=$(pkg-config "$@")
    # shellcheck disable=SC2162
    read -a flags <<<"$answer"
    # A build for /usr gives no run path, and counts on the loader's own.
    if [[ $(cached CMAKE_INSTALL_PREFIX) == /usr && $prefix != /usr ]]; then
        export LD_LIBRARY_PATH=$libraries
    fi
}

# compile COMPILER SOURCE [FLAG...] makes program.o.
compile() {
    local standard=c11
    if [[ $2 == *.cpp ]]; then standard=c++17; fi
    "$1" -std=$standard "${strict[@]}" "${@:3}" -c "sources/$2" -o program.o
}

# check_pkg_config COMPILER PACKAGE SOURCE
check_pkg_config() {
    ask_pkg_config --cflags "$2"
    compile "$1" "$3" "${flags[@]}"
    ask_pkg_config --libs "$2"
    "$1" program.o "${flags[@]}" -o shared
    check_program ./shared shared "$3"
    ask_pkg_config --libs --static "$2"
    flags=("${flags[@]/#-lweft-json/-l:libweft-json.a}")
    "$1" program.o "${flags[@]/#-lweft/-l:libweft.a}" -o static
    check_program ./static static "$3"
}

# configure_consumer COMPILER [CMAKE_ARGUMENT...], in the folder COMPILER. The project enables
# that compiler's language alone.
configure_consumer() {
    local language=C
    if [[ $1 == *++ ]]; then language=CXX; fi
    cmake -S sources -B "$1" -Werror=dev -Werror=deprecated --no-warn-unused-cli \
        -DLANGUAGE=$language "-DCMAKE_${language}_COMPILER=$1" "${@:2}" >/dev/null
}

# build FOLDER [ARGUMENT...]. CTest has other work for the other cores.
build() {
    cmake --build "$@" --parallel 1 >log 2>&1 || fail "$(cat log)"
    if grep -A 5 'warning:' log; then fail "the build has warnings"; fi
}

# check_consumer COMPILER KIND json|no_json [CMAKE_ARGUMENT...]. weft::weft should be of that KIND.
check_consumer() {
    local plain=first_program.c json=timer_split.c shared=OFF
    if [[ $1 == *++ ]]; then plain=hierarchy.cpp json=json.cpp; fi
    if [[ $2 == shared ]]; then shared=ON; fi
    echo "CMake: ${*:1:3}"
    configure_consumer "$1" -DBUILD_SHARED_LIBS=$shared -DPLAIN=$plain -DJSON=$json "${@:4}"
    build "$1"
    check_program "$1/with_weft" "$2" $plain
    check_program "$1/with_static" static $plain
    check_program "$1/with_shared" shared $plain
    if [[ $3 == no_json ]]; then
        [[ ! -e $1/with_json ]] || fail "weft::json is there without jansson"
        return
    fi
    check_program "$1/with_json" "$2" $json
    check_program "$1/with_json_static" static $json
    check_program "$1/with_json_shared" shared $json
}
