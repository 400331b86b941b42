#!/usr/bin/env bats
# hwceil drive on directories: true figures, and nothing left behind.

load helpers
load drive_helpers

setup_file() {
    require_lab
    lab_up
    lab_drive d1
    lab_drive 4kn sector=4096 size=400M
}

teardown_file() {
    lab_down
}

setup() {
    D1=$LAB/mnt/d1
    lab_drive_rate d1 0
}

drive() {
    capture lab_run hwceil drive --json "$@"
}

free_bytes() {
    df --output=avail -B1 "$D1" | tail -n 1
}

free_is_at_least() {
    (($(free_bytes) >= $1))
}

free_is_below() {
    (($(free_bytes) < $1))
}

@test "every engine finds a throttled drive's rates" {
    local -A runs
    for engine in io_uring libaio sync; do
        lab_drive "$engine" read=24M write=12M size=400M
        background "$engine" drive "$LAB/mnt/$engine" --engine "$engine" --block-size 256KiB \
            --depth 4 --count 0 --duration 1.5
        runs[$engine]=$!
    done
    for engine in io_uring libaio sync; do
        finish "$engine" "${runs[$engine]}"
        recall "$engine"
        assert_status 0
        assert_jq ".drive[0] | .engine == \"$engine\" and .direct and .write.depth_reached == 4,
            (.write.bytes_per_second | near(12e6; 12)), (.read.bytes_per_second | near(24e6; 12)),
            (.write, .read | .device_bytes >= .total_bytes and .cpu_seconds > 0,
                .latency_ns.p99 >= .latency_ns.p50, (.series.bytes_per_second | length > 3))"
        assert_jq 'codes("warn") + codes("fail") - ["cpu-bound"] == []'
    done
}

@test "the defaults are dd's, and a dry run writes nothing" {
    before=$(written_sectors 4kn)
    drive "$LAB/mnt/4kn" --dry-run
    assert_status 0
    assert_jq ".drive == null, (.plan.items[0] | .space_bytes <= .free_bytes / 2 and .destroys == null)"
    assert_equal "$(written_sectors 4kn)" "$before"
    drive "$D1" --count 2
    assert_jq '.drive[0] | .block_size == 16777216 and .depth == 1 and .pattern == "sequential",
        (.write, .read | .bytes == 33554432), .write.flush_seconds > 0'
    drive "$D1" --block-size 64KiB
    assert_jq '.drive[0] | .write.operations == 64 and .read.operations == 64'
}

@test "the duration ends a count early, and a block slower than the window is still credited" {
    lab_drive_rate d1 0 4M
    drive "$D1" --block-size 4MiB --duration 0.3
    assert_status 0
    assert_jq '.drive[0].write | .operations == 1 and (.bytes_per_second | near(4.2e6; 25))'
    assert_jq '.drive[0].read.working_set_bytes == 4194304'
}

@test "random and wrapped I/O verifies on every engine, on 4Kn too" {
    for engine in io_uring libaio sync; do
        drive "$LAB/mnt/4kn" --engine "$engine" --block-size 12KiB --pattern random --depth 8 \
            --size 3MiB --count 700 --verify
        assert_status 0
        assert_jq '.drive[0].read | .operations == 700 and .working_set_bytes == 3145728'
    done
}

@test "several drives are measured in turn, and each is named" {
    drive "$D1" "$LAB/mnt/4kn" --block-size 1MiB --count 4
    assert_jq 'all(.drive[]; .write.bytes == 4194304 and .read.bytes == 4194304)'
    assert_jq "[.drive[] | [.path, .device]] ==
        [[\"$D1\", \"$(lab_device d1)\"], [\"$LAB/mnt/4kn\", \"$(lab_device 4kn)\"]]"
}

@test "bad input is refused in one line" {
    hw drive "$LAB/mnt/4kn" --block-size 6KiB
    assert_refused "multiple of 4096"
    hw drive "$D1" --block-size 1000
    assert_refused "multiple of 512"
    hw drive "$D1" "$D1/absent"
    assert_refused "$D1/absent" "No such file"
    hw drive "$D1" --size 1MiB
    assert_refused "less than one block"
    hw drive "$D1" --size 5GiB --count 0
    assert_refused "not enough free space"
    hw drive "$D1" --read-only --verify
    assert_refused --verify
    hw drive "$D1" --poll --engine libaio
    assert_refused "--poll needs io_uring"
    hw drive "$D1" --engine nvme
    assert_refused "needs one NVMe drive"
    hw drive "$D1" --engine nvme --destroy-data --yes
    assert_refused "writes nothing"
    hw drive /dev/null
    assert_refused "neither a directory nor a block device"
}

@test "a full or read-only drive is refused" {
    lab_drive small size=64M fs=ext4
    fallocate -l 45M "$LAB/mnt/small/filler"
    hw drive "$LAB/mnt/small"
    assert_refused "not enough free space"
    mount -o remount,ro "$LAB/mnt/small"
    hw drive "$LAB/mnt/small" --block-size 64KiB
    assert_refused "read-only"
}

@test "a user's file is never written, and is read only when asked" {
    head -c 4M /dev/urandom >"$D1/mine"
    before=$(sha256sum "$D1/mine" && stat -c %y "$D1/mine")
    hw drive "$D1/mine" --block-size 1MiB --destroy-data --yes
    assert_refused "is a file"
    drive "$D1/mine" --read-only --block-size 1MiB --count 4
    assert_status 0
    assert_jq '.drive[0] | .write == null and .read.bytes == 4194304 and .read.unwritten == null'
    assert_equal "$(sha256sum "$D1/mine" && stat -c %y "$D1/mine")" "$before"
    rm "$D1/mine"
}

@test "reading a user's file leaves its access time alone" {
    head -c 4M /dev/urandom >"$D1/mine"
    touch -a -d @1000000000 "$D1/mine"
    drive "$D1/mine" --read-only --block-size 1MiB --count 4
    assert_status 0
    assert_equal "$(stat -c %X "$D1/mine")" 1000000000
    rm "$D1/mine"
}

@test "after SIGKILL in mid-write the folder and its free space are as before" {
    lab_drive_rate d1 20M
    before=$(free_bytes)
    for wrapper in env "deny tmpfile --"; do
        # shellcheck disable=SC2086  # The wrapper is several words.
        lab_spawn $wrapper hwceil drive "$D1" --block-size 1MiB --count 300 >/dev/null 2>&1
        controller=$!
        lab_wait 10 free_is_below $((before - 200000000))
        sleep 0.3
        assert_equal "$(ls -A "$D1")" ""
        agent=$(<"/proc/$controller/task/$controller/children")
        kill -KILL "${agent% }" "$controller"
        wait "$controller" || true
        lab_wait 20 free_is_at_least $((before - 1000000))
        assert_equal "$(ls -A "$D1")" ""
    done
}

@test "SIGTERM keeps what was measured, marked as unfinished" {
    lab_drive_rate d1 20M
    before=$(free_bytes)
    lab_spawn hwceil drive "$D1" --block-size 1MiB --count 300 --json >"$BATS_TEST_TMPDIR/out" 2>/dev/null
    lab_wait 10 free_is_below $((before - 200000000))
    lab_wait 10 has_written d1 $(($(written_sectors d1) + 8192))
    kill -TERM $!
    wait $! || status=$?
    assert_status 143
    assert_jq '.incomplete and (.drive[0].write | .error == "interrupted" and .bytes > 0)' \
        "$BATS_TEST_TMPDIR/out"
    lab_wait 5 free_is_at_least $((before - 1000000))
}

@test "figures that no counter confirms are unverified, and O_DIRECT is not dropped silently" {
    mount --mkdir -t tmpfs -o size=64M none "$D1/tmpfs"
    mount --mkdir -t ramfs none "$D1/ramfs"
    drive "$D1/tmpfs" "$D1/ramfs" --block-size 1MiB --count 4 --dry-run
    refusal=$stderr
    drive "$D1/tmpfs" --block-size 1MiB --count 4
    umount "$D1/tmpfs" && rmdir "$D1/tmpfs"
    assert_jq '[.findings[] | select(.code == "unverified")] | length == 1 and (.[0].message | test("tmpfs"))'
    assert_contains "$refusal" "not enough free space"

    head -c 2M /dev/urandom >"$D1/ramfs/file"
    drive "$D1/ramfs/file" --read-only --block-size 1MiB --count 2
    umount "$D1/ramfs" && rmdir "$D1/ramfs"
    assert_jq '.drive[0].direct == false, any(.findings[]; .message | test("ramfs refuses O_DIRECT"))'

    # Reads of space that was reserved but never written do not reach the device.
    fallocate -l 8M "$D1/reserved"
    drive "$D1/reserved" --read-only --block-size 1MiB --count 8
    rm "$D1/reserved"
    assert_jq '.drive[0].read.unwritten, (codes("warn") | contains(["unverified", "unwritten"]))'
}

@test "other I/O on the device is counted and named" {
    lab_drive_rate d1 30M 10M
    before=$(written_sectors d1)
    (lab_wait 20 has_written d1 $((before + 1024)) &&
        dd if="$(lab_device d1)" of=/dev/null bs=1M count=20 iflag=direct status=none) &
    drive "$D1" --block-size 256KiB --count 60
    wait $!
    assert_jq '(.drive[0].other_io_bytes | near(20e6; 15)), (codes("warn") | contains(["other-io"]))'
}

@test "the padding of odd blocks is not other I/O" {
    drive "$D1" --block-size 1536 --size 1536 --count 800 --verify
    assert_status 0
    assert_jq '.drive[0].other_io_bytes == 0'
}

@test "a write limit that cuts --steady short is named" {
    lab_drive_rate d1 8M
    drive "$D1" --block-size 128KiB --steady --duration 1 --steady-limit 1 --write-limit 4MiB
    assert_jq '.findings[] | select(.message | test("write rate had not settled")) | .remedy | test("--write-limit")'
}

@test "a drive throttled down in mid-run gives write-cliff, and --steady finds the lower rate" {
    lab_drive_rate d1 10M 30M
    before=$(written_sectors d1)
    (lab_wait 20 has_written d1 $((before + 60000000 / 512)) && lab_drive_rate d1 10M 8M) &
    drive "$D1" --block-size 128KiB --depth 2 --steady --duration 2.5 --steady-limit 10
    wait $!
    assert_status 0
    assert_jq '.findings[] | select(.code == "write-cliff") | .severity == "warn" and
        (.message | test("from [0-9.]+ MB/s to [0-9.]+ MB/s"))'
    assert_jq '.drive[0].write | .steady and .seconds > 3.5 and
        (.burst_bytes_per_second | near(30e6; 20)) and (.sustained_bytes_per_second | near(8e6; 20))'
}

@test "--sweep finds that a throttled drive needs no depth" {
    lab_drive_rate d1 16M
    drive "$D1" --block-size 64KiB --count 4 --sweep --duration 0.5
    assert_status 0
    assert_jq '.drive[0] | [.sweep[:3][].depth] == [1, 2, 4], (.sweep | length < 8),
        .sweep[2].read.depth_reached == 4, (.sweep[2].write.bytes_per_second | near(16e6; 30)),
        (.saturation_depth | has("write") and has("read"))'
    echo "$output" >"$LAB/sweep.json"
    hw report "$LAB/sweep.json"
    assert_contains "$output" "Depth sweep of" saturate
    jq '.drive[0] |= (.saturation_depth.read = .sweep[-1].depth)' "$LAB/sweep.json" >"$LAB/rising.json"
    hw report "$LAB/rising.json"
    assert_contains "$output" "reads may saturate only deeper"
}

@test "--poll records what was really in force" {
    drive "$D1" --poll --block-size 256KiB --depth 4 --count 16 --verify
    assert_status 0
    assert_jq '.drive[0] | .sqpoll and .iopoll == false and .read.operations == 16'
}

@test "a probe that runs out of CPU says so" {
    capture taskset -c 0 hwceil drive "$LAB/drives" --json --engine sync --block-size 64KiB \
        --size 1MiB --count 0 --duration 0.25
    assert_jq 'codes("warn") | contains(["cpu-bound"])'
}
