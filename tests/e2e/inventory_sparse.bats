#!/usr/bin/env bats
# Copies of /sys that hold only a few files, as people make by hand.

load helpers

CARD=sys/devices/pci0000:00/0000:00:01.0/0000:01:00.0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# tree NAME ENTRY...: a root with FILE=TEXT and LINK@TARGET in it.
tree() {
    local entry path
    for entry in "${@:2}"; do
        path=$1/${entry%%[=@]*}
        mkdir -p "${path%/*}"
        if [[ $entry == *=* ]]; then echo "${entry#*=}" >"$path"; else ln -s "${entry#*@}" "$path"; fi
    done
}

assert_warns() {
    local root
    for root in "${@:2}"; do
        hw inventory --json --sysroot "$root"
        assert_status 0 || return
        assert_jq "codes(\"warn\") == [\"$1\"]" || return
    done
}

@test "a degraded PCIe link is a warning, however the disk leads to it" {
    local narrow=("$CARD/current_link_width=1" "$CARD/max_link_width=4")
    tree by_place "${narrow[@]}" "$CARD/nvme/nvme0/nvme0n1/size=8" "sys/block/nvme0n1@/$CARD/nvme/nvme0/nvme0n1"
    tree by_class "${narrow[@]}" sys/block/nvme0n1/size=8 "sys/class/nvme/nvme0/device@/$CARD"
    tree by_address sys/bus/pci/devices/0000:01:00.0/{current_link_width=1,max_link_width=4} \
        sys/block/nvme0n1/{size=8,device/address=0000:01:00.0}
    tree scsi "${narrow[@]}" "$CARD/host0/0:0:0:0/block/sda/size=8" "sys/block/sda@/$CARD/host0/0:0:0:0/block/sda"
    tree slow sys/block/nvme0n1/device/device/{current_link_speed="8.0 GT/s",max_link_speed="16.0 GT/s"}
    tree slowest sys/class/net/eth0/device/{current_link_speed="2.5 GT/s",max_link_speed="16.0 GT/s"}
    assert_warns pcie-link by_place by_class by_address scsi slow slowest
}

@test "a bond member that is down is a warning, wherever the copy says so" {
    local net=sys/class/net
    local bond=("$net/bond0/bonding/slaves=eth0 eth1" "$net/eth0/operstate=up")
    local proc=$'proc/net/bonding/bond0=MII Status: up\n\nSlave Interface: eth0\nMII Status: up\n\nSlave Interface: eth1\nMII Status: down'
    tree by_state "${bond[@]}" "$net/eth1/operstate=down"
    tree by_carrier "${bond[@]}" "$net/eth1/carrier=0"
    tree by_proc "${bond[@]}" "$proc"
    tree only_proc "$proc"
    assert_warns bond-degraded by_state by_carrier by_proc only_proc
    tree healthy "${bond[@]}" "${proc/down/up}"
    hw inventory --json --sysroot healthy
    assert_jq '.verdict == "pass" and [.inventory[0].nics[0].bond.members[].up] == [true, true]'
}

@test "NVMe drives are found without sys/block, and namespaces of one are one device" {
    local one=$CARD/nvme/nvme0 two=sys/devices/pci0001:00/0001:00:00.0/nvme/nvme1
    local subsystem=sys/devices/virtual/nvme-subsystem/nvme-subsys
    tree root "$one"/nvme0n{1,2}/size=8 "$one/transport=pcie" "sys/class/nvme/nvme0@/$one" \
        "$two"/nvme1{,c1}n1/size=8 "sys/class/nvme/nvme1@/$two" \
        "${subsystem}2/nvme2n1/size=8" "sys/class/nvme-subsystem/nvme-subsys2@/${subsystem}2"
    hw inventory --json --sysroot root
    assert_status 0
    assert_jq '[.inventory[0].drives[].disk] == ["nvme0n1", "nvme0n2", "nvme1n1", "nvme2n1"]'
    hw inventory --json --sysroot root /dev/nvme0n1 /dev/nvme0n2 /dev/nvme1n1
    assert_jq '[.findings[] | select(.code == "shared-device") | .path] == ["/dev/nvme0n2"]'

    # Without the kernel's multipath, each port of a drive has a disk of its own.
    tree root "${subsystem}0/nvme0@/$one" "${subsystem}0/nvme1@/$two" \
        "sys/class/nvme-subsystem/nvme-subsys0@/${subsystem}0"
    hw inventory --json --sysroot root /dev/nvme0n1 /dev/nvme1n1
    assert_jq 'codes("fail") == ["shared-device"]'

    for volumes in transport=tcp model=nvme_card; do
        tree root "$one/transport=pcie" "$one/$volumes"
        hw inventory --json --sysroot root /dev/nvme0n1 /dev/nvme0n2
        assert_status 0
    done
}

@test "an sosreport gives the system's disk, no images, and what could not be checked" {
    local disk=$CARD/virtio2/block/vda
    tree sos "$disk/queue/rotational=1" "sys/block/vda@/$disk" sys/block/loop0/queue/rotational=1 \
        "$CARD/net/ens3/statistics/rx_bytes=1" "sys/class/net/ens3@/$CARD/net/ens3" \
        $'proc/mounts=/dev/vda1 / ext4 rw 0 0\n/dev/loop0 /snap/core squashfs ro 0 0'
    hw inventory --json --sysroot sos
    assert_jq '[.inventory[0].drives[] | [.disk, .os_disk]] == [["vda", true]]'
    assert_jq '[.findings[].code] == ["unchecked"] and (.findings[0].message
        | contains("links") and contains("models") and contains("speeds"))'
}

@test "a RAID controller's volumes are told from the disks that it passes through" {
    local volume driver channel attributes device count=0
    while read -r volume driver channel attributes; do
        device=$CARD/host0/0:$channel:0:0 count=$((count + 1))
        read -ra attributes <<<"$attributes"
        tree "root$count" "$CARD/driver@/sys/bus/pci/drivers/$driver" "$device/block/sda/size=8" \
            "sys/block/sda@/$device/block/sda" "$device/block/sda/device@/$device" "$device/rev=1" \
            "${attributes[@]/#/$device/}"
        hw inventory --json --sysroot "root$count"
        assert_jq "(codes(\"warn\") == [\"raid\"]) == $volume"
    done <<END
true  megaraid_sas 2 vendor=Lenovo
false megaraid_sas 1 vendor=SEAGATE
true  aacraid      0 level=Mirror
true  aacraid      0 level=Volume
false aacraid      1 level=JBOD
true  mpi3mr       1 vendor=BROADCOM model=MR9660-16i
false mpi3mr       1 vendor=NVMe model=Example
true  smartpqi     1 raid_level=RAID-6
false smartpqi     0 raid_level=N/A
END
}

@test "the X722's dummy link is ignored, and the real one above it is not" {
    local port=$CARD/0000:02:03.0/0000:03:00.0
    tree root "$CARD"/{current,max}_link_{width=8,speed=8.0} "${CARD%/*}"/max_link_{width=8,speed=8.0} \
        "$port"/{,../}{current,max}_link_{width=1,speed=2.5} "$port"/{vendor=0x8086,device=0x37d2} \
        "$port/net/eno1/speed=10000" "sys/class/net/eno1@/$port/net/eno1"
    hw inventory --json --sysroot root
    assert_jq '.findings == []'
    tree root "$CARD/current_link_width=4"
    assert_warns pcie-link root
    tree root "$CARD/current_link_width=8" "$port/device=0x1572"
    assert_warns pcie-slot root
}

@test "a package id of -1 is no socket" {
    tree root sys/devices/system/cpu/cpu{0,1}/topology/physical_package_id=-1
    hw inventory --json --sysroot root
    assert_jq '.inventory[0].cpu == {count: 2}'
}
