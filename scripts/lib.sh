# shellcheck shell=bash
# What the scripts share: installing the groups of scripts/packages, and building.
# Everything here talks on standard error, which leaves standard output to hwceil.

ROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)

say() {
    echo "${0##*/}: $*" >&2
}

# quietly CMD...: shows what CMD printed only if it fails.
quietly() {
    local printed
    printed=$("$@" 2>&1 </dev/null) && return
    echo "$printed" >&2
    return 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# listed_packages COLUMN GROUP...
listed_packages() {
    awk -v column="$1" -v groups=" ${*:2} " \
        'NF && index(groups, " " $1 " ") && $column != "-" && !seen[$column]++ { print $column }' \
        "$ROOT/scripts/packages"
}

missing_apt() {
    local entry name installed
    installed=$(dpkg-query --show --showformat '${db:Status-Status}=${Package} ')
    for entry in $(listed_packages 2 "$@"); do
        for name in ${entry//|/ }; do
            if [[ " $installed" == *" installed=$name "* ]]; then continue 2; fi
        done
        echo "${entry%%|*}"
    done
}

missing_dnf() {
    local name
    for name in $(listed_packages 3 "$@"); do
        rpm --query --quiet --whatprovides "$name" || echo "$name"
    done
}

# together_or_singly COMMAND PACKAGE...: a name that this release lacks, as an old one lacks
# libnvme, fails the whole command, and must not cost the other packages.
together_or_singly() {
    local command name result=0
    read -ra command <<<"$1"
    as_root "${command[@]}" "${@:2}" </dev/null &>/dev/null && return
    for name in "${@:2}"; do quietly as_root "${command[@]}" "$name" || result=1; done
    return "$result"
}

install_apt() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    # One unreachable source fails the update, yet the others may have all that is needed.
    quietly as_root "${apt[@]}" update || true
    together_or_singly "${apt[*]} install --no-install-recommends --no-remove --no-upgrade" "$@"
}

install_dnf() {
    together_or_singly "dnf install --assumeyes --setopt=install_weak_deps=False" "$@" && return
    say "on RHEL and its rebuilds, some of these are in the CRB and EPEL repositories"
    return 1
}

# install_packages GROUP...: a failure is not the end, because what is missing may be there under
# another name. If it is not, the build says so.
install_packages() {
    local manager missing=()
    if command -v apt-get >/dev/null; then
        manager=apt
    elif command -v dnf >/dev/null; then
        manager=dnf
    else
        say "found neither apt nor dnf; scripts/packages lists what is needed"
        return 0
    fi
    mapfile -t missing < <("missing_$manager" "$@")
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    "install_$manager" "${missing[@]}" || say "could not install them; trying without"
}

# configure FOLDER [CMAKE-OPTION...]: a folder that is already set up keeps its generator.
configure() {
    local generator=()
    if [[ ! -e $1/CMakeCache.txt ]] && command -v ninja >/dev/null; then generator=(-G Ninja); fi
    quietly cmake -S "$ROOT" -B "$1" "${generator[@]}" "${@:2}"
}

# build FOLDER [CMAKE-OPTION...]: goes on after an error, so that one run shows them all.
build() {
    local keep_going=(-k)
    if [[ -e $1/build.ninja ]]; then keep_going=(-k 0); fi
    quietly cmake --build "$1" --parallel "$(nproc)" "${@:2}" -- "${keep_going[@]}" 2>&1 |
        sed -E '/^\[[0-9 /%]+\] /d' >&2
    return "${PIPESTATUS[0]}"
}

# Lowers this shell and its children to the CPU time that nothing else wants.
yield_cpu() {
    local self=$BASHPID
    renice -n 19 -p "$self" >/dev/null
    chrt --idle --pid 0 "$self" 2>/dev/null || true
}

# in_spare_time LOG CMD...: starts CMD in the background as a process group of its own, so that
# stop_job $! ends all of it.
in_spare_time() {
    set -m
    (
        yield_cpu
        "${@:2}"
    ) </dev/null >"$1" 2>&1 &
    set +m
}

stop_job() {
    kill -- "-$1" 2>/dev/null || true
}
