# shellcheck shell=bash
# Programs that the tests run but must not install.
#
#   lab_tool PROGRAM               prints its path: one that scripts/packages unpacks, or minio,
#                                  mc, s5cmd or garage
#
# One that is not on PATH is put in $LAB_CACHE once: unpacked from the package that
# scripts/packages names, so that no service is enabled, or else taken from conda-forge.

PATH=$PATH:/usr/sbin:/sbin:$LAB_CACHE/bin

# _lab_unpack APT_NAME DNF_NAME: into the current folder.
_lab_unpack() {
    if command -v apt-get >/dev/null; then
        local download=(apt-get -qq -o APT::Sandbox::User=root download "$1")
        "${download[@]}" || { apt-get -qq update && "${download[@]}"; } || return
        dpkg-deb --extract ./*.deb . && rm ./*.deb
    else
        dnf -q download --arch "$(uname -m)" "$2" && rpm2cpio ./*.rpm | cpio -id --quiet && rm ./*.rpm
    fi
}

_lab_fetch() {
    local program=$1 folder=$LAB_CACHE/packages/$1 names=() conda found
    [[ ! -x $LAB_CACHE/bin/$program ]] || return 0
    rm -rf "$folder"
    read -ra names < <(awk -v program="$program" '$1 == "unpack" && $4 == program { print $2, $3 }' \
        "$LAB_SOURCE/../../scripts/packages") || true
    if ((${#names[@]})); then
        mkdir -p "$folder" && (cd "$folder" && _lab_unpack "${names[@]}") || return
    else
        case $program in
        minio) conda=minio-server ;;
        mc) conda=minio-client ;;
        s5cmd | garage) conda=$program ;;
        *) lab_fail "nothing is known to provide $program" || return ;;
        esac
        command -v micromamba >/dev/null ||
            lab_fail "put $program on PATH, or micromamba so that it can be fetched" || return
        micromamba create --quiet --yes --root-prefix "$LAB_CACHE/mamba" --prefix "$folder" \
            --override-channels --channel conda-forge "$conda" || return
    fi
    for found in "$folder"/{usr/sbin,usr/bin,bin}/"${program%-static}"; do
        if [[ -x $found ]]; then
            ln -sf "$found" "$LAB_CACHE/bin/$program"
            return
        fi
    done
    lab_fail "the package has no $program"
}

lab_tool() {
    local path
    # The mc on most machines is Midnight Commander.
    for path in $(type -ap "$1"); do
        if [[ $1 != mc ]] || "$path" --version 2>&1 | grep -qi minio; then
            echo "$path"
            return
        fi
    done
    mkdir -p "$LAB_CACHE/bin" || return
    (flock 9 && _lab_fetch "$1") 9>"$LAB_CACHE/$1.lock" >&2 && echo "$LAB_CACHE/bin/$1"
}
