# shellcheck shell=bash
# Throttled drives: loop devices on memory. The limits hold under lab_run and on the nodes.
#
#   lab_drive NAME [read=RATE] [write=RATE] [rate=RATE] [size=1G] [sector=512|4096]
#             [fs=xfs|ext4|none] [behind=CONTROLLER]
#                                  mounted at $LAB/mnt/NAME; fs=none leaves a blank raw device
#   lab_controller NAME [read=RATE] [write=RATE] [rate=RATE]
#                                  a limit that the drives behind it share
#   lab_drive_rate NAME READ [WRITE]    changes a drive's or controller's limits, also in mid-run
#   lab_drive_iops NAME READ [WRITE]    limits operations a second
#   lab_drive_stall NAME           no I/O completes until the next lab_drive_rate
#   lab_drive_freeze NAME, lab_drive_thaw NAME
#   lab_device NAME                prints /dev/loopN
#   lab_image NAME                 prints the file behind the device, to damage or compare it
#
# A RATE is bytes a second: 50M is 50,000,000, 50Mi is 50 * 2^20, and 0 is no limit. The kernel
# hands out the allowance in slices of 0.1 s, so a window of a few seconds reads 2-4% high.
# XFS needs a size of at least 300M.

lab_device() {
    echo "$(<"$LAB/drives/$1/device")"
}

lab_image() {
    readlink "$LAB/drives/$1/image"
}

_lab_make_filesystem() {
    case $1 in
    xfs) mkfs.xfs -q -K "$2" ;;
    # Left to itself, ext4 would write its tables in the background of a measurement.
    ext4) mkfs.ext4 -q -b 4096 -m 0 -N 16384 -E lazy_itable_init=0,lazy_journal_init=1 "$2" ;;
    *) lab_fail "fs=$1 is not xfs, ext4 or none" ;;
    esac
}

lab_drive() {
    local name=$1 read='' write='' rate=0 size=1G sector=512 fs=xfs behind=''
    _lab_settings "read write rate size sector fs behind" "${@:2}" || return
    local state=$LAB/drives/$name image=$LAB/drives/$name/data direct=off device
    if [[ $behind ]]; then
        [[ -d $LAB/mnt/$behind ]] || lab_fail "no controller named $behind" || return
        image=$LAB/mnt/$behind/$name direct=on
    fi
    mkdir "$state" && ln -s "$image" "$state/image" && truncate -s "$size" "$image" || return
    echo "$name" >>"$LAB/drives.order"
    device=$(losetup --find --show --sector-size "$sector" --direct-io=$direct "$image") || return
    echo "$device" >"$state/device"
    if [[ $fs != none ]]; then
        _lab_make_filesystem "$fs" "$device" || return
        mount --mkdir -t "$fs" "$device" "$LAB/mnt/$name" || return
        chmod 1777 "$LAB/mnt/$name"
    fi
    lab_drive_rate "$name" "${read:-$rate}" "${write:-$rate}"
}

lab_controller() {
    lab_drive "$1" size=64G "${@:2}"
}

# _lab_throttle NAME bps|iops READ WRITE
_lab_throttle() {
    local device number read=$3 write=$4
    read -r device <"$LAB/drives/$1/device" || return
    read -r number <"/sys/block/${device##*/}/dev" || return
    if [[ $read$write == *[!0-9]* ]]; then
        read=$(numfmt --from=auto "$read") && write=$(numfmt --from=auto "$write") || return
    fi
    if [[ -e $LAB_CGROUP/io.max ]]; then
        echo "$number r$2=${read/#0/max} w$2=${write/#0/max}" >"$LAB_CGROUP/io.max"
    else
        echo "$number $read" >"$LAB_CGROUP/blkio.throttle.read_$2_device" &&
            echo "$number $write" >"$LAB_CGROUP/blkio.throttle.write_$2_device"
    fi
}

lab_drive_rate() {
    _lab_throttle "$1" bps "$2" "${3:-$2}"
}

lab_drive_iops() {
    _lab_throttle "$1" iops "$2" "${3:-$2}"
}

# Two bytes a second is the lowest limit that both cgroup versions take.
lab_drive_stall() {
    lab_drive_rate "$1" 2
}

lab_drive_freeze() {
    fsfreeze --freeze "$LAB/mnt/$1"
}

lab_drive_thaw() {
    fsfreeze --unfreeze "$LAB/mnt/$1"
}

# Controllers come before their drives here, and after them in _lab_remove_drives.
_lab_release_drives() {
    local name names=()
    [[ -e $LAB/drives.order ]] || return 0
    mapfile -t names <"$LAB/drives.order"
    for name in "${names[@]}"; do
        lab_drive_rate "$name" 0 2>/dev/null || true
        lab_drive_iops "$name" 0 2>/dev/null || true
    done
    for name in "${names[@]}"; do
        lab_drive_thaw "$name" 2>/dev/null || true
    done
}

_lab_remove_drives() {
    local name device result=0
    [[ -e $LAB/drives.order ]] || return 0
    for name in $(tac "$LAB/drives.order"); do
        umount --quiet --recursive --lazy "$LAB/mnt/$name" 2>/dev/null || true
        # Found by its file: had a test detached the device, the number could be another lab's now.
        for device in $(losetup --noheadings --output NAME --associated "$LAB/drives/$name/image"); do
            losetup --detach "$device" || result=1
        done
    done
    return "$result"
}
