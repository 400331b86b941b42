#!/usr/bin/env bats
# hwceil jbod: all drives in one window.

load helpers
load drive_helpers

# The defaults on a slow drive take the longest, so they run beside the other tests.
run_defaults() {
    local controller agent now peak=0
    background slow jbod "$LAB/mnt/slow" --duration 2
    controller=$!
    while agent=$(cat "/proc/$controller/task/$controller/children"); do
        now=$(awk '$1 == "VmHWM:" { print $2 }' "/proc/${agent% }/status") || true
        peak=$((${now:-0} > peak ? now : peak))
        sleep 0.5
    done
    echo "$peak" >"$LAB/slow.peak"
    finish slow "$controller"
}

setup_file() {
    require_lab
    lab_up
    lab_drive slow rate=8M
    run_defaults >/dev/null 2>&1 3>&- &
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

@test "--sweep is shown for the node and for each drive" {
    capture lab_run hwceil jbod "$M/d1" "$M/d2" --threads 2 --block-size 64KiB --duration 0.1 --sweep \
        --size 1MiB --write-limit 4MiB
    assert_contains "$output" "the total, at a depth on each drive" saturate
    assert_matches "$output" "Depth sweep of [^ ]+ $M/d2"
}

@test "an overlay and the filesystem under it take half of the free space between them" {
    mkdir "$M/d3/"{lower,upper,work,merged}
    mount -t overlay -o "lowerdir=$M/d3/lower,upperdir=$M/d3/upper,workdir=$M/d3/work" none "$M/d3/merged"
    jbod "$M/d3" "$M/d3/merged" --threads 2 --dry-run
    umount "$M/d3/merged"
    assert_jq '.plan.items | length == 2 and (map(.space_bytes) | add) <= .[0].free_bytes / 2'
}

@test "with the defaults, an 8 MB/s drive is timed truly, promptly and in under 300 MB" {
    lab_wait 60 test -s "$LAB/slow.status"
    recall slow
    assert_status 0
    assert_between "$(<"$LAB/slow.peak") * 1024" 256e6 300e6
    assert_jq '.seconds < 14, (.jbod[0] | .threads == 64 and .block_size == 4194304,
        (.drives[0] | .write, .read | .depth_reached <= 4 and (.bytes_per_second | near(8e6; 12))))'
}
