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
