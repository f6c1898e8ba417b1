#!/usr/bin/env bash
# check_consumers.sh CASE BUILD_DIR: builds and runs users' programs, in each way of getting Weft.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

compilers=()
for compiler in clang g++ clang++ gcc; do
    if has_program $compiler; then
        compilers+=("$compiler")
    elif [[ ${WEFT_ALL_SUITES:-} == ON ]]; then
        fail "WEFT_ALL_SUITES is set, and $compiler is missing"
    fi
done

case_find_package() {
    install_weft
    local version major minor
    version=$(header_version)
    IFS=. read -r major minor _ <<<"$version"
    for compiler in "${compilers[@]}"; do
        check_consumer "$compiler" static json -DCMAKE_PREFIX_PATH="$prefix" -DCOMPONENTS=json \
            -DEXACT_VERSION="$version;EXACT" \
            -DREFUSED_VERSIONS="0.1;$major.$((minor + 1));$((major + 1)).0"
    done
    for compiler in "${compilers[@]:0:2}"; do check_consumer "$compiler" shared json; done
}

# Leaves in `hidden` the arguments under which CMake finds no package but Concurrency Kit and hwloc,
# and a compiler fails on the headers of Criterion and jansson.
hide_other_packages() {
    mkdir -p root/usr/{include,lib} poison/criterion
    ln -s "$(cached WEFT_CK_INCLUDE_DIR)"/ck_*.h "$(cached WEFT_HWLOC_INCLUDE_DIR)"/hwloc* \
        root/usr/include
    ln -s "$(cached WEFT_CK_LIBRARY)" "$(cached WEFT_HWLOC_LIBRARY)" root/usr/lib
    echo '#error "this package is hidden"' | tee poison/jansson.h >poison/criterion/criterion.h
    hidden=(-DCMAKE_FIND_ROOT_PATH="$scratch/root" -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON
        -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}"=ONLY"
        -DCMAKE_C_FLAGS="-I$scratch/poison")
}

# Weft configures without jansson, and an installed one serves those who do not ask for JSON.
case_no_jansson() {
    hide_other_packages
    env -u WEFT_ALL_SUITES \
        cmake -S "$source_dir" -B weft --no-warn-unused-cli -DBUILD_TESTING=OFF "${hidden[@]}" >log
    grep 'weft::json is left out' log
    install_weft
    check_consumer cc static no_json -Dweft_DIR="$libraries/cmake/weft" "${hidden[@]}"
    if configure_consumer cc -DCOMPONENTS=json 2>errors; then
        fail "the component json was found without jansson"
    fi
    grep libjansson-dev errors
}

# From the work tree, which may be uncommitted or have come in a tarball.
make_repository() {
    mkdir repository
    cp -R "$source_dir"/{CMakeLists.txt,LICENSE,.cmake,include,core,scheduler} repository
    unset "${!GIT_@}"
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    git -C repository init -q --initial-branch=main
    git -C repository add -A
    git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm Weft
}

# check_manual_project CMAKE_ARGUMENT...
check_manual_project() {
    cp sources/first_program.c sources/fetch/game.c
    local kind shared=OFF
    for kind in static shared; do
        cmake -S sources/fetch -B game -DCMAKE_C_FLAGS="-std=c11 ${strict[*]}" \
            -DBUILD_SHARED_LIBS=$shared -DFETCHCONTENT_FULLY_DISCONNECTED=$shared "$@" >/dev/null
        build game --target game
        check_program game/game $kind first_program.c
        shared=ON
    done
}

# The first build has nothing but Concurrency Kit and hwloc, and the others reuse its clone and
# objects. It is clang's, the quicker at -O0. For gcc the manual's project makes a clone of its own.
case_fetch_content() {
    has_program git || skip "there is no git"
    make_repository
    hide_other_packages
    local kind=static json=no_json setting=("${hidden[@]}")
    local fetching=(-DWEFT_REPOSITORY="file://$scratch/repository"
        -DCMAKE_C_COMPILER_LAUNCHER="sh;$here/compile_once.sh;$scratch/objects")
    for compiler in "${compilers[@]}"; do
        if [[ $compiler == gcc ]]; then
            check_manual_project -DCMAKE_C_COMPILER=gcc "${fetching[@]}"
            continue
        fi
        check_consumer "$compiler" $kind $json "${fetching[@]}" "${setting[@]}"
        cmake --install "$compiler" --prefix "$scratch/installed" >/dev/null
        [[ ! -e installed ]] || fail "Weft adds to what its parent installs"
        kind=shared json=json
        setting=(-DFETCHCONTENT_SOURCE_DIR_WEFT="$scratch/${compilers[0]}/_deps/weft-src")
    done
}

case_pkg_config() {
    install_weft
    pkg-config --exact-version "$(header_version)" weft || fail "weft.pc has another version"
    for compiler in "${compilers[@]}"; do
        local plain=first_program.c json=timer_split.c
        if [[ $compiler == *++ ]]; then plain=hierarchy.cpp json=json.cpp; fi
        check_pkg_config "$compiler" weft $plain
        check_pkg_config "$compiler" weft-json $json
    done
}

# A macro is public unless its name ends in an underscore.
check_every_macro_is_used() {
    local macro
    while read -r macro; do
        grep -qw "$macro" sources/*.cpp || fail "no program in macros/ uses $macro"
    done < <(sed -n 's/^#define \(WEFT_[A-Z_]*[A-Z]\)(.*/\1/p' "$prefix"/include/weft/*.h)
}

# check_macros COMPILER
check_macros() {
    has_program "$1" || skip "there is no $1"
    install_weft
    check_every_macro_is_used
    ask_pkg_config --cflags --libs weft-json
    local program command=("$1" -std=c++17 "${strict[@]}")
    for program in sources/*.cpp; do
        "${command[@]}" "$program" "${flags[@]}" -o program
        ./program || fail "$program failed"
    done
    if "${command[@]}" -DNOT_TRIVIALLY_COPYABLE sources/basics.cpp "${flags[@]}" 2>errors; then
        fail "$1 took a type that is not trivially copyable"
    fi
    grep 'trivially copyable' errors
}

case_gxx() { check_macros g++; }
case_clangxx() { check_macros clang++; }

"case_$1"
