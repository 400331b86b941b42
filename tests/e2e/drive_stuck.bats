#!/usr/bin/env bats
# Threads that cannot be killed must not keep the command from ending.

load helpers

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

@test "a filesystem that was frozen before the run" {
    lab_drive d1 size=64M fs=ext4
    lab_drive_freeze d1
    hw drive "$LAB/mnt/d1" --block-size 1MiB --stall-timeout 1 --json
    assert_status 3
    assert_jq 'codes("fail") == ["stalled"] and .seconds < 15'
}

@test "an interrupt brings control back from a dead drive" {
    lab_drive d1 size=64M fs=ext4 rate=4M
    lab_spawn hwceil drive "$LAB/mnt/d1" --engine sync --block-size 128KiB --count 200 --json \
        >"$LAB/out" 2>/dev/null
    run=$!
    sleep 1
    lab_drive_stall d1
    kill -TERM "$run"
    wait "$run" || status=$?
    assert_status 143
    assert_jq '.incomplete and .seconds < 15' "$LAB/out"
}
