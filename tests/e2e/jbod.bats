#!/usr/bin/env bats
# hwceil jbod: all drives in one window.

load helpers

setup_file() {
    require_lab
    lab_up
    for name in d1 d2 d3; do lab_drive "$name"; done
}

teardown_file() {
    lab_down
}

setup() {
    M=$LAB/mnt
    for name in d1 d2 d3; do lab_drive_rate "$name" 12M; done
}

jbod() {
    capture lab_run hwceil jbod --json "$@"
}

written_sectors() {
    awk '{ print $7 }' "/sys/block/$(basename "$(lab_device "$1")")/stat"
}

@test "each drive's rate and the total come from one window, with equal streams" {
    lab_drive_rate d3 10M 6M
    jbod "$M/d{1...3}" --threads 7 --block-size 256KiB --duration 2
    assert_jq '.jbod[0] | .threads == 9, all(.drives[]; .streams == 3),
        (.drives[0, 1] | .write, .read | .bytes_per_second | near(12e6; 10)),
        (.drives[2].write.bytes_per_second | near(6e6; 10)),
        (.drives[2].read.bytes_per_second | near(10e6; 10)),
        (.drives[].read.seconds | near(2; 20)),
        .write.bytes == ([.drives[].write.bytes] | add),
        (.write.bytes_per_second | near(30e6; 10)), (.read.bytes_per_second | near(34e6; 10))'
    assert_jq 'all(.findings[]; .code != "shared-device" and .code != "other-io")'
}

@test "drives behind one controller add up to its limit" {
    lab_controller hba rate=16M
    lab_drive c1 rate=12M behind=hba size=400M
    lab_drive c2 rate=12M behind=hba size=400M
    jbod "$M/c1" "$M/c2" --threads 4 --block-size 256KiB --duration 1.5
    assert_jq '.jbod[0] | .write, .read | .bytes_per_second | near(16e6; 15)'
}

@test "with the defaults, an 8 MB/s drive is timed truly, promptly and in under 300 MB" {
    lab_drive_rate d1 8M
    lab_spawn hwceil jbod "$M/d1" --duration 2 --json >"$BATS_TEST_TMPDIR/out" 2>/dev/null
    controller=$! peak=0
    while agent=$(cat "/proc/$controller/task/$controller/children" 2>/dev/null); do
        now=$(awk '$1 == "VmHWM:" { print $2 }' "/proc/${agent% }/status" 2>/dev/null) || true
        peak=$((${now:-0} > peak ? now : peak))
        sleep 0.5
    done
    wait "$controller"
    assert_between "$peak * 1024" 256e6 300e6
    assert_jq '.seconds < 14, (.jbod[0] | .threads == 64 and .block_size == 4194304,
        (.drives[0] | .write, .read | .depth_reached <= 4 and (.bytes_per_second | near(8e6; 12))))' \
        "$BATS_TEST_TMPDIR/out"
}

@test "--write-limit bounds what each drive is given, ramp included" {
    before=$(written_sectors d1)
    jbod "$M/d1" "$M/d2" --write-limit 12MiB --block-size 256KiB --threads 4 --duration 1.5
    assert_status 0
    assert_jq '[.jbod[0].drives[].write.total_bytes] | max == 12582912'
    assert_jq '.jbod[0].drives[].write.bytes_per_second | near(12e6; 25)'
    assert_between "($(written_sectors d1) - $before) * 512" 8e6 13e6
}

@test "a small --size lowers the streams of every drive alike" {
    jbod "$M/d1" "$M/d2" --size 8MiB --dry-run
    assert_status 0
    assert_jq '.plan.items[] | .space_bytes == 8388608 and (.action | test("2 unnamed files"))'
}

@test "two paths on one device are a failure" {
    mkdir -p "$M/d1/a" "$M/d1/b"
    jbod "$M/d1/a" "$M/d1/b" --threads 2 --block-size 256KiB --duration 0.2
    assert_status 1
    assert_jq "[.findings[] | select(.code == \"shared-device\") | .path] == [\"$M/d1/b\"]"
    assert_jq 'all(.findings[]; .code != "other-io" and .code != "unverified")'
}

@test "a path on the system's disk is a warning, and a failure beside real drives" {
    [[ $(findmnt -no SOURCE /) == /dev/* && $(findmnt -no TARGET -T /var/tmp) == / ]] ||
        skip "the root filesystem is not on a disk"
    small=(--threads 2 --block-size 64KiB --write-limit 1MiB --duration 0.1)
    jbod /var/tmp "${small[@]}"
    assert_jq '[.findings[] | select(.code == "os-disk").severity] == ["warn"]'
    jbod /var/tmp "$M/d1" "${small[@]}"
    assert_status 1
    assert_jq '[.findings[] | select(.code == "os-disk") | .path, .severity] == ["/var/tmp", "fail"]'
}
