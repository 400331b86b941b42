# shellcheck shell=bash
# A minimal system of this machine's Debian release, to install packages in. One for each lab.
#
#   lab_root                       makes a throw-away copy of it at $LAB/root
#   lab_chroot CMD...              runs CMD there, on the machine's network, so that apt works
#   lab_container [NSPAWN-OPTION...]    boots it, with systemd and without a network
#   lab_in_container CMD...
#
# The system is bootstrapped into $LAB_CACHE once, from the mirror that this machine uses.

_lab_bootstrap() {
    local mirror
    [[ ! -d $2 ]] || return 0
    # shellcheck disable=SC2016  # This is apt's own notation.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $1" | head -n 1)
    rm -rf --one-file-system "$2.new"
    # In a mount namespace, so that an interrupted run leaves no /dev or /proc mounted in the cache.
    unshare --mount mmdebstrap --quiet --variant=apt --skip=cleanup/apt/lists \
        --dpkgopt=force-unsafe-io --include=systemd,systemd-sysv,dbus \
        "$1" "$2.new" ${mirror:+"$mirror"} </dev/null && mv "$2.new" "$2"
}

# Prints the folder of the cached system, which must not be changed.
lab_base_system() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    mkdir -p "$LAB_CACHE" || return
    (flock 9 && _lab_bootstrap "$release" "$LAB_CACHE/$release") 9>"$LAB_CACHE/system.lock" >&2 &&
        echo "$LAB_CACHE/$release"
}

lab_root() {
    local base file
    base=$(lab_base_system) && mkdir "$LAB"/root{,.upper,.work} || return
    mount -t overlay -o "lowerdir=$base,upperdir=$LAB/root.upper,workdir=$LAB/root.work" \
        root "$LAB/root" || return
    for file in hosts resolv.conf; do
        cp --remove-destination "/etc/$file" "$LAB/root/etc/" || return
    done
}

_lab_clean_environment() {
    env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive \
        ${http_proxy:+"http_proxy=$http_proxy"} "$@"
}

lab_chroot() {
    # shellcheck disable=SC2016  # The new shell expands these.
    _lab_clean_environment "$LAB_SOURCE/enter" "$LAB" - unshare --mount sh -ec '
        for dir in dev proc sys; do mount --rbind /$dir "$0/$dir"; done
        exec chroot "$0" "$@"' "$LAB/root" "$@"
}

# Succeeds once systemd has finished starting, whether or not every unit came up.
_lab_container_booted() {
    local supervisor
    read -r supervisor <"$LAB/container.pid" || return
    pgrep --parent "$supervisor" --exact systemd >"$LAB/container.init" &&
        [[ $(lab_in_container systemctl is-system-running) =~ running|degraded ]]
} 2>/dev/null

lab_container() {
    local hierarchy groups=()
    # The container's systemd makes cgroups beneath the ones it starts in.
    for hierarchy in /sys/fs/cgroup/{systemd,unified}; do
        if [[ -e $hierarchy/cgroup.procs ]]; then groups+=("$hierarchy/${LAB##*/}"); fi
    done
    ((${#groups[@]})) || groups=("$LAB_CGROUP/container")
    printf '%s\n' "${groups[@]}" >>"$LAB/cgroup"
    mkdir "${groups[@]}" && lab_node container || return
    # shellcheck disable=SC2016  # The new shell expands these.
    _lab_daemon "$LAB/log/container" "$LAB_SOURCE/enter" "$LAB" container sh -ec '
        for group in $0; do echo $$ >"$group/cgroup.procs"; done
        mount -t tmpfs run /run
        echo $$ >"$LAB/container.pid"
        exec "$@"' "${groups[*]}" systemd-nspawn --quiet --boot --directory "$LAB/root" \
        --machine container --register=no --keep-unit --private-network --link-journal=no \
        --console=passive --capability=CAP_IPC_LOCK "$@"
    lab_wait 60 _lab_container_booted || lab_fail "$(<"$LAB/log/container")"
}

lab_in_container() {
    _lab_clean_environment "$LAB_SOURCE/enter" "$LAB" - \
        nsenter --target "$(<"$LAB/container.init")" --all --root --wd "$@"
}
