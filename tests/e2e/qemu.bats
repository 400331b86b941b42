#!/usr/bin/env bats
# A real kernel's NVMe driver, NUMA placement, md and bonding, in one boot of an emulated server.

load helpers
load ../lab/qemu.sh

setup_file() {
    export GUEST=$BATS_FILE_TMPDIR/guest
    [[ -z $(qemu_missing) ]] || return 0
    qemu_run "$GUEST" "$BATS_TEST_DIRNAME/qemu-guest.sh" drives=3 poll_queues=1 read=20M write=20M \
        nvme=smart_critical_warning=1 modules="raid0 bonding dummy" \
        programs="$HWBUILD/tools/engine_cat"
}

setup() {
    [[ -z $(qemu_missing) ]] || unavailable "$(qemu_missing)"
}

# Sets $status, $output and $stderr to those of a command that the guest recorded.
recorded() {
    # shellcheck disable=SC2034  # The assertions read them.
    status=$(<"$GUEST/$1.status") output=$(<"$GUEST/$1.out") stderr=$(<"$GUEST/$1.err")
}

@test "the NVMe drive's model, serial, temperature, link and NUMA node are right" {
    recorded inventory
    assert_status 0
    assert_jq '.findings == [] and (.inventory[0] | .chassis.serial == "LAB-CHASSIS" and .numa_nodes == 2)'
    assert_jq '.inventory[0].drives[0] | .model == "QEMU NVMe Ctrl" and .serial == "LAB-NVME-0"
        and .temperature_celsius == 50 and .warning_celsius == 70 and .health.critical_warning == 0
        and .numa_node == 1 and .bay == "1" and .capacity_bytes == 268435456
        and (.links | length == 1 and (.[0] | .address == "0000:41:00.0" and .width == 1
             and .lane_gigabits == 2.5 and .port_max == {width: 32, lane_gigabits: 16}))'
}

@test "an ordinary user is told what needs root" {
    recorded user
    assert_status 0
    assert_jq '.inventory[0] | .unchecked == ["the chassis serial number", "NVMe health"]
        and (.drives[0] | .serial == "LAB-NVME-0" and (has("health") | not))'
    assert_jq '.findings | length == 1 and (.[0] | .code == "needs-root" and .severity == "info"
        and (.remedy | contains("--sudo")))'
}

@test "each NUMA node's memory is read by its own CPU" {
    recorded cpu
    assert_status 0
    assert_jq '.cpu[0] | [.numa[] | [.node, .threads, .bytes > 0]] == [[0, 1, true], [1, 1, true]]
        and (.numa_memory_bytes | length == 2 and all(near(384 * 1048576; 25)))'
}

@test "jbod's threads and buffers are on the drive's node" {
    recorded jbod
    assert_status 0
    assert_jq '.jbod[0].drives[0] | [.numa_node, .thread_numa_node, .buffer_numa_node] == [1, 1, 1]'
    # The kernel's own account: CPU 1 is node 1.
    assert_contains "$(<"$GUEST/threads")"$'\n' $'hwceil-agent 1\n'
    refute_contains "$(<"$GUEST/threads")"$'\n' $' 0\n'
    assert_contains "$(<"$GUEST/buffers")" " N1="
    refute_contains "$(<"$GUEST/buffers")" " N0="
}

@test "--engine nvme reads through the generic device" {
    recorded nvme
    assert_status 0
    assert_jq '.drive[0] | .engine == "nvme" and .read.bytes > 0 and .thread_numa_node == 1'
}

@test "--poll uses the drive's poll queues" {
    recorded poll
    assert_status 0
    assert_jq '.drive[0] | .sqpoll and .iopoll and .read.device_bytes == .read.total_bytes'
}

@test "qualify reads the link under load, and no counter of errors rose" {
    recorded qualify
    assert_status 0
    assert_jq '.inventory[0].drives[0] | (has("rose") | not)
        and .links[0].under_load == {width: 1, lane_gigabits: 2.5}'
}

@test "a stripe leads to its disks, and the failing one is named" {
    recorded stacked
    assert_status 1
    assert_jq '.inventory[0].drives[0] | .layers == ["raid0"] and .numa_node == 1
        and ([.disks[].serial] | sort) == ["LAB-NVME-1", "LAB-NVME-2"]'
    assert_jq '[.findings[] | select(.severity == "fail") | [.code, .serial, .bay]]
        == [["drive-health", "LAB-NVME-2", "3"]]'
}

@test "a bond's mode, hash policy and dead member are read" {
    recorded stacked
    assert_jq '.inventory[0].nics[] | select(.name == "bond0").bond | .mode == "balance-xor"
        and .hash_policy == "layer3+4" and [.members[] | [.name, .up]] == [["port0", true], ["port1", false]]'
    assert_jq 'any(.findings[]; .code == "bond-degraded" and .message == "its member port1 is down")'
}

@test "passthrough and polling read the right bytes" {
    recorded bytes-nvme-wait
    assert_status 0
    assert_equal "$stderr" "nvme sqpoll=0 iopoll=0"
    for engine in nvme io_uring; do
        recorded "bytes-$engine-poll"
        assert_status 0
        assert_equal "$stderr" "$engine sqpoll=1 iopoll=1"
    done
    # A polled request that the block layer has to split would never complete.
    recorded bytes-split-poll
    assert_status 0
    assert_equal "$stderr" "io_uring sqpoll=1 iopoll=0"
    recorded nvme-written
    assert_status 0
    assert_jq '.drive[0] | .sqpoll and .iopoll and .write == null and
        (.read | .bytes == 8388608 and .unwritten == null)'
}

@test "passthrough says why it cannot run" {
    recorded nvme-user
    assert_refused "cannot read /dev/ng" root
}
