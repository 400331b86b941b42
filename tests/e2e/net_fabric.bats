#!/usr/bin/env bats
# The network test where the limit is not a NIC, and the load that is held.

load helpers
load net_helpers

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

@test "one slow pair is a slow link, measured again by itself" {
    lab_nodes 3 rate=48mbit
    lab_pair_rate node1 node3 12mbit
    mesh 3
    assert_status 0
    assert_blames '["slow-link node1 node3"]'
    assert_jq '.net.links[] | select(.from == "node1" and .to == "node3") | .retested'
}

@test "a thin uplink between two racks is the fabric's fault, at its true rate" {
    lab_nodes 2 rate=96mbit
    lab_node node3 rate=96mbit rack=2
    lab_node node4 rate=96mbit rack=2
    lab_uplink 40mbit
    mesh 4 --duration 0.6
    assert_blames '["fabric"]'
    # Four flows cross each way, and each node has three flows at that pace.
    assert_jq ".net.lockstep.bytes_per_second | near($(payload 40) * 3 / 4; 10)"
}

@test "a load that is held while the drives run gives each node's mean rates" {
    lab_nodes 2 rate=48mbit
    lab_node_drive node1 d1 read=20M write=20M
    lab_node_drive node2 d1 read=20M write=20M
    hw qualify --json --rsh "$LAB_RSH" --hosts node1,node2 --profile acceptance --steady=false \
        --duration 0.3 --size 8MiB --threads 2 --block-size 256KiB "$LAB/data/d1"
    assert_jq "[.together | .net_alone, .net | .nodes[] | .tx, .rx | .bytes_per_second]
        | length == 8 and all(near($(payload 48); 40))"
    refute port_is_open node1
}
