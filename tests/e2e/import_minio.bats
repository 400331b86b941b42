#!/usr/bin/env bats
# mc support perf against a live MinIO. mc runs on a node, from which only the lab can be reached.

load helpers
load import

setup_file() {
    require_lab
    lab_up
    lab_nodes 2 rate=100mbit
    local node drive
    for node in node1 node2; do
        for drive in drive1 drive2; do
            lab_node_drive "$node" "$drive" read=40M write=20M
        done
    done
    lab_minio_cluster 2 'node{1...2}' 'drive{1...2}'
    cd "$BATS_FILE_TMPDIR" || return
    lab_mc support perf --airgap --dev --json --filesize 24MiB drive lab >drive.json
    lab_mc support perf --airgap --dev --json --duration 10s net lab >net.json
}

teardown_file() {
    lab_down
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "the drive test gives each drive's figures" {
    local want
    want=$(jq -c '[.drive.servers[].perf[] | [.writeThroughput, .readThroughput]] | sort' drive.json)
    assert_imports drive.json "([.jbod[].host] | sort == [\"node1\", \"node2\"]) and
        ([.jbod[].drives[] | [.write, .read | .bytes_per_second]] | length == 4 and sort == $want)"
    assert_jq '.jbod[].drives[].write.bytes_per_second | . > 5e6 and . < 40e6'
}

@test "the network test gives each node's figures" {
    local want
    want=$(jq -c '[.network.servers[].perf | [.tx, .rx]] | sort' net.json)
    assert_imports net.json "([.net.nodes[].host] | sort == [\"node1\", \"node2\"]) and
        ([.net.nodes[] | [.tx, .rx | .bytes_per_second]] | sort == $want)"
    assert_jq '.net.nodes[] | .tx, .rx | .duplex and
        (.sustained_bytes_per_second // .bytes_per_second | . > 3e6 and . < 16e6)'
}

@test "together they give an estimate, once the parity is named" {
    cat drive.json net.json >both.json
    hw report --json both.json
    assert_jq '.ceiling == null and (.no_ceiling | contains("--parity"))'
    hw report --json --parity 2 both.json
    assert_jq '.ceiling | .estimate and .parity == 2 and .put.bound_by.resource == "nic"'
}
