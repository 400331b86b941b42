#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# A second network, for the clients. Here that is eth0, since the lab can plant faults on it.

load helpers
load net_helpers

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

two_networks() {
    lab_nodes 3 rate=32mbit
    lab_management node{1..3}
    for node in node{1..3}; do lab_management_rate "$node" 48mbit; done
}

slow_client_nic() {
    two_networks
    lab_node_rate node2 10mbit 32mbit
    mesh 3 --data-net eth1 --client-net 198.18.0.0/24 -o "$LAB/run.json"
    assert_status 1
    assert_blames '["slow-nic node2 tx"]'
    assert_jq '.findings[0] | .network == "client" and .interface == "eth0"'
    assert_jq "all(.net.nodes[] | .tx, .rx | .bytes_per_second; near($(payload 48); 15))
        and all(.client_net.nodes[].rx.bytes_per_second; near($(payload 32); 15))"

    lab_node_rate node2 32mbit
    hw retest "$LAB/run.json" --rsh "$LAB_RSH" --json
    assert_status 0
    assert_jq '[.net.nodes[].run] == [1, 1, 1] and [.client_net.nodes[].run] == [2, 2, 2]'
    assert_jq ".retest.cleared[0].rates[0] | (.before_bytes_per_second | near($(payload 10); 25))
        and (.after_bytes_per_second | near($(payload 32); 15))"
}

# No path works, so the failure names no host and leaves no figure.
closed_client_network() {
    two_networks
    for node in node{1..3}; do lab_block any "$node" reject 7771; done
    gentle_mesh 3 --data-net eth1 --client-net eth0 -o "$LAB/run.json"
    assert_status 3
    assert_jq '[.findings[] | select(.severity == "fail") | [.code, .network]] == [["unreachable", "client"]]'

    sleep 1 # runs of the same second do not replace each other
    gentle_mesh 3 --data-net eth1 -o "$LAB/data.json"
    hw report "$LAB/run.json" "$LAB/data.json" --json
    assert_status 3

    for node in node{1..3}; do lab_unblock "$node"; done
    hw retest "$LAB/run.json" --rsh "$LAB_RSH" --json
    assert_status 0
    assert_jq '.client_net.nodes | length == 3'
}

one_adapter() {
    lab_nodes 3 rate=48mbit
    local number
    for number in 1 2 3; do
        lab_on "node$number" ip link add second link eth0 up type macvlan
        lab_on "node$number" ip address add "198.18.7.$number/24" dev second
    done
    gentle_mesh 3 --client-net second -o "$LAB/run.json"
    hw report "$LAB/run.json" --drives 4 --json
    # 8+4 on 3 nodes: a NIC takes a third of a PUT from the clients, and as much from its peers.
    assert_jq ".ceiling | .shared_adapter and (.put.bytes_per_second | near(1.5 * $(payload 48); 25))"
}

@test "a fault on the client network is named and retested there, and one adapter counts once" {
    side_by_side slow_client_nic closed_client_network one_adapter
}

@test "a dry run plans both networks, and what cannot be two is refused" {
    lab_nodes 3
    lab_management node1 node2
    mesh 2 --dry-run --data-net eth1 --data-net eth0
    assert_status 0
    assert_contains "$stderr" 'only the last, eth0, counts' '--client-net'
    seconds=$(jq .plan.seconds <<<"$output")
    mesh 2 --dry-run --client-net eth1
    assert_jq ".plan | (.seconds | near(2 * $seconds; 1))
        and [.items[].probe] == [\"net\", \"net\", \"client-net\", \"client-net\"]"

    mesh 3 --client-net eth1
    assert_refused 'node3: --client-net eth1 matches none of its addresses'
    mesh 2 --client-net 198.18.0.0/24
    assert_refused 'is the data network too'
    refute has_received node1 20000
}
