#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# The CPU probe. The machine is busy with other tests, so nothing here expects idle CPUs.

load helpers

teardown() {
    lab_down
}

on_nodes() {
    hw cpu --hosts 'node{1...4}' --rsh "$LAB_RSH" --duration 0.6s --json
}

@test "every kind of work is measured, on just the CPUs that an affinity leaves" {
    local first
    first=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    capture taskset -c "$first" "$HW" cpu --duration 0.6s --json
    assert_status 0
    assert_jq '.cpu[0] | .threads == 1 and .usable_cpus <= 1 and (.allowed // .count) == 1'
    # MD5 takes 4.5 to 10 cycles a byte on any CPU, and the rest are faster.
    assert_jq '.cpu[0] | .md5, .md5_one_stream | .bytes / .cpu_seconds | . > 100e6 and . < 2e9'
    assert_jq '.cpu[0] | .reed_solomon, .aes_gcm, .tcp, .memory, .numa[0] | .bytes / .cpu_seconds | . > 100e6 and . < 200e9'
}

@test "a node under a CPU quota is named, and its peers on the same cores are not" {
    require_lab
    lab_up
    lab_nodes 4
    lab_cpu node3 25
    on_nodes
    assert_status 1
    assert_jq '[.findings[] | select(.severity != "info") | [.code, .host]] == [["slow-cpu", "node3"]]'
    assert_jq '.findings[0].evidence | any(test("quota holds it to 0.25 of"))'
    assert_jq '.cpu[2] | .retested and .usable_cpus == 0.25'

    lab_cpu node3 0
    on_nodes
    assert_status 0
    assert_jq 'codes("warn") == [] and codes("info") == ["cpu-shared"]'
}

@test "without loopback, TCP is left out and the run is complete" {
    require_lab
    capture unshare --net "$HW" cpu --duration 0.1s
    assert_status 0
    assert_contains "$output" "TCP was not measured on" "Verdict"
}
