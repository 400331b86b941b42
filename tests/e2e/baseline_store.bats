#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# The store, its views and its alert rules. The runs here are on an ordinary folder.

load helpers

setup() {
    export HWCEIL_STATE_DIR=$BATS_TEST_TMPDIR/state
    SAMPLE=$HWROOT/tests/data/format-1/baseline
    TINY=(--quiet --duration 0.1s --size 1MiB --block-size 64KiB --threads 1 --write-budget 16MiB
        --max-busy 100 --min-effect 90 "$BATS_TEST_TMPDIR")
}

@test "a store of format 1 opens whole" {
    cp -r "$SAMPLE" "$HWCEIL_STATE_DIR"
    hw baseline show --json
    assert_status 0
    assert_equal "$stderr" ''
    assert_jq '.baseline | .stored_runs == 2 and .regressions == 1 and
        [.figures[] | select(.state == "regression") | [.path, .metric]] == [["/mnt/d2", "read"]]'
    hw report --json "$HWCEIL_STATE_DIR"/run-000002-*.json
    assert_status 1
    assert_jq 'codes("fail") == ["regression"] and .ceiling.get.bound_by.path == "/mnt/d2"'
}

@test "an empty store is named" {
    hw baseline show
    assert_status 0
    assert_contains "$stderr" "$HWCEIL_STATE_DIR holds no runs"
}

@test "accept, typed by hand, finds the timer's store and metrics" {
    require_lab
    local etc=$BATS_TEST_TMPDIR/default metrics=$BATS_TEST_TMPDIR/node.prom
    cp -r "$SAMPLE" "$HWCEIL_STATE_DIR"
    mkdir "$etc"
    printf '#HWCEIL_STATE_DIR=/n\xe9\r\nHWCEIL_STATE_DIR="%s"\r\n HWCEIL_METRICS_FILE = %s' \
        "$HWCEIL_STATE_DIR" "$metrics" >"$etc/hwceil"
    # shellcheck disable=SC2016  # The new shell expands these.
    local by_hand=(unshare --mount sh -ec 'mount --bind "$0" /etc/default; exec "$@"' "$etc")
    # A store that is named is another one, and must not overwrite the timer's metrics.
    "${by_hand[@]}" "$HW" baseline accept
    refute test -e "$metrics"
    "${by_hand[@]}" env -u HWCEIL_STATE_DIR "$HW" baseline accept
    grep -qx 'hwceil_baseline_stored_runs 2' "$metrics"
}

@test "a damaged file is named and skipped, and one that was only saved again is read" {
    make_history "$HWCEIL_STATE_DIR" 4 "$SAMPLE"/run-000001-*.json
    local files=("$HWCEIL_STATE_DIR"/run-*)
    truncate -s -100 "${files[1]}"
    jq . "${files[2]}" | sed 's/$/\r/' >"$BATS_TEST_TMPDIR/saved"
    mv "$BATS_TEST_TMPDIR/saved" "${files[2]}"
    hw baseline list --json
    assert_status 0
    assert_contains "$stderr" "${files[1]} is damaged"
    assert_jq '.baseline | .stored_runs == 3 and .damaged_files == 1'
}

@test "show draws trends in the terminal and in HTML" {
    make_history "$HWCEIL_STATE_DIR" 40 "$SAMPLE"/run-000001-*.json
    hw baseline show -o "$BATS_TEST_TMPDIR/trends.html"
    assert_contains "$output" '40 runs' /mnt/d2 Trend
    assert_contains "$(<"$BATS_TEST_TMPDIR/trends.html")" '<svg' 'Drive reads'
}

@test "retention is bounded and spares the reference" {
    hw baseline run "${TINY[@]}"
    make_history "$HWCEIL_STATE_DIR" 20 "$HWCEIL_STATE_DIR"/run-000001-*.json
    hw baseline run --keep 7 "${TINY[@]}"
    hw baseline list --json
    assert_jq '[.baseline.runs[].file[4:10] | tonumber] == [1, 2, 3, 4, 5, 21, 22]'
}

@test "one run at a time, no raw writes, and a refusal leaves no folder" {
    hw baseline run /nonexistent
    assert_refused /nonexistent
    hw baseline run --destroy-data "${TINY[@]}"
    assert_refused 'never writes to a raw device'
    hw baseline run --dry-run "${TINY[@]}"
    assert_status 0
    refute test -e "$HWCEIL_STATE_DIR"
    mkdir "$HWCEIL_STATE_DIR"
    capture flock "$HWCEIL_STATE_DIR" "$HW" baseline run "${TINY[@]}"
    assert_refused 'another baseline run'
}

@test "the example alert rules are valid, and use metrics that a run writes" {
    local rules=$HWROOT/systemd/hwceil-alerts.yml name
    "$(lab_tool promtool)" check rules "$rules"
    cp -r "$SAMPLE" "$HWCEIL_STATE_DIR"
    hw baseline run "${TINY[@]}"
    while read -r name; do
        grep -q "^${name}[ {]" "$HWCEIL_STATE_DIR/hwceil.prom"
    done < <(grep -o 'hwceil_[a-z_]*' "$rules")
}

@test "hosts that are all down refuse a first run, and fail a later one" {
    hw baseline run --hosts node1,node2 --rsh false /mnt/d1
    assert_refused 'no host can be reached'
    cp -r "$SAMPLE" "$HWCEIL_STATE_DIR"
    hw baseline run --json --hosts node1,node2 --rsh false /mnt/d1
    assert_status 3
    assert_jq '.baseline | .status == "incomplete" and .regressions == 1 and
        [.failures[] | .host // .code] == ["node1", "node2", "regression"]'
}

@test "a reference is only data, and a useless one is refused" {
    local signed=$BATS_TEST_TMPDIR/signed.json edited=$BATS_TEST_TMPDIR/edited.json
    hw jbod --quiet --duration 0.1s --size 1MiB --block-size 64KiB --threads 1 -o "$signed" "$BATS_TEST_TMPDIR"
    with() {
        jq "$1" "$signed" >"$edited"
        hw baseline run --json --reference "$edited" "${TINY[@]}"
    }
    with '.redacted = true'
    assert_refused redacted
    with 'del(.jbod)'
    assert_refused 'no figures'
    with '.jbod[0] |= (.host = "elsewhere" | del(.drives[].serial, .drives[].wwn))'
    assert_refused 'other machines'
    with '.options.depth = 1e9'
    assert_refused --reference --depth
    refute test -e "$HWCEIL_STATE_DIR"
    with '.options += {hosts: "node1", rsh: "false", remote_path: "/none", sudo: true, deploy: true,
        destroy_data: true, yes: true, write_budget: 1e12, depth: 2}'
    assert_jq '.baseline.status == "valid" and (.options | .depth == 2 and .write_budget == 16777216 and
        (has("hosts") or has("sudo") or has("deploy") or has("destroy_data") | not))'
    truncate -s 100 "$HWCEIL_STATE_DIR/reference.json"
    hw baseline run "${TINY[@]}"
    assert_refused 'give --reference again' reference.json
}
