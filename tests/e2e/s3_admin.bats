#!/usr/bin/env bats
# What a MinIO of four drives says of itself. s3_cluster.bats has the nodes that stop.

load helpers
load s3_helpers

setup_file() {
    require_lab
    lab_up
    mkdir "$LAB"/d{1..4}
    lab_minio_drives 1 "$LAB/d{1...4}"
}

teardown_file() {
    lab_down
}

setup() {
    s3_setup
}

@test "the layout comes from the server" {
    s3 put
    assert_clean_run
    assert_jq '.s3.cluster | .parity == 1 and .pools == [{sets: 1, set_size: 4}] and
        (.servers[0].drives | length == 4 and all(.offline | not)) and .why_unknown == null'
}

@test "an endpoint that does not answer, in a cluster with no node offline, is refused" {
    local port
    port=$(lab_free_port)
    s3 put --endpoint "127.0.0.1:$port,$LAB_S3"
    assert_refused "127.0.0.1:$port" "cannot connect"
}

@test "keys without admin rights carry on, and the report says what is unknown" {
    restrict '*'
    s3 put -o "$BATS_TEST_TMPDIR/s3.md"
    assert_clean_run
    assert_jq '.s3.cluster | keys == ["why_unknown"]'
    assert_contains "$(<"$BATS_TEST_TMPDIR/s3.md")" "is offline, are not known" admin:ServerInfo
}

@test "a drive that goes offline under the load fails that run, and the next" {
    s3_spawn put --duration 4s --concurrent 1
    s3_started put
    mv "$LAB/d3" "$LAB/gone" && touch "$LAB/d3"
    s3_wait "$PID"
    assert_status 1
    assert_jq '.s3.cluster.servers[0].drives[2] | .offline and .only == "after"'
    s3 put
    assert_status 1
    assert_jq "[.findings[] | select(.severity == \"fail\") | [.code, .path]] ==
        [[\"offline\", \"$LAB/d3\"]]"
    assert_jq '.s3.cluster.servers[0].drives[2] | .offline and .only == null'
}
