#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# Four shaped nodes of two throttled drives, through real sshd.

load helpers

setup_file() {
    require_lab
    lab_up
    lab_nodes 4 rate=200mbit
    for node in node{1..4}; do
        for drive in d1 d2; do lab_node_drive "$node" "$drive" write=6M read=20M size=400M; done
    done
    lab_node ctl
    lab_sshd node{1..4}
}

teardown_file() {
    lab_down
}

@test "a healthy cluster gets the ceilings of the model, and no complaint" {
    capture lab_on ctl "$HW" qualify --rsh "$LAB_SSH" --json --duration 2s --block-size 512KiB \
        --count 4 --parity 2 "http://node{1...4}:9000$LAB/data/d{1...2}"
    assert_status 0
    assert_jq 'codes("warn") + codes("fail") == []'
    # PUT: 8 drives of 6 MB/s store 8/6 of each byte. GET: 4 links of 23.9 MB/s send 1.75 of each.
    assert_jq '.ceiling.put | (.bytes_per_second | near(36.0e6; 12)) and .bound_by.resource == "drive"'
    assert_jq '.ceiling.get | (.bytes_per_second | near(54.6e6; 12)) and .bound_by.resource == "nic"'
    assert_jq '[.inventory[].host] == ["node1", "node2", "node3", "node4"]'
}
