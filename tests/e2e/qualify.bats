#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# One server, with drives whose true rates are known.

load helpers

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

qualify() {
    capture lab_run "$HW" qualify --json --duration 1s --block-size 1MiB --count 4 --streams 1 "$@"
}

@test "a drive at half speed is named, and the PUT ceiling follows it and not the sum" {
    for drive in d1 d2 d4; do lab_drive "$drive" rate=40M; done
    lab_drive d3 rate=20M
    qualify "$LAB/mnt/d{1...4}"
    assert_status 1
    assert_jq '[.findings[] | select(.severity == "fail") | [.code, .path[-2:]]] == [["slow-drive", "d3"]]'
    assert_jq 'codes("warn") | index("controller") | not'
    # 2+2: each drive takes half of every byte. The sum would promise 70 MB/s.
    assert_jq '.ceiling.put | (.bytes_per_second | near(40e6; 15)) and .bound_by.path[-2:] == "d3"'
    assert_jq '.jbod[0].drives[2].retested and (.drive | length == 4) and .net.links[0].loopback'
}

@test "drives behind one throttled controller give controller, not slow-drive" {
    lab_controller hba rate=48M
    for drive in d1 d2 d3 d4; do lab_drive "$drive" rate=40M behind=hba; done
    # A flush waits up to a slice of the throttle, which is a tenth of a 1 s window.
    qualify "$LAB/mnt/d{1...4}" --duration 2.5s
    assert_status 0
    assert_jq 'codes("warn") | index("controller")'
    assert_jq '.ceiling.put | (.bytes_per_second | near(24e6; 15)) and .bound_by.resource == "controller"'
}

@test "an interrupt ends the run with no ceiling, and blames no drive" {
    lab_drive d1 rate=20M
    lab_spawn "$HW" qualify "$LAB/mnt/d1" >"$BATS_TEST_TMPDIR/out" 2>"$BATS_TEST_TMPDIR/err"
    local controller=$! status=0
    lab_wait 30 grep -q '^  drive write' "$BATS_TEST_TMPDIR/err"
    kill -TERM "$controller"
    wait "$controller" || status=$?
    assert_status 143
    assert_contains "$(<"$BATS_TEST_TMPDIR/out")" INCOMPLETE 'No ceiling'
    refute_contains "$(<"$BATS_TEST_TMPDIR/out")" failed FAIL
}
