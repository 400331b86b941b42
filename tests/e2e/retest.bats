#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# `retest`: a repair clears just what was repaired, and the saved file is only data.

load helpers
load net_helpers

teardown() {
    lab_down
}

# saved [JQ]: prints the path of a run on one remote host whose one drive had an error.
saved() {
    jq -n '{format: 1, command: "qualify", started: "2020-01-01T00:00:00Z", incomplete: true,
        options: {profile: "quick", duration: 1, hosts: "node1"},
        topology: {pools: [{hosts: ["node1"], paths: ["/mnt/d1"]}]},
        findings: [{code: "io-error", severity: "fail", host: "node1", path: "/mnt/d1", message: "dead"}]}
        | '"${1:-.}" >"$BATS_TEST_TMPDIR/saved.json"
    echo "$BATS_TEST_TMPDIR/saved.json"
}

@test "a retest fails as the run did, and passes once the drive is mended" {
    require_lab
    lab_up
    for drive in d1 d2 d3; do lab_drive "$drive" rate=8M size=64M fs=ext4; done
    lab_drive_rate d2 2M
    capture lab_run hwceil jbod --duration 1s --block-size 128KiB --threads 3 --size 16MiB \
        -o "$LAB/run.json" "$LAB/mnt/d{1...3}"
    assert_status 1
    capture lab_run hwceil retest "$LAB/run.json" --json -o "$LAB/again.json"
    assert_status 1
    assert_jq '.retest | .cleared == [] and (.remaining | map(.path[-2:]) | unique) == ["d2"]'

    lab_drive_rate d2 8M
    capture lab_run hwceil retest "$LAB/again.json" --require-drive-write 4MB/s -o "$LAB/after.json"
    assert_status 0
    assert_contains "$output" cleared Sign-off --require-drive-write "Not checked"
    assert_jq '.retest.cleared[0].rates[0] | .after_bytes_per_second > 2 * .before_bytes_per_second' \
        "$LAB/after.json"
    assert_jq '(.runs | length) == 3 and .jbod[0].run == 3 and .jbod[0].block_size == 131072 and
        (.sign_off.requirements[0] | .verdict == "pass" and .run == 3 and .margin > 0)' "$LAB/after.json"
}

@test "a NIC that is still slow gets a short test, and a mended one the whole mesh" {
    require_lab
    lab_up
    lab_nodes 3 rate=48mbit
    lab_node_rate node2 16mbit
    mesh 3 -o "$LAB/run.json"
    assert_status 1
    hw retest --json --rsh "$LAB_RSH" "$LAB/run.json" -o "$LAB/again.json"
    assert_status 1
    assert_blames '["slow-nic node2 tx", "slow-nic node2 rx"]'
    assert_jq '[.net.nodes[].run] == [1, 2, 1] and all(.net.links[]; .run == 1)'
    assert_jq '[.findings[] | select(.code == "not-measured") | .host] == ["node2"]'

    lab_node_rate node2 48mbit
    hw retest --json --rsh "$LAB_RSH" "$LAB/again.json"
    assert_status 0
    assert_jq '(.net.lockstep.hosts | length) == 3 and all(.findings[]?; .code != "not-measured")'
    assert_jq '.retest.cleared | length == 2 and
        all(.rates[0] | .after_bytes_per_second > 2 * .before_bytes_per_second)'
}

@test "a launcher, a remote path, --sudo and --deploy in the file are not acted on" {
    local file log=$BATS_TEST_TMPDIR/log
    # shellcheck disable=SC2016  # They are the script's own.
    printf '#!/bin/sh\necho "$0 $*" >>%s\nexit 255\n' "$log" |
        tee "$BATS_TEST_TMPDIR/planted" >"$BATS_TEST_TMPDIR/ssh"
    chmod +x "$BATS_TEST_TMPDIR/"{planted,ssh}
    file=$(saved ".options += {rsh: \"$BATS_TEST_TMPDIR/planted\", remote_path: \"/planted\",
        sudo: true, deploy: true, deploy_dir: \"/planted\"}")
    PATH=$BATS_TEST_TMPDIR:$PATH hw retest "$file"
    assert_status 2
    assert_contains "$(<"$log")" /ssh node1
    refute_contains "$(<"$log")" planted sudo
}

@test "what the command line would refuse is refused in a file" {
    hw retest --rsh false "$(saved '.options += {destroy_data: true, yes: true}')"
    assert_refused "give --destroy-data again"
    hw retest --rsh false "$(saved '.topology.pools[0].hosts = ["-oProxyCommand=x"]')"
    assert_refused "is not a host name"
    hw retest --rsh false "$(saved '.topology.pools[0].paths = ["d1"]')"
    assert_refused "not a full path"
    hw retest --rsh false "$(saved '.options.depth = 1e9')"
    assert_refused --depth "too large"
    hw retest --rsh false "$(saved '.redacted = true')"
    assert_refused redacted
    hw retest --rsh false "$(saved '.started = "2999-01-01T00:00:00Z"')"
    assert_refused "after now"
}

@test "a run with nothing in doubt starts no agent" {
    hw retest --rsh false --json "$(saved 'del(.findings, .incomplete)')"
    assert_status 0
    assert_jq '.retest.cleared == []'
}
