#!/usr/bin/env bats
# The network test on links that have shallow queues, lose or delay packets, flap, or are shared.

load helpers
load net_helpers

setup() {
    require_lab
}

# With one connection to each peer, the mesh gets a third of these links.
shallow_queues() {
    LAB_LATENCY=5ms lab_nodes 3 rate=100mbit cc=bbr
    mesh 3 --duration 0.6
    assert_jq ".net.lockstep.bytes_per_second > 0.7 * $(payload 100)"
    assert_jq 'all(.findings[]?; .code != "packet-loss")'
}

lossy_node() {
    lab_nodes 3 rate=48mbit cc=bbr
    lab_loss any node2 4
    mesh 3
    assert_status 1
    assert_jq '[.findings[] | select(.severity == "fail") | [.code, .host, .peer, .direction]]
        == [["packet-loss", "node2", null, "rx"]]'
}

delayed_and_flapping() {
    lab_nodes 4 rate=48mbit
    lab_delay node3 3
    lab_flap node4 0.1 2
    mesh 4
    assert_jq '[.findings[] | select(.code == "delayed" or .code == "flapping") | [.code, .host]]
        == [["flapping", "node4"], ["delayed", "node3"]]'
}

other_traffic() {
    lab_nodes 3 rate=48mbit
    lab_node stranger
    lab_traffic stranger node2 24M
    mesh 3
    assert_status 0
    assert_jq '.net.nodes[1].rx.contended and any(.findings[]; .code == "unsteady" and .host == "node2")'
}

# Every pair runs at the slow hosts' pace, so only sending to two at once shows the fast one.
slow_majority() {
    lab_nodes 4 rate=24mbit
    lab_node_rate node4 48mbit
    mesh 4
    assert_status 0
    assert_jq '[.findings[] | select(.code == "slow-nic").host] | unique == ["node1", "node2", "node3"]'
}

@test "noise blames no part, and loss, delay, flapping and a slow majority are named" {
    side_by_side shallow_queues lossy_node delayed_and_flapping other_traffic slow_majority
}
