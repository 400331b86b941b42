#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# `qualify --soak`, and the bytes that --dry-run says will be written.

load helpers
load drive_helpers

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

# laps COUNT: the soak has begun that many.
laps() {
    (($(grep -c 'jbod read (soak' "$LAB/soak.err") >= $1))
}

@test "a soak names the drive that slows, outlives the one that dies, and reports when interrupted" {
    for drive in d1 d2 d3; do lab_drive "$drive" rate=8M size=64M fs=ext4; done
    background soak qualify --soak 18s --duration 0.3s --block-size 64KiB --count 4 --threads 3 \
        --streams 1 --write-limit 12MiB --stall-timeout 2s "$LAB/mnt/d{1...3}"
    local controller=$!
    lab_wait 90 laps 3
    lab_drive_rate d2 2M
    lab_drive_stall d3
    lab_wait 30 laps 8
    kill -TERM "$controller"
    lab_drive_rate d3 8M
    finish soak "$controller"
    recall soak
    assert_status 143
    assert_contains "$stderr" "writes at most 12 MiB to each drive"
    assert_jq '[.findings[] | select(.probe == "soak" and .severity == "fail") | [.code, .path[-2:]]] | sort ==
        [["slow-drive", "d2"], ["stalled", "d3"]]'
    # Writes end once any drive has reached the limit, and which is first is a matter of chance.
    assert_jq '[.soak.drives[].written_bytes / 1048576] | max | . > 11 and . <= 12'
    assert_jq '.soak.drives[0] | .write.bytes_per_second[-1] == 0 and
        (.read.last_bytes_per_second | near(8e6; 25))'
    assert_jq '.soak.drives[2].error and .soak.nics == null'
}

# stated FIELD ARG...: the most that a dry run says a drive of 8 MB/s gets, in FIELD measurements.
stated() {
    lab_run hwceil "${@:2}" --dry-run --json | jq --arg times "$1" '[.plan.items[] |
        (.write_bytes // (.write_seconds // 0) * 8e6) * (.[$times] // 0)] | add | floor'
}

@test "a drive's own counters show no more writes than --dry-run states" {
    local commands=("drive --count 16 --block-size 256KiB" "jbod --duration 2s --threads 2 --block-size 256KiB"
        "objects --duration 1s --write-limit 4MiB"
        "baseline run --write-budget 16MiB --duration 1s --block-size 256KiB --max-busy 100 --state-dir $LAB/state")
    local i words bounds=() before=() pids=()
    for i in "${!commands[@]}"; do
        lab_drive "d$i" rate=8M size=64M fs=ext4
        read -ra words <<<"${commands[i]}"
        bounds[i]=$(stated measurements "${words[@]}" "$LAB/mnt/d$i")
        sync -f "$LAB/mnt/d$i"
        before[i]=$(written_sectors "d$i")
        background "d$i" "${words[@]}" "$LAB/mnt/d$i"
        pids[i]=$!
    done
    for i in "${!commands[@]}"; do
        finish "d$i" "${pids[i]}"
        # From a quarter of the bound, up to all of it and 2 MiB of journal.
        assert_between $((($(written_sectors "d$i") - before[i]) * 512)) $((bounds[i] / 4)) \
            $((bounds[i] + 2 * 1048576))
    done
}
