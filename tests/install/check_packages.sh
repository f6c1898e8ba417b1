#!/usr/bin/env bash
# check_packages.sh CASE BUILD_DIR: makes the packages with CPack, and uses them. The case `dpkg`
# installs the .deb that the case `deb` left, and only with WEFT_TEST_DPKG=ON.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

kept_deb=$build_dir/tests/install/weft.deb

make_package() {
    cpack --config "$build_dir/CPackConfig.cmake" -G "$1" -B "$scratch/packages" >log 2>&1 ||
        fail "$(cat log)"
}

# check_tree LICENCE_FILE, after use_prefix.
check_tree() {
    diff -r "$source_dir/include" "$prefix/include"
    cmp "$source_dir/LICENSE" "$prefix/share/doc/weft/$1"
    if grep -rlF -e "$source_dir/" -e "$build_dir/" -e "$scratch/" "$prefix"; then
        fail "these files name a folder of this machine"
    fi
}

# check_use [CMAKE_ARGUMENT...], after use_prefix.
check_use() {
    "$prefix/bin/weft-stress" life --json | grep '"population": 116'
    check_consumer cc static json "$@"
    check_pkg_config cc weft first_program.c
    check_pkg_config cc weft-json timer_split.c
}

case_tarball() {
    make_package TGZ
    tar -xzf packages/*.tar.gz
    mv "weft-$(header_version)"-* unpacked
    use_prefix "$scratch/unpacked"
    check_tree LICENSE
    check_use -DCMAKE_PREFIX_PATH="$prefix"
}

check_control() {
    local package depends
    [[ $(dpkg-deb -f "$kept_deb" Version) == "$(header_version)" ]] || fail "the version is wrong"
    depends=$(dpkg-deb -f "$kept_deb" Depends)
    for package in libc6 'lib'{ck,hwloc,jansson}{'[0-9]+',-dev}; do
        grep -Eqw "$package" <<<"$depends" || fail "$package is not among: $depends"
    done
    if dpkg-deb --ctrl-tarfile "$kept_deb" | tar -t | grep 'post\|pre'; then
        fail "the package needs no scripts"
    fi
}

check_documents() {
    local flag
    [[ $(dpkg-parsechangelog -l "$prefix/share/doc/weft/changelog.gz" -S Version 2>&1) == \
        "$(header_version)" ]] || fail "the changelog is malformed, or not of this release"
    gzip -dc "$prefix/share/man/man1/weft-stress.1.gz" | sed 's/\\-/-/g' >page
    for flag in $("$prefix/bin/weft-stress" --help | grep -o -e '--[a-z]*'); do
        grep -qx ".B $flag" page || fail "the manual page has no entry for $flag"
    done
}

may_install() { [[ ${WEFT_TEST_DPKG:-} == ON ]] && { ((EUID == 0)) || sudo -n true 2>/dev/null; }; }

case_deb() {
    rm -f "$kept_deb"
    if ! has_program dpkg-shlibdeps || ! has_program file; then
        [[ ${WEFT_TEST_DPKG:-} != ON ]] || fail "the .deb needs the packages dpkg-dev and file"
        skip "the .deb needs the packages dpkg-dev and file"
    fi
    make_package DEB
    mkdir -p "${kept_deb%/*}"
    mv packages/*.deb "$kept_deb"
    check_control
    dpkg-deb --extract "$kept_deb" root
    local libdir
    libdir=$(cached CMAKE_INSTALL_LIBDIR)
    if [[ $libdir == lib ]]; then libdir+=/$(dpkg-architecture -q DEB_HOST_MULTIARCH); fi
    use_prefix "$scratch/root/usr" "$libdir"
    check_tree copyright
    check_documents
    if grep rpath "$PKG_CONFIG_PATH"/*.pc; then fail "programs for /usr need no run path"; fi

    if may_install; then return; fi
    # The extracted tree stands in for an installation.
    sed -i "s|^prefix=/usr\$|prefix=$prefix|" "$PKG_CONFIG_PATH"/*.pc
    export LD_LIBRARY_PATH=$libraries
    check_use -DCMAKE_PREFIX_PATH="$prefix"
}

remove_package() {
    clean_up
    "${dpkg[@]}" --purge weft
}

case_dpkg() {
    may_install || skip "it needs WEFT_TEST_DPKG=ON, and root or sudo without a password"
    dpkg=(env PATH=/usr/sbin:/usr/bin:/sbin:/bin dpkg)
    if ((EUID != 0)); then dpkg=(sudo -n "${dpkg[@]}"); fi
    if dpkg-query --status weft >/dev/null 2>&1; then
        fail "a package weft is installed already, and this test would remove it"
    fi
    trap remove_package EXIT
    "${dpkg[@]}" --install "$kept_deb"
    # With /bin first, CMake comes to the package through /lib.
    env -i PATH="/bin:$PATH" bash "$here/check_packages.sh" installed "$build_dir"
}

# With no hint of where Weft is.
case_installed() {
    prefix=/usr
    [[ $(pkg-config --variable=prefix weft) == /usr ]] || fail "another Weft hides the package"
    check_use
}

"case_$1"
