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
        >"$LAB/mesh.json" 2>"$LAB/progress"
    controller=$!
    lab_wait 20 grep -qs 'net round 1' "$LAB/progress"
    received_before=$(received_bytes node3)
    lab_wait 20 has_received node2 $(($(received_bytes node2) + 200000))
}

# A blocked pair is named as timed out, and the rest is measured.
blocked_pair() {
    lab_nodes 4 rate=48mbit
    lab_block node1 node3
    mesh 4
    assert_status 3
    assert_blames '["unreachable node1 node3"]'
    assert_jq '.findings[0] | (.message | contains("timed out")) and (.remedy | contains("7771"))'
    assert_jq '.net.nodes | length == 4 and all(.tx.bytes > 0 and .rx.bytes > 0)'
}

# Hosts that a blocked pair leaves with only a slow partner are not blamed.
blocked_pair_and_slow_nic() {
    lab_nodes 3 rate=48mbit
    lab_node_rate node3 16mbit 48mbit
    lab_block node1 node2
    mesh 3
    assert_blames '["slow-nic node3 tx", "unreachable node1 node2"]'
}

# A partition in mid-run names the host that was cut off, and keeps the others' figures.
partition() {
    lab_nodes 3 rate=48mbit
    # As if the cut had come late in a window: a low figure that cannot be measured again.
    lab_node_rate node2 16mbit 48mbit
    start_mesh --duration 0.7
    lab_wait 20 has_received node3 $((received_before + 100000))
    lab_block any node2
    wait "$controller" || assert_equal $? 3
    assert_blames '["stalled node2"]' "$LAB/mesh.json"
    assert_jq '.incomplete and ([.net.nodes[] | select(.tx and .rx).host] - ["node2"] == ["node1", "node3"])' \
        "$LAB/mesh.json"
}

# A host that is cut off while loss is being counted has no figures, so the run is not whole.
early_partition() {
    lab_nodes 3 rate=48mbit
    lab_spawn "$HW" net --json --rsh "$LAB_RSH" --hosts 'node{1...3}' --duration 0.4 \
        >"$LAB/mesh.json" 2>"$LAB/progress"
    controller=$!
    lab_wait 20 grep -qs 'net loss' "$LAB/progress"
    lab_block any node2
    wait "$controller" || assert_equal $? 3
    assert_jq '.incomplete and ([.findings[] | select(.severity == "fail") | .host, .peer] | index("node2"))' \
        "$LAB/mesh.json"
}

# A stopped peer is named, and its partner is not.
stopped_peer() {
    lab_nodes 3 rate=48mbit
    start_mesh --host-timeout 4s
    mapfile -t pids < <(lab_node_pids node2)
    kill -STOP "${pids[@]}"
    wait "$controller" || assert_equal $? 3
    assert_blames '["stalled node2"]' "$LAB/mesh.json"
    assert_jq '[.net.links[] | .from + .to] | contains(["node1node3", "node3node1"])' "$LAB/mesh.json"
}

@test "a broken pair or host is named, and no other" {
    side_by_side blocked_pair blocked_pair_and_slow_nic partition early_partition stopped_peer
}

@test "an interrupt gives a document without blame, and closes every port" {
    lab_nodes 3 rate=48mbit
    start_mesh
    kill -INT "$controller"
    wait "$controller" || assert_equal $? 130
    assert_blames '[]' "$LAB/mesh.json"
    refute port_is_open node2
}
