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

# One slow pair is a slow link, measured again by itself.
slow_pair() {
    lab_nodes 3 rate=48mbit
    lab_pair_rate node1 node3 12mbit
    mesh 3
    assert_status 0
    assert_blames '["slow-link node1 node3"]'
    assert_jq '.net.links[] | select(.from == "node1" and .to == "node3") | .retested'
}

# A thin uplink between two racks is the fabric's fault, at its true rate.
thin_uplink() {
    lab_nodes 2 rate=96mbit
    lab_node node3 rate=96mbit rack=2
    lab_node node4 rate=96mbit rack=2
    lab_uplink 40mbit
    mesh 4 --duration 0.6
    assert_blames '["fabric"]'
    # Four flows cross each way, and each node has three flows at that pace.
    assert_jq ".net.lockstep.bytes_per_second | near($(payload 40) * 3 / 4; 10)"
}

# Where no pair can fill a NIC, every host is measured with several peers, and none is blamed.
capped_pairs() {
    local from to
    lab_nodes 4
    for from in 1 2 3 4; do
        lab_on "node$from" tc qdisc add dev eth0 root handle 1: htb
        for to in 1 2 3 4; do
            lab_on "node$from" tc -batch - <<END
class add dev eth0 parent 1: classid 1:$to htb rate 16mbit burst 64kb cburst 64kb quantum 65536
filter add dev eth0 parent 1: protocol ip prio 1 u32 match ip dst 198.18.0.$to flowid 1:$to
END
        done
    done
    mesh 4
    assert_jq '[.findings[] | select(.severity != "info")] | length == 1
        and all(.host == null and (.remedy | contains("layer3+4")))'
    assert_jq "[.net.nodes[] | .tx, .rx | .bytes_per_second] | length == 8
        and all(near($(payload 48); 25))"
    # Twelve slow links are more than get a round of their own.
    assert_jq '.net.links | (map(select(.retested)) | length) == 4
        and (map(select(.unconfirmed)) | length) == 8'
}

# Left to grow, they fill a slow link's queue, and some flows starve. A tenth of a second of one
# stream is 290 kB.
buffers_are_bounded() {
    lab_on node1 ss -Htm state established '( dport = 7771 )' | grep -oP '\btb\K[0-9]+' |
        jq -se 'length == 2 and .[0] == .[1] and .[0] > 150e3 and .[0] < 400e3' >/dev/null
}

# A load that is held while the drives run gives each node's mean rates.
held_load() {
    lab_nodes 2 rate=48mbit
    lab_node_drive node1 d1 read=20M write=20M
    lab_node_drive node2 d1 read=20M write=20M
    lab_spawn "$HW" qualify --json --rsh "$LAB_RSH" --hosts node1,node2 --profile acceptance \
        --steady=false --duration 0.3 --size 8MiB --threads 2 --streams 2 --block-size 256KiB \
        "$LAB/data/d1" >"$LAB/held.json" 2>"$LAB/held.log"
    controller=$!
    lab_wait 90 grep -q "net load" "$LAB/held.log"
    lab_wait 20 buffers_are_bounded
    wait "$controller" || assert_equal $? 1
    assert_jq "[.together | .net_alone, .net | .nodes[] | .tx, .rx | .bytes_per_second]
        | length == 8 and all(near($(payload 48); 40))" "$LAB/held.json"
    refute port_is_open node1
}

@test "a slow pair, a thin uplink, a cap on every pair and a held load are told apart" {
    side_by_side slow_pair thin_uplink capped_pairs held_load
}
