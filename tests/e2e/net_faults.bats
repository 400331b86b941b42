#!/usr/bin/env bats
# The network test over a cluster that is broken, or breaks.

load helpers
load net_helpers

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

# start_mesh ARG...: returns when node2 is receiving its first transfer.
start_mesh() {
    lab_spawn "$HW" net --json --rsh "$LAB_RSH" --hosts 'node{1...3}' --duration 0.4 "$@" \
        >"$LAB/mesh.json"
    controller=$!
    lab_wait 20 has_received node2 200000
}

@test "a blocked pair is named as timed out, and the rest is measured" {
    lab_nodes 4 rate=48mbit
    lab_block node1 node3
    mesh 4
    assert_status 3
    assert_blames '["unreachable node1 node3"]'
    assert_jq '.findings[0] | (.message | contains("timed out")) and (.remedy | contains("7771"))'
    assert_jq '.net.nodes | length == 4 and all(.tx.bytes > 0 and .rx.bytes > 0)'
}

@test "a partition in mid-run names the host that was cut off, and keeps the others' figures" {
    lab_nodes 3 rate=48mbit
    start_mesh
    lab_block any node2
    wait "$controller" || assert_equal $? 3
    assert_blames '["stalled node2"]' "$LAB/mesh.json"
    assert_jq '.incomplete and ([.net.nodes[] | select(.tx and .rx).host] - ["node2"] == ["node1", "node3"])' \
        "$LAB/mesh.json"
}

@test "a stopped peer is named, and its partner is not" {
    lab_nodes 3 rate=48mbit
    start_mesh --host-timeout 4s
    mapfile -t pids < <(lab_node_pids node2)
    kill -STOP "${pids[@]}"
    wait "$controller" || assert_equal $? 3
    assert_blames '["stalled node2"]' "$LAB/mesh.json"
    assert_jq '[.net.links[] | .from + .to] | contains(["node1node3", "node3node1"])' "$LAB/mesh.json"
}

@test "an interrupt gives a document without blame, and closes every port" {
    lab_nodes 3 rate=48mbit
    start_mesh
    kill -INT "$controller"
    wait "$controller" || assert_equal $? 130
    assert_blames '[]' "$LAB/mesh.json"
    refute port_is_open node2
}
