#!/usr/bin/env bats
# Several generators and a MinIO of four nodes, on links whose speed is known.

load helpers
load s3_helpers

setup_file() {
    require_lab
    lab_up
    lab_nodes 4
    local node
    for node in node{1..4}; do lab_node_drive "$node" drive1; done
    lab_node warp1 rate=16mbit
    lab_node warp2 rate=8mbit
    lab_minio_cluster 1 'node{1...4}' drive1
}

teardown_file() {
    lab_down
}

setup() {
    s3_setup
    SMALL+=(--endpoint 'node{1...4}:9000' --rsh "$LAB_RSH")
}

@test "warp's command line runs, and the rate is that of the generators' links" {
    # An object takes longer than the window, so all that is counted is credit at its edges.
    hw s3 get --warp-client 'warp{1...2}:7761' --host 'node{1...4}:9000' --rsh "$LAB_RSH" \
        --duration 2s --warmup 1s --obj.size 1500K --objects 1 --concurrent 2 --json
    assert_clean_run
    assert_jq '.s3 | .clients == "external" and .generators == ["warp1", "warp2"] and
        .concurrency == 4 and .working_set_bytes == 3e6'
    assert_jq ".s3.operations[0] | (.bytes_per_second | near(3e6 * $LAB_TCP_SHARE; 15)) and
        (.generators[1].bytes_per_second | near(1e6 * $LAB_TCP_SHARE; 20))"
}

@test "secrets are on no command line" {
    printf '#!/bin/sh\necho "$@" >>"%s"\nexec %s "$@"\n' "$BATS_TEST_TMPDIR/commands" \
        "${LAB_RSH% \{host\}*}" >"$BATS_TEST_TMPDIR/rsh"
    hw s3 put "${SMALL[@]}" --hosts node1,node2 --rsh "sh $BATS_TEST_TMPDIR/rsh" \
        --secret-key "$LAB_S3_SECRET_KEY"
    assert_clean_run
    assert_jq '.s3.clients == "colocated"'
    assert_contains "$(<"$BATS_TEST_TMPDIR/commands")" node1 node2
    refute_contains "$(<"$BATS_TEST_TMPDIR/commands")$output$stderr" "$LAB_S3_SECRET_KEY"
}

@test "in a speed test on the servers, each node is its own client" {
    hw s3 speedtest "${SMALL[@]}" --hosts 'node{1...4}' --concurrent 1 --max-concurrent 1
    assert_clean_run
    assert_jq '.s3.clients == "builtin"'
    assert_jq '.s3.operations[] | [.endpoints[].bytes] == [.generators[].bytes]'
}

@test "an endpoint behind a slow path is named" {
    lab_node near
    lab_pair_rate node2 near 2mbit
    capture lab_on near hwceil s3 get "${SMALL[@]}" --obj.size 64KiB --objects 2 --duration 4s
    assert_clean_run
    assert_jq '[.s3.operations[0].endpoints[] | select(.outlier).endpoint] == ["http://node2:9000"]'
    assert_jq '.findings | map(select(.code == "slow-endpoint").host) == ["node2:9000"]'
}

spawn_mixed() {
    lab_spawn_on warp1 hwceil s3 mixed "${SMALL[@]}" --objects 4 --obj.size 32KiB "$@" \
        >"$BATS_TEST_TMPDIR/out" 2>"$BATS_TEST_TMPDIR/err" 3>&-
    PID=$!
    s3_started mixed
}

@test "a generator that dies is reported, and another removes its objects" {
    hwceil s3 put "${SMALL[@]}" --hosts warp1,warp2 --obj.size 64KiB --duration 60s \
        >"$BATS_TEST_TMPDIR/out" 2>"$BATS_TEST_TMPDIR/err" 3>&- &
    PID=$!
    lab_wait 30 has_keys 8
    lab_node_pids warp1 | xargs kill -KILL
    SECONDS=0
    s3_wait "$PID"
    assert_between "$SECONDS" 0 40
    assert_status 3
    assert_jq '.s3.cleanup.bucket_removed and (.findings | any(.host == "warp1"))'
}

@test "a node that is killed in mid-run gives counted errors that name it, and no hang" {
    spawn_mixed --duration 600s --max-errors 10 --timeout 3s
    kill -KILL "$(<"$LAB/minio-node3.pid")"
    SECONDS=0
    s3_wait "$PID"
    # A second or two, unless the dead node holds a lock on one of our objects, which MinIO
    # keeps for about a minute: then other nodes time out too, and so does the clearing up.
    assert_between "$SECONDS" 0 180
    assert_status 3
    assert_contains "$stderr" "http://node3:9000: " --max-errors
    assert_jq '[.s3.operations[].endpoints[] | select(.endpoint == "http://node3:9000").errors] |
        add > 0'
    assert_jq '.s3.errors > 10 and
        (.findings | any(.code == "s3-errors" and .host == "node3:9000"))'
    assert_jq '.s3.cleanup.objects > 0 or (codes("fail") | any(. == "s3-leftover"))'
}

@test "a cluster with a node stopped exits 1 and names it, even when that is the first endpoint" {
    kill -KILL "$(<"$LAB/minio-node3.pid")" || true # the test above may have done it
    local saved=$BATS_TEST_TMPDIR/s3.json endpoints
    for endpoints in node2:9000 'node{3...4}:9000'; do
        capture lab_on node1 hwceil s3 put "${SMALL[@]}" --endpoint "$endpoints" -o "$saved"
        assert_status 1
        assert_jq '[.findings[] | select(.severity == "fail") | [.code, .host, .path]] ==
            [["offline", "node3", null]]'
        assert_jq '.s3 | .errors == 0 and .operations[0].objects > 0 and .cluster.parity == 1 and
            .cluster.pools == [{sets: 1, set_size: 4}]'
    done
    assert_jq '.s3 | .endpoints == ["http://node4:9000"] and
        .cluster.left_out == ["http://node3:9000"]'
    hw report "$HWROOT/tests/data/format-1/acceptance.json" "$saved" --json
    assert_status 1
    assert_jq '.ceiling | .down == "node3" and .set_size == 4 and .put.achieved_fraction > 0'
    hw report "$saved" --redact --json
    refute_contains "$output" node1 node3 "$LAB"

    # With no other endpoint there is nobody to ask.
    capture lab_on node1 hwceil s3 put "${SMALL[@]}" --endpoint node3:9000
    assert_refused http://node3:9000
}

@test "a cluster that has lost its quorum exits 1 and names the nodes" {
    kill -KILL "$(<"$LAB/minio-node3.pid")" "$(<"$LAB/minio-node4.pid")" || true
    capture lab_on node1 hwceil s3 put "${SMALL[@]}"
    assert_status 1
    assert_jq '[.findings[] | select(.code == "offline").host] == ["node3", "node4"]'
    assert_jq '.findings | any(.message | startswith("no load was run"))'
}
