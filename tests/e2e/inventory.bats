#!/usr/bin/env bats
# The inventory and its findings, on copies of two servers and on this machine.

load helpers
load ../lab/servers.sh

setup_file() {
    export NVME=$BATS_FILE_TMPDIR/nvme SAS=$BATS_FILE_TMPDIR/sas
    # Bats traces every command of its own shell, which would make these ten times slower.
    bash -ec 'source "$HWROOT/tests/lab/servers.sh"; server_nvme "$NVME"; server_sas "$SAS"'
}

teardown() {
    lab_down
}

# Sets $root to a copy of a server, in which `plant` can change files.
copy_of() {
    root=$BATS_TEST_TMPDIR/root
    cp -al "$1" "$root"
}

plant() {
    rm -f "$1" && echo "$2" >"$1"
}

# The findings of $output, sorted, one a line.
found() {
    jq -r '.findings[] | [.severity, .code, .path // .interface // "-", .message] | join(" ")' <<<"$output" |
        LC_ALL=C sort
}

@test "the healthy NVMe server is described in full, and has no finding" {
    hw inventory --json --sysroot "$NVME" '/mnt/drive{1...24}'
    assert_status 0
    assert_equal "$(found)" ""
    assert_jq '.inventory[0] | .chassis.serial == "CH-NV-0001" and .numa_nodes == 2
        and .cpu == {model: "Example CPU 6430", count: 8, sockets: 2, governor: "performance",
                     frequency_driver: "acpi-cpufreq"}
        and ([.drives[].numa_node] == [range(24) | . / 12 | floor])
        and ([.drives[].bay] == [range(101; 125) | tostring])'
    assert_jq '.inventory[0].drives[12] | .device == "/dev/nvme13n1" and .filesystem == "xfs"
        and .model == "Example NVMe 7.68TB" and .serial == "NV000013" and .firmware == "GDC5902Q"
        and .capacity_bytes == 7681501126656 and .physical_sector_bytes == 4096
        and .scheduler == "none" and .temperature_celsius == 39 and (.os_disk | not)
        and [.links[] | [.address, .width, .shared]]
            == [["0000:8d:00.0", 4, null], ["0000:81:00.0", 16, true]]'
    assert_jq '.inventory[0].nics | map(.name) == ["bond0", "bond0.40", "ens1f0", "ens1f1"]
        and (.[0].bond | .mode == "802.3ad" and .hash_policy == "layer3+4" and (.members | length) == 2)
        and (.[1] | .kind == "vlan" and .physical and .ports == ["ens1f0", "ens1f1"] and .numa_node == 1)
        and (.[2] | .speed_bytes_per_second == 12.5e9 and .mtu == 9000 and .firmware == "22.39.1002")'
}

@test "the healthy SAS server is described in full, and has no finding" {
    hw inventory --json --sysroot "$SAS" '/mnt/drive{1...60}'
    assert_status 0
    assert_equal "$(found)" ""
    assert_jq '.inventory[0].drives | length == 60
        and (.[4] | .serial == "ZS100005" and .bay == "Slot 04" and .transport == "sas" and .rotational
             and .controller.driver == "mpt3sas"
             and [.links[] | [.bus, .width, .lane_gigabits]] == [["sas", 1, 12], ["sas", 8, 12], ["pcie", 8, 16]])
        and (.[59] | .device == "/dev/sdbh" and .bay == "29" and .transport == "sata")'
}

@test "with no path it lists each disk once, and does not judge the boot disk's layout" {
    hw inventory --json --sysroot "$NVME"
    assert_equal "$(found)" ""
    assert_jq '.inventory[0].drives | length == 25 and .[9].mount_point == "/mnt/drive10"
        and (.[24] | .path == "/dev/sda" and .os_disk and .layers == ["lvm", "partition"])'
    hw inventory --json --sysroot "$SAS"
    assert_jq '[.inventory[0].drives[0, 26, 27].disk] == ["nvme0n1", "sdz", "sdaa"]'
    hw inventory --sysroot "$NVME"
    assert_contains "$output" NV000024 CH-NV-0001 bond0
}

@test "each fault planted in the NVMe server is found, and nothing else" {
    copy_of "$NVME"
    plant "$(server_pci "$root" 3)/current_link_width" 1
    plant "$(server_pci "$root" 4)/current_link_speed" "8.0 GT/s PCIe"
    plant "$(server_pci "$root" 5)/current_link_speed" "2.5 GT/s PCIe"
    plant "$root/sys/bus/pci/devices/0000:81:00.0/current_link_width" 8
    plant "$(server_hardware "$root" 6)/firmware_rev" GDC5602Q
    plant "$(server_hardware "$root" 17)/hwmon17/temp1_input" 81850
    plant "$(server_hardware "$root" 18)/state" resetting
    plant "$(server_block "$root" 7)/queue/scheduler" "none [mq-deadline]"
    plant "$(server_block "$root" 8)/queue/logical_block_size" 4096
    plant "$root/sys/class/net/ens1f1/bonding_slave/mii_status" down
    plant "$root/sys/devices/system/cpu/cpufreq/policy5/scaling_governor" powersave
    sed -i '/drive9 /s/xfs/ext4/' "$root/proc/self/mountinfo"
    # Not faults: a slot slower than its drive, and a sleeping drive's link.
    plant "$(server_pci "$root" 10)/../max_link_speed" "8.0 GT/s PCIe"
    plant "$(server_pci "$root" 10)/current_link_speed" "8.0 GT/s PCIe"
    plant "$(server_pci "$root" 11)/power_state" D3hot
    plant "$(server_pci "$root" 11)/current_link_speed" "2.5 GT/s PCIe"

    hw inventory --json --sysroot "$root" '/mnt/drive{1...24}'
    assert_status 0
    assert_equal "$(found)" "\
warn bond-degraded bond0 its member ens1f1 is down
warn cpu-governor - its CPU governor is powersave, not performance
warn drive-health /mnt/drive18 the kernel gives its state as 'resetting'
warn drive-hot /mnt/drive17 it has reached its temperature limit
warn firmware-differs /mnt/drive6 its firmware is GDC5602Q, while 23 of the 24 drives of its model have GDC5902Q
warn not-xfs /mnt/drive9 its filesystem is ext4, not XFS
warn pcie-link - the PCIe link of the switch at 0000:81:00.0 is x8 of x16
warn pcie-link /mnt/drive3 its PCIe link is x1 of x4
warn pcie-link /mnt/drive4 its PCIe link runs at 8 of 16 GT/s
warn pcie-link /mnt/drive5 its PCIe link runs at 2.5 of 16 GT/s
warn setting-differs /mnt/drive7 its scheduler is mq-deadline, while 23 of the 24 drives of its model have none
warn setting-differs /mnt/drive8 its sector size is 4 KiB, while 23 of the 24 drives of its model have 512 B"
    assert_jq '.findings[] | select(.path == "/mnt/drive3") | .serial == "NV000003" and .bay == "103"
        and .chassis_serial == "CH-NV-0001" and (.evidence | length) == 3'
    assert_jq '.findings[] | .derived and (.remedy | length) > 0'
}

@test "each fault planted in the SAS server is found, and nothing else" {
    copy_of "$SAS"
    hba=$root/sys/bus/pci/devices/0000:31:00.0
    plant "$(server_phy "$root" 7)/negotiated_linkrate" "3.0 Gbit"
    plant "$(server_phy "$root" 58)/negotiated_linkrate" "1.5 Gbit"
    plant "$hba/host0/phy-0:2/sas_phy/phy-0:2/negotiated_linkrate" "6.0 Gbit"
    rm "$hba/host0/port-0:1/phy-0:15"
    plant "$hba/current_link_width" 4
    plant "$(server_block "$root" 20)/queue/write_cache" "write through"
    plant "$(server_block "$root" 21)/queue/zoned" host-managed
    plant "$(server_hardware "$root" 22)/rev" E002
    plant "$(server_hardware "$root" 23)/raid_level" "RAID 0"
    plant "$root/sys/class/net/ens1f1/bonding_slave/ad_aggregator_id" 2
    # Drives 59 and 60 become a mirror, with LVM on it.
    virtual=$root/sys/devices/virtual/block
    mkdir -p "$virtual"/md0/{md,slaves/{sdbg,sdbh}} "$virtual"/dm-3/{dm,slaves/md0}
    plant "$virtual/md0/md/level" raid1
    plant "$virtual/dm-3/dm/uuid" LVM-xyz
    plant "$virtual/dm-3/dm/name" data-one
    ln -s ../devices/virtual/block/{md0,dm-3} "$root/sys/block/"
    sed -i -e '/drive60 /d' -e '/drive59 /{s/67:160/253:3/; s,/dev/sdbg,/dev/mapper/data-one,}' "$root/proc/self/mountinfo"

    hw inventory --json --sysroot "$root" '/mnt/drive{1...59}'
    assert_equal "$(found)" "\
warn bond-degraded bond0 its member ens1f1 is idle, outside the active LACP group
warn firmware-differs /mnt/drive22 its firmware is E002, while 55 of the 56 drives of its model have E004
warn lvm /mnt/drive59 it is under LVM
warn pcie-link - the PCIe link of the controller at 0000:31:00.0 is x4 of x8
warn raid /mnt/drive23 it is a RAID controller's volume
warn raid /mnt/drive59 it is part of a software array (raid1)
warn sas-link - the SAS link to the expander on port-0:0 runs at 6 of 12 Gbit/s
warn sas-link - the SAS link to the expander on port-0:1 is x7 of x8
warn sas-link /mnt/drive58 its SAS link runs at 1.5 of 6 Gbit/s
warn sas-link /mnt/drive7 its SAS link runs at 3 of 12 Gbit/s
warn setting-differs /mnt/drive20 its cache mode is write through, while 55 of the 56 drives of its model have write back
warn zoned /mnt/drive21 it is a host-managed zoned drive"
    assert_jq '.inventory[0].drives[58] | .layers == ["lvm", "raid1"] and (has("serial") | not)
        and [.disks[].serial] == ["ZA100059", "ZA100060"]'
}

@test "a card's ports are held against its link together, but for a standby" {
    copy_of "$NVME"
    local card=$root/sys/bus/pci/devices/0000:f1:00 net=$root/sys/class/net
    for file in "$card".{0,1}/current_link_speed "$card.0/../max_link_speed"; do plant "$file" "8.0 GT/s PCIe"; done
    hw inventory --json --sysroot "$root" /mnt/drive1
    assert_equal "$(found)" \
        "warn pcie-slot ens1f0 its PCIe link can carry at most 128 Gbit/s of its card's 2 ports' 200 Gbit/s"
    plant "$net/bond0/bonding/mode" "active-backup 1"
    plant "$net/ens1f0/bonding_slave/state" backup
    hw inventory --json --sysroot "$root" /mnt/drive1
    assert_equal "$(found)" ""
}

@test "a team's dead member is found, and a VRF or Open vSwitch is no team" {
    copy_of "$NVME"
    local net=$root/sys/class/net
    rm -r "$net"/bond0/bonding "$net"/ens1f?/bonding_slave
    ln -s /sys/class/net/bond0 "$net/ens1f0/master"
    plant "$net/ens1f1/operstate" down
    hw inventory --json --sysroot "$root" /mnt/drive1
    assert_equal "$(found)" "warn bond-degraded bond0 its member ens1f1 is down"
    assert_jq '[.inventory[0].nics[].kind] == ["team", "vlan", "ethernet", "ethernet"]'
    plant "$net/bond0/flags" 0x481
    hw inventory --json --sysroot "$root" /mnt/drive1
    assert_equal "$(found)" ""
    rm "$net/bond0/flags"
    mv "$net/bond0" "$net/ovs-system"
    ln -sfn /sys/class/net/ovs-system "$net/ens1f0/master"
    hw inventory --json --sysroot "$root" /mnt/drive1
    assert_matches "$(found)" '^info unchecked - could not check the adapter behind an Open vSwitch bridge [^.]*is\)$'
}

@test "both links of a dual-port drive are checked" {
    copy_of "$NVME"
    local port=$root/sys/devices/pci0000:c0/0000:c0:01.0
    _pci "$port" 8086:352a 1 2 16
    _pci "$port/0000:c1:00.0" 144d:a80a 1 1 16 2 16
    _put "$port/0000:c1:00.0/nvme/nvme40" state=connecting transport=pcie
    _link "$port/0000:c1:00.0/nvme/nvme40" "$(server_block "$root" 13)/../nvme40"
    hw inventory --json --sysroot "$root" /mnt/drive13
    assert_equal "$(found)" "\
warn drive-health /mnt/drive13 the kernel gives its state as 'connecting'
warn pcie-link /mnt/drive13 the PCIe link of its other port at 0000:c1:00.0 is x1 of x2"
    assert_jq '.inventory[0].drives | length == 1 and .[0].other_controllers[0].address == "0000:c1:00.0"'
}

@test "links whose rates are unknown, as under smartpqi, are no fault" {
    copy_of "$SAS"
    plant "$(server_phy "$root" 7)/negotiated_linkrate" Unknown
    hw inventory --json --sysroot "$root" /mnt/drive7
    assert_equal "$(found)" ""
    assert_jq '[.inventory[0].drives[0].links[].shared] == [true, true]'
}

@test "copies of several hosts merge, and the odd one out is named" {
    copy_of "$NVME"
    for host in n1 n2 n3; do
        plant "$root/proc/sys/kernel/hostname" "$host"
        if [[ $host == n3 ]]; then
            plant "$root/sys/class/net/bond0/mtu" 1500
            plant "$root/sys/class/dmi/id/bios_version" 2.1.0
        fi
        hwceil inventory --sysroot "$root" /mnt/drive1 -o "$BATS_TEST_TMPDIR/$host.json" >/dev/null
    done
    hw report --json "$BATS_TEST_TMPDIR"/n?.json
    assert_jq '[.findings[] | [.host, .code]] | sort == [["n3", "firmware-differs"], ["n3", "mtu-differs"]]'
}

@test "an unmounted drive and two paths on one disk fail" {
    hw inventory --json --sysroot "$NVME" /mnt/drive1 /mnt/drive1/sub /mnt/drive25
    assert_status 1
    assert_jq '[.findings[] | select(.severity != "info") | [.code, .path]]
        == [["shared-device", "/mnt/drive1/sub"], ["os-disk", "/mnt/drive25"]]'
}

@test "a partial capture, with only /proc/mounts and /sys/block, gives the same drives" {
    copy_of "$NVME"
    awk '{ print $10, $5, $9, $6, 0, 0 }' "$root/proc/self/mountinfo" >"$root/proc/mounts"
    rm -r "$root/proc/self" "$root/sys/dev" "$root/sys/class/block"
    paths=('/mnt/drive{1...24}' /var/lib /dev/sda2)
    hw inventory --json --sysroot "$NVME" "${paths[@]}"
    whole=$(jq -S '.inventory[0].drives | map(del(.mount_options))' <<<"$output")
    hw inventory --json --sysroot "$root/" "${paths[@]}"
    assert_equal "$(jq -S '.inventory[0].drives | map(del(.mount_options))' <<<"$output")" "$whole"
}

@test "what cannot be read is unknown, and no link leads out of the root" {
    copy_of "$NVME"
    hardware=$(server_hardware "$root" 1)
    echo outside >"$BATS_TEST_TMPDIR/outside"
    ln -sf "$BATS_TEST_TMPDIR/outside" "$hardware/serial"
    ln -sf ../../../../../../../../outside "$hardware/model"
    rm "$hardware/firmware_rev" && ln -s firmware_rev "$hardware/firmware_rev"
    rm "$hardware/state" && mkfifo "$hardware/state"
    plant "$(server_pci "$root" 1)/current_link_speed" Unknown
    plant "$(server_pci "$root" 1)/current_link_width" 255
    hw inventory --json --sysroot "$root" /mnt/drive1
    assert_status 0
    assert_jq '.inventory[0].drives[0] | .disk == "nvme1n1"
        and ([.serial, .model, .firmware, .state, .links] | all(. == null))'
    mkdir "$BATS_TEST_TMPDIR/empty"
    hw inventory --json --sysroot "$BATS_TEST_TMPDIR/empty" /mnt/drive1
    assert_status 0
    assert_jq '.inventory[0].drives == [{path: "/mnt/drive1"}]'
    assert_jq '.verdict == "warn" and codes("warn") == ["unchecked"]'
}

@test "a wrong root or path is refused" {
    hw inventory --sysroot "$BATS_TEST_TMPDIR/none"
    assert_refused --sysroot "No such file"
    hw inventory --sysroot "$NVME/proc/meminfo"
    assert_refused "not a folder"
    hw inventory --sysroot "$NVME" /dev/sdz
    assert_refused "no block device /dev/sdz"
    hw inventory --sysroot "$NVME" mnt/drive1
    assert_refused relative
    hw inventory "$BATS_TEST_TMPDIR/none"
    assert_refused "cannot find"
}

@test "the lab's drives and nodes are described, and raise no warning" {
    require_lab
    lab_up
    lab_drive d1 sector=4096
    lab_drive d2 fs=ext4
    lab_drive d3 fs=none
    lab_node n1
    lab_node n2
    hw inventory --json --hosts n1,n2 --rsh "$LAB_RSH" "$LAB/mnt/d1" "$LAB/mnt/d2" "$(lab_device d3)" /dev/shm
    assert_status 0
    assert_jq '.verdict == "pass" and [.inventory[].host] == ["n1", "n2"]'
    assert_jq '.inventory[] | (.drives[0] | .device == "'"$(lab_device d1)"'" and .filesystem == "xfs"
            and .logical_sector_bytes == 4096 and .transport == "loop" and .free_bytes > 0)
        and (.drives[2] | .capacity_bytes > 0 and (has("filesystem") | not))
        and (.drives[3] | .filesystem == "tmpfs" and (has("device") | not))
        and (.nics | length == 1 and (.[0] | (.physical | not) and (.addresses[0] | startswith("198.18."))))'
}
