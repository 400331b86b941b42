#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# Baseline runs on drives whose rates the test changes.

load helpers

setup() {
    require_lab
    lab_up
    lab_drive d1 rate=40M size=400M
    lab_drive d2 rate=40M size=400M
    export HWCEIL_STATE_DIR=$BATS_TEST_TMPDIR/state HWCEIL_PATHS="$LAB/mnt/d1 $LAB/mnt/d2"
}

teardown() {
    lab_down
}

baseline() {
    capture lab_run "$HW" baseline run --json --quiet --duration 0.7s --block-size 512KiB --threads 4 "$@"
}

sectors_written() {
    awk '{ print $7 }' "/sys/block/$(basename "$(lab_device "$1")")/stat"
}

has_written() {
    (($(sectors_written "$1") > $2))
}

@test "a slowed drive is a regression within the write budget, until it is accepted" {
    export HWCEIL_WRITE_BUDGET=96MiB
    baseline
    assert_status 0
    assert_equal "$stderr" ''
    assert_jq '[.baseline.figures[].state] == ["new", "new", "new", "new"]'

    local before
    before=$(sectors_written d1)
    lab_drive_rate d2 14M 40M
    baseline
    assert_status 1
    assert_matches "$stderr" "^hwceil: regression: [^ ]+ $LAB/mnt/d2 reads [0-9]+% below[^"$'\n'"]*$"
    assert_jq '[.baseline.figures[] | select(.state == "regression") | [.path[-2:], .metric, .measurements]]
        == [["d2", "read", 4]]'
    assert_between "($(sectors_written d1) - $before) * 512" 40e6 "97 * 1048576"
    grep -qx 'hwceil_baseline_regressions 1' "$HWCEIL_STATE_DIR/hwceil.prom"
    "$(lab_tool promtool)" check metrics <"$HWCEIL_STATE_DIR/hwceil.prom"

    hw baseline accept
    assert_status 0
    grep -qx 'hwceil_baseline_regressions 0' "$HWCEIL_STATE_DIR/hwceil.prom"
    baseline
    assert_status 0
    assert_jq 'codes("warn") | index("slow-drive")'
}

@test "a first run is held to a qualification, under its load, and so are later ones" {
    local signed=$BATS_TEST_TMPDIR/signed.json timed=(lab_run "$HW" baseline run --json --quiet --duration 0.5s)
    lab_run "$HW" jbod --quiet --duration 1s --block-size 256KiB --threads 6 -o "$signed" \
        "$LAB/mnt/d{1...2}" >/dev/null
    lab_drive_rate d2 14M 40M
    capture "${timed[@]}" --reference "$signed"
    assert_status 1
    assert_matches "$stderr" "$LAB/mnt/d2 reads [0-9]+% below its qualification"
    assert_jq '.jbod[0].block_size == 262144 and (.baseline.figures | map(.state) ==
        ["ok", "ok", "ok", "regression"] and all(.qualified_bytes_per_second | near(40e6; 20)))'
    hw baseline show --json
    assert_jq '.baseline | [.figures[].state] == ["ok", "ok", "ok", "regression"] and
        .failures[0].path[-2:] == "d2"'

    capture "${timed[@]}" --block-size 128KiB
    assert_status 0
    assert_jq 'any(.findings[]; .code == "not-compared" and .severity == "warn")'
    assert_contains "$output" '256 KiB blocks'

    hw baseline accept
    capture "${timed[@]}" --reference "$signed"
    assert_status 0
    assert_contains "$stderr" accepted

    # A drive that went between sign-off and the first run.
    mount -o remount,ro "$LAB/mnt/d2"
    capture "${timed[@]}" --reference "$signed" --state-dir "$BATS_TEST_TMPDIR/fresh"
    assert_status 1
    assert_contains "$stderr" "$LAB/mnt/d2 has vanished"
}

@test "a vanished drive fails every run, and the others are still measured" {
    mkdir "$LAB/mnt/d2/data"
    HWCEIL_PATHS="$LAB/mnt/d1 $LAB/mnt/d2/data"
    baseline
    rmdir "$LAB/mnt/d2/data"
    baseline
    assert_status 1
    assert_contains "$stderr" "$LAB/mnt/d2/data has vanished"
    assert_jq '.baseline.figures | length == 2'
    baseline "$LAB/mnt/d1"
    assert_status 1
    assert_jq 'codes("fail") == ["regression"]'
    baseline "$LAB/mnt/d1" "$LAB/mnt/typo"
    assert_refused typo
}

@test "drives are lost, and the run is stored, when all of them have turned read-only" {
    baseline --duration 0.2s
    assert_status 0
    # An option that every drive objects to is still a mistake.
    baseline --duration 0.2s --engine nvme
    assert_refused NVMe
    mount -o remount,ro "$LAB/mnt/d1"
    mount -o remount,ro "$LAB/mnt/d2"
    baseline --duration 0.2s
    assert_status 1
    assert_jq '[.findings[] | select(.code == "regression" and (.message | test("read-only"))) |
        .path[-2:]] == ["d1", "d2"]'
    grep -qx 'hwceil_baseline_regressions 2' "$HWCEIL_STATE_DIR/hwceil.prom"
}

@test "an unmounted drive has vanished, and what lies under its folder gets no load" {
    local under=$LAB/mnt/d1/inner before
    mount --mkdir --bind "$LAB/mnt/d2" "$under"
    baseline --duration 0.2s "$under"
    umount "$under"
    assert_status 0
    before=$(sectors_written d1)
    baseline --duration 0.2s "$under"
    assert_status 1
    assert_contains "$stderr" "$under has vanished: nothing is mounted on $under"
    assert_between "$(sectors_written d1) - $before" 0 2000
    grep -qx 'hwceil_baseline_regressions 1' "$HWCEIL_STATE_DIR/hwceil.prom"
}

@test "a busy drive puts runs off without load, and too many in a row fail" {
    baseline
    local failed=$BATS_TEST_TMPDIR/failed
    cp -r "$HWCEIL_STATE_DIR" "$failed"
    baseline --state-dir "$failed" "$LAB/mnt/d2"
    lab_spawn timeout 60 sh -c "while dd if=$(lab_device d2) of=/dev/null bs=1M iflag=direct; do :; done" 2>/dev/null
    local before
    before=$(sectors_written d1)
    baseline --max-skipped 2
    assert_status 0
    assert_jq '.baseline | .status == "busy" and .skipped_runs == 1 and .last_valid_time < .last_run_time'
    grep -qx 'hwceil_verdict{state="incomplete"} 1' "$HWCEIL_STATE_DIR/hwceil.prom"
    baseline --max-skipped 2
    assert_status 1
    assert_jq 'codes("fail") == ["no-valid-run"]'
    # It hides no earlier failure.
    baseline --state-dir "$failed"
    assert_status 0
    assert_contains "$(<"$failed/hwceil.prom")" 'hwceil_verdict{state="fail"} 1' \
        "path=\"$LAB/mnt/d1\",code=\"regression\"} 1" 'hwceil_baseline_regressions 1'
    assert_between "$(sectors_written d1) - $before" 0 2000
    # With no history to say what the drive can do, the other work may show only during the run.
    baseline --state-dir "$BATS_TEST_TMPDIR/fresh"
    assert_jq '.baseline | .status == "busy" and .last_valid_time == 0'
    hw baseline accept --state-dir "$BATS_TEST_TMPDIR/fresh"
    assert_refused 'no valid run'
}

@test "a full disk loses nothing stored, and hides no regression" {
    HWCEIL_STATE_DIR=$LAB/mnt/state
    mount --mkdir -t tmpfs -o size=256k state "$HWCEIL_STATE_DIR"
    baseline
    refute dd if=/dev/zero of="$HWCEIL_STATE_DIR/filler" bs=4k 2>/dev/null
    baseline --metrics-file "$BATS_TEST_TMPDIR/node.prom" "$LAB/mnt/d1"
    local full_status=$status full_stderr=$stderr
    hw baseline list --json
    umount "$HWCEIL_STATE_DIR"
    assert_equal "$full_status" 3
    assert_contains "$full_stderr" 'No space left'
    grep -qx 'hwceil_baseline_regressions 1' "$BATS_TEST_TMPDIR/node.prom"
    assert_jq '.baseline | .stored_runs == 1 and .damaged_files == 0'
}

@test "a slowed link is named, and a node that is down costs only its own figures" {
    lab_nodes 3 rate=200mbit
    for node in node{1..3}; do lab_node_drive "$node" d rate=40M size=400M; done
    local cluster=(--hosts 'node{1...3}' --rsh "$LAB_RSH" --duration 0.4s --net-budget 32MiB "$LAB/data/d")
    baseline "${cluster[@]}"
    assert_jq '[.baseline.figures[] | select(.metric == "link") | .host + ">" + .peer] |
        contains(["node1>node2", "node2>node3", "node3>node1"])'

    lab_node_rate node1 70mbit 200mbit
    mv "$LAB/nodes/node3/pid"{,.away}
    baseline "${cluster[@]}"
    mv "$LAB/nodes/node3/pid"{.away,}
    assert_status 1
    assert_jq '[.findings[] | select(.severity == "fail") | [.code, .host, .peer]] ==
        [["unreachable", "node3", null], ["regression", "node1", "node2"]]'
    assert_jq '.baseline | .status == "valid" and
        [.figures[] | select(.metric == "read") | .host + " " + .state] == ["node1 ok", "node2 ok"]'
    grep -qx 'hwceil_baseline_failure{host="node3",code="unreachable"} 1' "$HWCEIL_STATE_DIR/hwceil.prom"

    # The same when it is lost under load.
    local before run
    before=$(sectors_written node3-d)
    lab_node_rate node1 200mbit
    lab_spawn "$HW" baseline run --quiet --block-size 512KiB --threads 4 "${cluster[@]}" \
        -o "$BATS_TEST_TMPDIR/lost.json" >/dev/null 2>&1
    run=$!
    lab_wait 30 has_written node3-d $((before + 4000))
    lab_node_pids node3 | xargs kill -KILL
    wait "$run" || true
    assert_jq '.exit_status == 3 and codes("fail") == ["unreachable"] and .baseline.status == "valid" and
        [.baseline.figures[] | select(.metric == "read").host] == ["node1", "node2"]' "$BATS_TEST_TMPDIR/lost.json"
}
