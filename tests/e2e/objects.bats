#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# What a store does to each drive for one object, and the folder in which it is done.

load helpers
load ../lab/kills.sh

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

objects() {
    capture lab_run "$HW" objects --json --duration 0.5s "$@"
}

assert_only_slow() {
    assert_status 1
    assert_jq "[.findings[] | select(.severity != \"info\") | [.severity, .code, .path[-2:]]] ==
        [[\"fail\", \"slow-drive\", \"$1\"]] and (.findings[0].message | contains(\"$2\"))"
}

has_folder() {
    compgen -G "$LAB/mnt/d1/.hwceil-scratch-*/kept/0" >/dev/null
}

@test "a drive with few operations a second is named, and its peers are not" {
    for drive in d1 d2 d3; do lab_drive "$drive" rate=40M; done
    for drive in d1 d2; do lab_drive_iops "$drive" 1000; done
    lab_drive_iops d3 50
    objects "$LAB/mnt/d{1...3}" --duration 1s
    assert_only_slow d3 'small GETs a second'
    assert_jq '.objects[0].drives[2].again.get.operations_per_second | near(50; 50)'
}

@test "a disk with slow syncs is named, and its peers are not" {
    lab_disk d1 seek=1
    lab_disk d2 seek=1 flush=40
    lab_disk d3 seek=1
    objects "$LAB/mnt/d{1...3}" --duration 1s
    assert_only_slow d2 'a sync takes'
    assert_jq '.objects[0].drives[1].sizes[0].sync_ns.p50 > 40e6'
}

@test "syncs that were timed on full CPUs say so" {
    lab_drive d1 rate=40M
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    lab_spawn chrt --idle 0 taskset -c "$cpu" sha256sum /dev/zero &>/dev/null
    capture lab_run taskset -c "$cpu" "$HW" objects --json --duration 1s "$LAB/mnt/d1"
    assert_jq '.objects[0].drives[0].sizes | .[0].sync_cpu_bound and .[1].sync_cpu_bound == null'
}

@test "the drives hold what they held before, whenever the run is killed" {
    kills_setup
    kills_try 8 >"$LAB/wrong"
    assert_equal "$(<"$LAB/wrong")" ''
}

@test "after a power cut the next run removes the folder, but nothing that is mounted in it" {
    lab_drive d1 rate=20M
    lab_spawn "$HW" objects "$LAB/mnt/d1" &>/dev/null
    lab_wait 20 has_folder
    local pids folder=("$LAB"/mnt/d1/.hwceil-scratch-*)
    mapfile -t pids <"$LAB_CGROUP/cgroup.procs"
    kill -STOP "${pids[@]}" && kill -KILL "${pids[@]}"
    lab_wait 20 _kills_nothing_runs
    mkdir "$LAB/mnt/d1/data" && touch "$LAB/mnt/d1/data/file"
    mount --mkdir --bind "$LAB/mnt/d1/data" "${folder[0]}/kept/mounted"

    objects "$LAB/mnt/d1" --duration 0.1s
    assert_jq 'codes("warn") == ["scratch-leftover"]'
    umount "${folder[0]}/kept/mounted"
    objects "$LAB/mnt/d1" --duration 0.1s
    assert_status 0
    assert_contains "$stderr" 'removed the scratch folder'
    assert_equal "$(find "$LAB/mnt/d1" -mindepth 1 -printf '%P ')" 'data data/file '
}

@test "it keeps to the bytes and inodes that --dry-run states" {
    lab_drive d1 fs=ext4
    objects "$LAB/mnt/d1" --dry-run --write-limit 4MiB
    assert_jq '.plan.items[0] | .space_bytes == 4194304 and (.inodes | near(8192; 1)) and
        (.action | contains("4 MiB") and contains("inodes"))'
    objects "$LAB/mnt/d1" --write-limit 4MiB
    assert_status 0
    assert_jq '.objects[0].drives[0] | ([.sizes[].put.bytes] | add < 4194304) and
        (.skipped | contains("no room for shards of 2 MiB"))'
    hw objects "$LAB/mnt/d1" --read-only
    assert_refused --read-only
    hw objects "$(lab_device d1)"
    assert_refused 'raw device'
}

@test "a drive that stops answering is given up, and cleaned when it is back" {
    lab_drive d1 rate=20M
    lab_spawn "$HW" objects "$LAB/mnt/d1" --duration 1s --stall-timeout 1s --json >"$LAB/out" 2>/dev/null
    local controller=$! status=0
    lab_wait 20 has_folder
    lab_drive_freeze d1
    wait "$controller" || status=$?
    assert_status 3
    assert_jq 'codes("fail") == ["stalled"]' "$LAB/out"
    lab_drive_thaw d1
    lab_wait 20 _kills_nothing_runs
    assert_equal "$(ls -A "$LAB/mnt/d1")" ''
}

@test "qualify keeps its ceiling, and says why, where objects cannot be written" {
    mkdir "$LAB/mnt/d1"
    mount -t tmpfs -o size=64M,nr_inodes=12 few "$LAB/mnt/d1"
    hw qualify "$LAB/mnt/d1" --json --duration 0.2s --threads 2 --streams 1 --block-size 1MiB
    assert_status 0
    assert_jq '.ceiling.put.bytes_per_second > 0 and
        any(.findings[]; .code == "not-measured" and (.message | contains("no room")))'
}
