# shellcheck shell=bash
# Healthy servers as folders for --sysroot, laid out as the kernel lays out /sys and /proc.
#
#   server_nvme ROOT    two sockets and 24 NVMe drives at /mnt/drive{1...24}: 1-12 on root ports of
#                       node 0, and 13-24 behind a switch on node 1 with NVMe multipath. It boots
#                       from LVM on a SATA disk, and has two 100 Gbit ports in an LACP bond
#   server_sas ROOT     60 disks at /mnt/drive{1...60} behind one HBA and two expanders. 1-56 are
#                       SAS and 57-60 SATA. It boots from NVMe, and has two 25 Gbit ports in a bond
#
# To plant a fault, change a file. These print the folders:
#
#   server_block ROOT N, server_hardware ROOT N, server_pci ROOT N, server_phy ROOT N   of drive N

# _put FOLDER NAME=VALUE...
_put() {
    local pair
    [[ -d $1 ]] || mkdir -p "$1"
    for pair in "${@:2}"; do printf '%s\n' "${pair#*=}" >"$1/${pair%%=*}"; done
}

# _link TARGET LINK: relative, like the kernel's. Both are under $root.
_link() {
    local up=${2#"$root"/}
    up=${up//[^\/]/}
    ln -s "${up//\//../}${1#"$root"/}" "$2"
}

# _pci FOLDER VENDOR:DEVICE NODE WIDTH SPEED [MOST_WIDTH MOST_SPEED]
_pci() {
    _put "$1" vendor="0x${2%:*}" device="0x${2#*:}" numa_node="$3" power_state=D0 \
        current_link_width="$4" current_link_speed="$5.0 GT/s PCIe" \
        max_link_width="${6:-$4}" max_link_speed="${7:-$5}.0 GT/s PCIe" \
        aer_dev_correctable=$'RxErr 0\nBadTLP 0\nTOTAL_ERR_COR 0'
    _link "$1" "$root/sys/bus/pci/devices/${1##*/}"
}

# _block FOLDER MAJOR:MINOR SECTORS [ROTATIONAL SCHEDULER]: with no scheduler, a partition.
_block() {
    if (($# > 3)); then
        _put "$1/queue" logical_block_size=512 physical_block_size=4096 rotational="$4" \
            scheduler="$5" write_cache="write back" zoned=none read_ahead_kb=128 \
            max_sectors_kb=1280 iostats=1
        _link "$1" "$root/sys/block/${1##*/}"
    else
        _put "$1" partition=1
    fi
    _put "$1" dev="$2" size="$3" stat="0 0 0 0 0 0 0 0 0 0 0"
    _link "$1" "$root/sys/class/block/${1##*/}"
    _link "$1" "$root/sys/dev/block/$2"
}

# _mount MAJOR:MINOR POINT TYPE SOURCE
_mount() {
    local parent=100
    if [[ $2 == / ]]; then parent=1; fi
    echo "$((mounts++)) $parent $1 / $2 rw,noatime shared:1 - $3 $4 rw" >>"$root/proc/self/mountinfo"
}

# _chassis MODEL SERIAL SOCKETS
_chassis() {
    local cpu
    mkdir -p "$root"/{etc,proc/self,sys/{block,bus/pci/{devices,slots},class/{block,dmi,net},dev/block}}
    _put "$root/sys/devices/virtual/dmi/id" sys_vendor="Example Systems" product_name="$1" \
        product_serial="$2" bios_version=2.4.1
    _link "$root/sys/devices/virtual/dmi/id" "$root/sys/class/dmi/id"
    _put "$root/proc/sys/kernel" osrelease=5.14.0-427.el9.x86_64
    _put "$root/etc" os-release='PRETTY_NAME="Example Linux 9"'
    _put "$root/proc" meminfo="MemTotal:       527954312 kB" \
        cpuinfo=$'processor\t: 0\nmodel\t\t: 143\nmodel name\t: Example CPU 6430\nflags\t\t: fpu sse2'
    for ((cpu = 0; cpu < 4 * $3; cpu++)); do
        _put "$root/sys/devices/system/node/node$((cpu / 4))"
        _put "$root/sys/devices/system/cpu/cpu$cpu/topology" physical_package_id=$((cpu / 4))
        _put "$root/sys/devices/system/cpu/cpufreq/policy$cpu" scaling_governor=performance \
            scaling_driver=acpi-cpufreq
        ln -s "../cpufreq/policy$cpu" "$root/sys/devices/system/cpu/cpu$cpu/cpufreq"
    done
}

# _interface FOLDER MEGABITS
_interface() {
    _put "$1/statistics" rx_bytes=0 tx_bytes=0 rx_errors=0 rx_dropped=0
    _put "$1" mtu=9000 speed="$2" duplex=full operstate=up type=1
    _link "$1" "$root/sys/class/net/${1##*/}"
}

# _bond ROOT_PORT NODE MEGABITS: a two-port adapter, a bond of both, and a VLAN on that.
_bond() {
    local bond=$root/sys/devices/virtual/net/bond0 port card
    _pci "$1" 8086:352a "$2" 16 16 16 32
    _interface "$bond" $((2 * $3))
    _put "$bond/bonding" mode="802.3ad 4" xmit_hash_policy="layer3+4 1" slaves="ens1f0 ens1f1" \
        ad_aggregator=1
    for port in 0 1; do
        card=$1/0000:f1:00.$port
        _pci "$card" 15b3:101d "$2" 16 16
        ln -s ../../../../bus/pci/drivers/mlx5_core "$card/driver"
        _put "$card/infiniband/mlx5_$port" fw_ver=22.39.1002
        _interface "$card/net/ens1f$port" "$3"
        _put "$card/net/ens1f$port/bonding_slave" mii_status=up state=active ad_aggregator_id=1 \
            link_failure_count=0
        _link "$card" "$card/net/ens1f$port/device"
        _link "$card/net/ens1f$port" "$bond/lower_ens1f$port"
    done
    _interface "$bond.40" $((2 * $3))
    _put "$bond.40" uevent=DEVTYPE=vlan
    _link "$bond" "$bond.40/lower_bond0"
}

# _nvme PCI_FOLDER INDEX NODE [multipath]
_nvme() {
    local controller=$1/nvme/nvme$2 parent identity serial
    printf -v serial 'NV%06d' "$2"
    identity=(model="Example NVMe 7.68TB                     " serial="$serial            " firmware_rev="GDC5902Q")
    _pci "$1" 144d:a80a "$3" 4 16
    _put "$controller/hwmon$2" temp1_input=38850 temp1_max=76850
    _put "$controller" "${identity[@]}" state=live transport=pcie numa_node="$3"
    _link "$1" "$controller/device"
    parent=$controller
    if (($# > 3)); then
        parent=$root/sys/devices/virtual/nvme-subsystem/nvme-subsys$2
        _put "$parent" "${identity[@]}"
        _link "$controller" "$parent/nvme$2"
        _put "$controller/nvme$2c$2n1" hidden=1 size=15002931888 stat="0 0 0 0 0 0 0 0 0 0 0"
        _link "$controller/nvme$2c$2n1" "$root/sys/block/nvme$2c$2n1"
    fi
    _block "$parent/nvme$2n1" "259:$2" 15002931888 0 "[none] mq-deadline"
    _put "$parent/nvme$2n1" wwid="eui.00253800$serial"
    _link "$parent" "$parent/nvme$2n1/device"
}

# _scsi FOLDER NAME MAJOR:MINOR VENDOR MODEL SERIAL ROTATIONAL
_scsi() {
    _block "$1/block/$2" "$3" 39063650304 "$7" "none [mq-deadline] bfq"
    _put "$1" vendor="$4" model="$5" rev=E004 state=running wwid="naa.5000c500$6" ioerr_cnt=0x2 \
        iotmo_cnt=0x0
    printf '\0\x80\0\x0c%12s' "$6" >"$1/vpd_pg80"
    _link "$1" "$1/block/$2/device"
}

_boot_from_lvm() {
    local ahci=$root/sys/devices/pci0000:00/0000:00:17.0 volume=$root/sys/devices/virtual/block/dm-0
    local disk=$ahci/ata1/host0/target0:0:0/0:0:0:0
    _scsi "$disk" sda 8:0 "ATA     " "Example Boot SSD" BOOT0001 0
    _put "$ahci" vendor=0x8086 device=0x1ba2 numa_node=0
    _put "$ahci/ata1/link1/ata_link/link1" sata_spd="6.0 Gbps" hw_sata_spd_limit="<unknown>"
    _block "$disk/block/sda/sda2" 8:2 900000000
    _block "$volume" 253:0 800000000 0 none
    _put "$volume/dm" name=os-root uuid=LVM-abcdef
    _put "$volume/slaves"
    _link "$disk/block/sda/sda2" "$volume/slaves/sda2"
    _mount 253:0 / ext4 /dev/mapper/os-root
}

server_nvme() {
    local root=$1 mounts=100 drive port bus
    local switch=$root/sys/devices/pci0000:80/0000:80:01.0/0000:81:00.0
    _chassis "NV-2400" CH-NV-0001 2
    _boot_from_lvm
    _pci "${switch%/*}" 8086:352a 1 16 16 16 32
    _pci "$switch" 1000:c010 1 16 16
    for ((drive = 1; drive <= 24; drive++)); do
        printf -v port %02x "$drive"
        if ((drive <= 12)); then
            printf -v bus %02x $((0x10 + drive))
            port=$root/sys/devices/pci0000:10/0000:10:$port.0
            _pci "$port" 8086:352a 0 4 16 4 32
            _nvme "$port/0000:$bus:00.0" "$drive" 0
        else
            printf -v bus %02x $((0x80 + drive))
            port=$switch/0000:82:$port.0
            _pci "$port" 1000:c010 1 4 16
            _nvme "$port/0000:$bus:00.0" "$drive" 1 multipath
        fi
        _put "$root/sys/bus/pci/slots/$((100 + drive))" address="0000:$bus:00"
        _mount "259:$drive" "/mnt/drive$drive" xfs "/dev/nvme${drive}n1"
    done
    _bond "$root/sys/devices/pci0000:f0/0000:f0:01.0" 1 100000
}

# _phy PARENT PORT NAME GIGABITS
_phy() {
    _put "$1/$3/sas_phy/$3" negotiated_linkrate="$4.0 Gbit" maximum_linkrate_hw="12.0 Gbit" \
        invalid_dword_count=0 loss_of_dword_sync_count=0
    _put "$1/$2"
    ln -s "../$3" "$1/$2/$3"
}

server_sas() {
    local root=$1 mounts=100 letters=({a..z} {a..b}{a..z}) drive side lane bay name disk
    local hba=$root/sys/devices/pci0000:30/0000:30:01.0/0000:31:00.0 expander end number slot
    _chassis "SAS-6000" CH-SAS-0001 1
    _pci "$root/sys/devices/pci0000:00/0000:00:1c.0" 8086:1bb8 0 4 16
    _nvme "$root/sys/devices/pci0000:00/0000:00:1c.0/0000:01:00.0" 0 0
    _mount 259:0 / xfs /dev/nvme0n1
    _pci "${hba%/*}" 8086:352a 0 8 16 16 32
    _pci "$hba" 1000:00e6 0 8 16
    ln -s ../../../../bus/pci/drivers/mpt3sas "$hba/driver"
    for ((lane = 0; lane < 16; lane++)); do _phy "$hba/host0" "port-0:$((lane / 8))" "phy-0:$lane" 12; done
    for ((drive = 1; drive <= 60; drive++)); do
        side=$(((drive - 1) / 30)) bay=$(((drive - 1) % 30)) name=sd${letters[drive - 1]}
        number=$((drive <= 16 ? 8 : 64 + (drive - 1) / 16)):$(((drive - 1) % 16 * 16))
        expander=$hba/host0/port-0:$side/expander-0:$side
        end=$expander/port-0:$side:$bay/end_device-0:$side:$bay
        disk=$end/target0:0:$drive/0:0:$drive:0
        if ((drive <= 56)); then
            _scsi "$disk" "$name" "$number" "EXAMPLE " "HD20000SAS      " "ZS$((100000 + drive))" 1
        else
            _scsi "$disk" "$name" "$number" "ATA     " "HD20000SATA     " "ZA$((100000 + drive))" 1
        fi
        _phy "$expander" "port-0:$side:$bay" "phy-0:$side:$bay" $((drive <= 56 ? 12 : 6))
        _put "$end/sas_device/${end##*/}" bay_identifier="$bay" enclosure_identifier="0x500a09800$side"
        if ((side == 0)); then # only the first expander has an enclosure service
            printf -v slot 'Slot %02d' "$bay"
            _put "$expander/ses/enclosure/0:0:99:0/$slot" slot="$bay"
            _put "$expander/ses/enclosure/0:0:99:0" id=0x500a098000
            _link "$expander/ses/enclosure/0:0:99:0/$slot" "$disk/enclosure_device:$slot"
        fi
        _mount "$number" "/mnt/drive$drive" xfs "/dev/$name"
    done
    _bond "$root/sys/devices/pci0000:f0/0000:f0:01.0" 0 25000
}

server_block() {
    realpath -e "$1/sys/dev/block/$(awk -v point="/mnt/drive$2" '$5 == point { print $3 }' "$1/proc/self/mountinfo")"
}

server_hardware() {
    local device
    device=$(realpath -e "$(server_block "$@")/device") || return
    if [[ $device == */nvme-subsys* ]]; then realpath -e "$device/nvme$2"; else echo "$device"; fi
}

server_pci() {
    realpath -e "$(server_hardware "$@")/device"
}

server_phy() {
    local hardware
    hardware=$(server_hardware "$@") && realpath -e "${hardware%/end_device-*}"/phy-*/sas_phy/phy-*
}
