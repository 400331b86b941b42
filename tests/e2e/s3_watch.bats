#!/usr/bin/env bats
# `s3 --watch` on a live MinIO. bench/watch.sh tries more faults, ten times each.

load helpers
load s3_helpers

teardown() { lab_down; }

@test "a slow link is named, the drives' bytes are the model's, and a missing host stops nothing" {
    require_lab
    lab_up
    lab_nodes 4
    lab_node client
    local node
    for node in node{1..4}; do lab_node_drive "$node" drive1; done
    lab_minio_cluster 1 'node{1...4}' drive1
    s3_setup
    lab_node_rate node2 16mbit
    local load=(hwceil s3 put "${SMALL[@]}" --endpoint 'node{1...4}:9000' --rsh "$LAB_RSH")

    capture lab_on client "${load[@]}" --watch "$LAB_S3_VOLUMES" --nic 16mbit \
        --obj.size 256KiB --concurrent 16 --warmup 1s --duration 4s
    assert_clean_run
    assert_jq '[.findings[] | select(.code == "saturated") | .host, .interface] == ["node2", "eth0"]'
    assert_jq '.s3.operations[0].watch | [.hosts[].cpu.process] == [range(4) | "minio"] + ["hwceil-agent"]
        and (.hosts[1].nics[0].rx_bytes_per_second | near(2e6; 25))
        and (.traffic[0] | (.model | near(4 / 3; 1)) and (.measured | near(4 / 3; 40)))'

    # A generator that is a server is watched once.
    capture lab_on client "${load[@]}" --hosts node1 --watch "http://node{1...5}$LAB/data/drive1"
    assert_clean_run
    assert_jq '[.findings[] | select(.code == "unwatched").host] == ["node5"]'
    assert_jq '[.s3.operations[0].watch.hosts[].generator] == [true, null, null, null, null]'
}

@test "volumes that make no sense are refused before any load" {
    hw s3 put --endpoint 127.0.0.1:1 --access-key a --secret-key b --watch 'http://node{4...1}/d'
    assert_refused --watch
}
