#!/usr/bin/env bash
# Builds a .deb and a .tar.gz in OUTPUT_FOLDER, on Debian or Ubuntu. It needs no root.
set -euo pipefail
umask 022

if [ $# != 1 ]; then
    echo "usage: package.sh OUTPUT_FOLDER" >&2
    exit 2
fi
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
output=$(mkdir -p -- "$1" && cd -- "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# stage FOLDER CMAKE_FLAG...: both packages share one build, so the second is only linked again.
stage() {
    local folder=$1
    shift
    cmake -S "$root" -B "$work/build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=/usr "$@" >/dev/null
    cmake --build "$work/build" --parallel "$(getconf _NPROCESSORS_ONLN)" >/dev/null
    cmake --install "$work/build" --prefix "$folder" --strip >/dev/null
}

version() {
    "$work/build/cvsconf" --version | cut -d ' ' -f 2
}

# dependencies PROGRAM...: dpkg-shlibdeps insists on running in a source package's folder.
dependencies() (
    cd "$work"
    touch debian/control
    dpkg-shlibdeps -O "$@" | sed 's/^shlibs:Depends=//'
)

# write_control TREE LIBRARY_FOLDER
write_control() {
    local tree=$1 depends version
    version=$(version)
    mkdir "$tree/DEBIAN"
    echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
    echo "libcvsconf ${version%%.*} cvsconf (>= $version)" >"$tree/DEBIAN/shlibs"
    (cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    depends=$(dependencies "$tree/usr/bin/cvsconf" "$tree/usr/$2/libcvsconf.so.$version")
    cat >"$tree/DEBIAN/control" <<END
Package: cvsconf
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${CVSCONF_MAINTAINER:-The cvsconf authors}
Installed-Size: $(du -sk "$tree/usr" | cut -f 1)
Depends: $depends
Suggests: libcjson-dev, libpcre2-dev
Section: utils
Priority: optional
Description: checker for the configs of AMD's Cluster Validation Suite
 cvsconf reports what CVS would refuse, misread or fail on, before a GPU cluster
 is booked. This package holds the command, the C library and its headers.
END
}

build_deb() {
    local tree=$work/debian/cvsconf libraries
    libraries=lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)
    stage "$tree/usr" -DCMAKE_INSTALL_LIBDIR="$libraries" -DCVSCONF_ZSH_COMPLETIONS=share/zsh/vendor-completions
    mv "$tree/usr/share/doc/cvsconf/"{LICENSE,copyright}
    copy_licence "$tree/usr" libpcre2-8 libpcre2-8.so PCRE2 >/dev/null # the program holds a copy of it
    gzip -9n "$tree"/usr/share/man/man?/*
    write_control "$tree" "$libraries"
    local file
    file=$output/cvsconf_$(version)_$(dpkg --print-architecture).deb
    dpkg-deb --root-owner-group -Zxz --build "$tree" "$file" >/dev/null
    echo "$file"
}

# copy_licence TREE MODULE LIBRARY TITLE prints the library's path.
copy_licence() {
    local library owner
    library=$(realpath "$(pkg-config --variable=libdir "$2")/$3")
    owner=$(dpkg-query --search "$library" | cut -d : -f 1)
    install -m 644 "/usr/share/doc/$owner/copyright" "$1/share/doc/cvsconf/LICENSE.$4"
    echo "$library"
}

# bundle TREE MODULE LIBRARY TITLE: a shared library gets a folder where it stands in for no other program's.
bundle() {
    local library soname
    library=$(copy_licence "$@")
    soname=$(objdump -p "$library" | awk '$1 == "SONAME" {print $2}')
    install -D -m 644 "$library" "$1/lib/cvsconf/$soname"
}

build_tarball() {
    local name
    name=cvsconf-$(version)-linux-$(uname -m)
    stage "$work/$name" -DCMAKE_INSTALL_LIBDIR=lib -UCVSCONF_ZSH_COMPLETIONS \
        -DCMAKE_INSTALL_RPATH="\$ORIGIN/../lib/cvsconf"
    bundle "$work/$name" libcjson libcjson.so cJSON
    bundle "$work/$name" libpcre2-8 libpcre2-8.so PCRE2
    tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -czf "$output/$name.tar.gz" "$name"
    echo "$output/$name.tar.gz"
}

build_deb
build_tarball
