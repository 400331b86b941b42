# shellcheck shell=bash
# A lab whose true limits are known: throttled drives, shaped nodes, sshd and MinIO. Needs root.
#
#   source tests/lab/lab.sh        (tests/e2e/helpers.bash does this)
#   lab_up                         makes a lab and exports its folder as $LAB
#   lab_drive d1 read=50M write=20M
#   lab_run hwceil drive "$LAB/mnt/d1"
#   lab_down                       removes it; safe to call twice, or without a lab
#
#   lab_run CMD...                 runs CMD in the lab's cgroup, where the drive limits apply
#   lab_spawn CMD...               the same in the background; $! is CMD itself, ready for signals
#   lab_missing                    prints why this machine cannot hold a lab, or nothing
#
# The other .sh files here each open with their own usage. All state is in files under $LAB, so a
# lab made in bats' setup_file serves every test of the file. Labs share no names and can run side
# by side. A script gets lab_down as its EXIT trap unless it has one; bats files call it in
# teardown. If the shell that called lab_up dies first, a watchdog removes the lab.

LAB_SOURCE=$(cd "${BASH_SOURCE[0]%/*}" && pwd)
LAB_PREFIX=/tmp/hwceil-lab
LAB_CACHE=${LAB_CACHE:-${XDG_CACHE_HOME:-${HOME:-/root}/.cache}/hwceil-tests}

# shellcheck source=tests/lab/drives.sh
source "$LAB_SOURCE/drives.sh"
# shellcheck source=tests/lab/disks.sh
source "$LAB_SOURCE/disks.sh"
# shellcheck source=tests/lab/nodes.sh
source "$LAB_SOURCE/nodes.sh"
# shellcheck source=tests/lab/cpu.sh
source "$LAB_SOURCE/cpu.sh"
# shellcheck source=tests/lab/tools.sh
source "$LAB_SOURCE/tools.sh"
# shellcheck source=tests/lab/ssh.sh
source "$LAB_SOURCE/ssh.sh"
# shellcheck source=tests/lab/minio.sh
source "$LAB_SOURCE/minio.sh"
# shellcheck source=tests/lab/garage.sh
source "$LAB_SOURCE/garage.sh"
# shellcheck source=tests/lab/ceph.sh
source "$LAB_SOURCE/ceph.sh"
# shellcheck source=tests/lab/container.sh
source "$LAB_SOURCE/container.sh"

lab_fail() {
    echo "lab: $*" >&2
    return 1
}

# The hierarchy that throttles block I/O: cgroup v1's blkio, or v2 with the io controller.
_lab_cgroup_root() {
    if [[ -e /sys/fs/cgroup/blkio/blkio.throttle.read_bps_device ]]; then
        echo /sys/fs/cgroup/blkio
    elif grep -qsw io /sys/fs/cgroup/cgroup.controllers; then
        echo /sys/fs/cgroup
    fi
}

lab_missing() {
    if ((EUID != 0)); then
        echo "the lab needs root"
    elif ! losetup --find >/dev/null 2>&1; then
        echo "the lab needs loop devices"
    elif ! unshare --net --uts --mount true 2>/dev/null; then
        echo "the lab needs network and mount namespaces"
    elif [[ ! -w $(_lab_cgroup_root) ]]; then
        echo "the lab needs a writable blkio or io cgroup"
    fi
}

# Sets the caller's variables from KEY=VALUE words: _lab_settings "KEY..." WORD...
_lab_settings() {
    local _keys=$1 _word
    for _word in "${@:2}"; do
        [[ $_word == *=* && " $_keys " == *" ${_word%%=*} "* ]] ||
            lab_fail "${FUNCNAME[1]}: '$_word' is not KEY=VALUE with one of: $_keys" || return
        printf -v "${_word%%=*}" %s "${_word#*=}"
    done
}

# Bats and ctest wait for every holder of their pipes, so what outlives a test must drop them.
_lab_close_inherited() {
    local fd
    for fd in "/proc/$BASHPID/fd/"*; do
        fd=${fd##*/}
        if ((fd > 2 && fd != 255)); then exec {fd}>&-; fi
    done
}

# Starts CMD in a session of its own, as nobody's child: _lab_daemon LOG CMD...
_lab_daemon() {
    (
        _lab_close_inherited
        exec setsid --fork "${@:2}"
    ) </dev/null >>"$1" 2>&1
}

# lab_wait SECONDS CMD...: tries CMD until it succeeds.
lab_wait() {
    local deadline=$((SECONDS + $1)) pause_ms=10
    until "${@:2}"; do
        ((SECONDS <= deadline)) || lab_fail "gave up after $1 s on: ${*:2}" || return
        sleep "${pause_ms}e-3"
        pause_ms=$((pause_ms < 200 ? pause_ms * 2 : pause_ms))
    done
}

lab_up() {
    local root
    root=$(_lab_cgroup_root)
    [[ -w $root ]] || lab_fail "$(lab_missing)" || return
    LAB=$(mktemp -d "$LAB_PREFIX.XXXXXX") || return
    LAB_CGROUP=$root/${LAB##*/}
    export LAB LAB_CGROUP
    if [[ -z ${BATS_VERSION:-} && -z $(trap -p EXIT) ]]; then trap lab_down EXIT; fi
    _lab_daemon /dev/null "$LAB_SOURCE/watchdog" "$$"

    # Shared, so that drives made later appear on the nodes too.
    mount -t tmpfs -o mode=755,size=90% --make-shared lab "$LAB" || return
    mkdir "$LAB"/{data,drives,etc,log,mnt,nodes,sys} || return
    if [[ -e $root/cgroup.subtree_control ]]; then
        echo +io >"$root/cgroup.subtree_control" || return
    fi
    mkdir "$LAB_CGROUP" || return
    export LAB_RSH="$LAB_SOURCE/launch $LAB {host}"
    echo "$LAB_CGROUP" >"$LAB/cgroup"
}

lab_run() {
    "$LAB_SOURCE/enter" "$LAB" - "$@"
}

lab_spawn() {
    # With job control on, the shell does not make a background command ignore SIGINT.
    set -m
    "$LAB_SOURCE/enter" "$LAB" - "$@" 3>&- &
    set +m
}

# Everything the lab starts is in its cgroups, and nothing else is. Succeeds once they are gone.
_lab_kill_members() {
    local group groups=() pids=() result=0
    [[ -e $LAB/cgroup ]] || return 0
    mapfile -t groups <"$LAB/cgroup"
    mapfile -t groups < <(find "${groups[@]}" -depth -type d 2>/dev/null)
    for group in "${groups[@]}"; do
        mapfile -t pids <"$group/cgroup.procs"
        if ((${#pids[@]})); then kill -KILL "${pids[@]}"; fi
        rmdir "$group" || result=1
    done 2>/dev/null
    return "$result"
}

lab_down() {
    [[ ${LAB:-} == "$LAB_PREFIX".* && -d $LAB ]] || return 0
    local result=0
    # A process that waits for a frozen or stalled drive cannot die, so release those first.
    _lab_release_drives
    _lab_release_disks
    lab_wait 20 _lab_kill_members || result=1
    _lab_remove_drives || result=1
    _lab_remove_disks
    if mountpoint -q "$LAB"; then umount --lazy "$LAB" || result=1; fi
    rmdir "$LAB" || result=1
    return "$result"
}
