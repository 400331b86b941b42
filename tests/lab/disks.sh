# shellcheck shell=bash
# Disks that seek: XFS on a loop device on tests/tools/spindle.c. Unlike a throttle, such a disk
# charges for seeks and flushes, slows every process, and shows as busy in /proc/diskstats.
#
#   lab_disk NAME [rate=40M] [seek=8] [flush=2] [size=1G]
#                                  mounted at $LAB/mnt/NAME; seek and flush are milliseconds
#
# lab_device, lab_drive_freeze and lab_drive_thaw work on it too.

lab_disk() {
    local name=$1 rate=40M seek=8 flush=2 size=1G device
    _lab_settings "rate seek flush size" "${@:2}" || return
    local state=$LAB/drives/$name
    mkdir -p "$state/fuse" && truncate -s "$size" "$state/data" || return
    _lab_make_filesystem xfs "$state/data" || return
    ln -s "$state/fuse/disk" "$state/image" && echo "$name" >>"$LAB/drives.order" || return
    # Outside the lab's cgroup, since the filesystem needs it until it is unmounted.
    _lab_daemon "$LAB/log/disk-$name" spindle "$state/data" "$state/fuse" \
        "$(numfmt --from=auto "$rate")" "$seek" "$flush"
    lab_wait 10 test -e "$state/image" || lab_fail "$(<"$LAB/log/disk-$name")" || return
    device=$(losetup --find --show --direct-io=on "$state/fuse/disk") || return
    echo "$device" >"$state/device"
    echo mq-deadline >"/sys/block/${device##*/}/queue/scheduler" || return
    mount --mkdir -t xfs "$device" "$LAB/mnt/$name" && chmod 1777 "$LAB/mnt/$name"
}

# A loop device keeps its scheduler for its next user.
_lab_release_disks() {
    local fuse device
    for fuse in "$LAB"/drives/*/fuse; do
        [[ -e ${fuse%/*}/device ]] || continue
        device=$(<"${fuse%/*}/device")
        echo none >"/sys/block/${device##*/}/queue/scheduler"
    done
}

# A spindle ends by itself once its loop device has let go.
_lab_remove_disks() {
    local fuse
    for fuse in "$LAB"/drives/*/fuse; do umount --quiet --lazy "$fuse" 2>/dev/null || true; done
}
