# shellcheck shell=dash
# What qemu.bats runs in its one boot. Each `record` leaves NAME.out, NAME.err and NAME.status.
# The three drives are blank. The last one reports that its spare blocks are running out.

hostname guest
record inventory hwceil inventory --json /dev/lab0
mkdir -p /etc && echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
record user su nobody -c 'hwceil inventory --json /dev/lab0'

# While jbod runs, note the kernel's own view of where its threads may run and its buffers lie.
record jbod hwceil jbod --json --destroy-data --yes --threads 2 --size 32MiB --duration 1s /dev/lab0 &
until [ -e jbod.status ]; do
    for agent in $(pidof hwceil); do
        awk '/^Name/ { name = $2 } /^Cpus_allowed_list/ { print name, $2 }' \
            /proc/"$agent"/task/*/status >>threads 2>/dev/null || true
        grep -s ' prefer:.* anon=' "/proc/$agent/numa_maps" >>buffers || true
    done
    sleep 0.5
done

record nvme hwceil drive --json --read-only --block-size 128KiB --depth 4 --engine nvme /dev/lab0
record poll hwceil drive --json --read-only --block-size 128KiB --depth 4 --poll /dev/lab0
record qualify hwceil qualify --json --destroy-data --yes --threads 2 --block-size 1MiB \
    --size 32MiB --duration 1s /dev/lab0

record cpu hwceil cpu --json --duration 0.6s

# Each way of reading must give the bytes that dd gives. A block of 1.5 MiB takes several commands.
dd if=/dev/lab0 of=/tmp/expected bs=1536k count=3 iflag=direct 2>/dev/null
same_bytes() {
    timeout -s KILL 60 engine_cat /dev/lab0 "$@" | cmp - /tmp/expected
}
record bytes-nvme-wait same_bytes nvme wait 1572864 3
record bytes-nvme-poll same_bytes nvme poll 1572864 3
record bytes-io_uring-poll same_bytes io_uring poll 131072 36
record bytes-split-poll same_bytes io_uring poll 1572864 3
record nvme-written hwceil drive --json --block-size 2MiB --count 4 --engine nvme --poll /dev/labg0
record nvme-user su nobody -c 'hwceil drive --engine nvme /dev/lab0'

# Layouts that the test machine's own kernel may lack: an md stripe, and a bond with a member down.
echo md0 >/sys/module/md_mod/parameters/new_array
md=/sys/block/md0/md
echo raid0 >$md/level && echo none >$md/metadata_version && echo 2 >$md/raid_disks
echo 65536 >$md/chunk_size
for slot in 0 1; do
    disk=$(readlink /dev/lab$((slot + 1)))
    cat "/sys/block/$disk/dev" >$md/new_dev
    echo $slot >"$md/dev-$disk/slot"
done
echo active >$md/array_state
bond=/sys/class/net/bond0/bonding
echo balance-xor >$bond/mode && echo layer3+4 >$bond/xmit_hash_policy
for member in port0 port1; do
    ip link add $member type dummy
    echo +$member >$bond/slaves
done
ip link set bond0 up
echo 0 >/sys/class/net/port1/carrier
until grep -q down /sys/class/net/port1/operstate; do sleep 0.1; done
record stacked hwceil inventory --json /dev/md0
