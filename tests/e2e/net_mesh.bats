#!/usr/bin/env bats
# The network test over a cluster: true figures, and the right part blamed.

load helpers
load net_helpers

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

# Healthy nodes read their rate in every part of the test, and nothing is blamed.
healthy() {
    lab_nodes 4 rate=48mbit
    mesh 4 --pairs --bidir
    assert_status 0
    assert_blames '[]'
    assert_jq ".net.nodes | length == 4 and all(.interface == \"eth0\")
        and all(.tx, .rx | .bytes_per_second | near($(payload 48); 10))"
    assert_jq '[.net.nodes[] | .tx, .rx | select(.retested)] | length >= 2'
    assert_jq '.net.paths | length == 12 and all(.path_mtu == 1500 and .rtt_ns > 0)'
    assert_jq '[.net.links[] | .from + .to] | unique | length == 12'
    assert_jq ".net.lockstep | (.hosts | length) == 4 and (.bytes_per_second | near($(payload 48); 10))"
    assert_jq '.net.duplex | length == 4 and all(.tx.bytes > 0 and .rx.bytes > 0)'
    refute port_is_open node1
}

# A NIC that is slow in tx only is named, and stays out of the lock-step mesh.
slow_tx() {
    lab_nodes 3 rate=48mbit
    lab_node_rate node2 16mbit 48mbit
    mesh 3 --congestion bbr
    assert_status 1
    assert_blames '["slow-nic node2 tx"]'
    assert_jq ".net.nodes[1] | .tx.retested and (.tx.bytes_per_second | near($(payload 16); 15))"
    assert_jq '.net.lockstep.hosts == ["node1", "node3"]'
    assert_jq '[.findings[] | select(.code == "not-measured" and (.message | contains("lock-step")))
        | .host] == ["node2"]'
}

# A NIC that is slow in rx only is named.
slow_rx() {
    lab_nodes 4 rate=48mbit
    lab_node_rate node4 48mbit 24mbit
    mesh 4 --congestion cubic
    assert_status 1
    assert_blames '["slow-nic node4 rx"]'
}

@test "healthy nodes read their rate, and a slow NIC is named with its direction" {
    side_by_side healthy slow_tx slow_rx
}

# With two nodes it could be either.
two_nodes() {
    lab_nodes 2 rate=48mbit
    lab_node_rate node1 16mbit 48mbit
    mesh 2
    assert_blames '["slow-nic node1 node2 tx"]'
    assert_jq '.findings[0].message | contains("either")'
}

# A budget makes a ring of single transfers, and bounds the bytes.
budget() {
    lab_nodes 3 rate=80mbit
    mesh 3 --net-budget 4MiB --duration 10
    assert_status 0
    assert_jq '[.net.links[] | .from + .to] == ["node1node2", "node2node3", "node3node1"]'
    assert_jq ".net.lockstep == null and all(.net.nodes[] | .tx, .rx | .bytes_per_second;
        near($(payload 80); 20))"
    assert_between "$(received_bytes node2)" 3.5e6 4.8e6
}

@test "two nodes, and a budget" {
    side_by_side two_nodes budget
}

@test "a dry run sends nothing, and the plan for 8 nodes is no longer than for 4" {
    lab_nodes 8
    mesh 4 --dry-run
    seconds=$(jq .plan.seconds <<<"$output")
    mesh 8 --dry-run
    assert_jq ".plan | .seconds > 2 and .seconds <= $seconds and (.items | length == 8)"
    assert_jq '.plan.items[2] | .host == "node3" and (.action | contains("198.18.0.3") and contains("7771"))'
    refute has_received node1 20000
}

@test "a pool with slower NICs is no suspect, and takes part in the lock-step mesh" {
    lab_nodes 5 rate=64mbit
    lab_node_rate node4 32mbit 32mbit
    lab_node_rate node5 32mbit 32mbit
    for node in node{1..5}; do lab_node_drive "$node" d1 write=20M read=20M size=400M; done
    hw qualify --json --rsh "$LAB_RSH" --duration 0.4 --block-size 512KiB --count 2 --parity 1 \
        "http://node{1...3}:9000$LAB/data/d1" "http://node{4...5}:9000$LAB/data/d1"
    assert_jq '.net.lockstep.hosts == ["node1", "node2", "node3", "node4", "node5"]'
    assert_jq '[.findings[]? | select(.code == "slow-nic" or (.message | contains("left out of the lock")))] == []'
}
