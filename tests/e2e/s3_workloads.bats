#!/usr/bin/env bats
# Every workload and kind of request, against a real MinIO over HTTP and over TLS.

load helpers
load s3_helpers

setup_file() {
    require_lab
    lab_up
    lab_minio plain MINIO_DOMAIN=localhost "MINIO_KMS_SECRET_KEY=lab:$(openssl rand -base64 32)"
    lab_minio tls MINIO_SITE_REGION=lab-west-2
}

teardown_file() {
    lab_down
}

setup() {
    s3_setup
}

s3_tls() {
    s3 "$1" --endpoint "$LAB_S3_TLS" --ca-file "$LAB_S3_CA" "${@:2}"
}

every_workload() {
    local workload
    for workload in put get stat list delete retention; do
        "$1" "$workload" --objects 14 --max-keys 3 --batch 3 --verify \
            --prefix "a b+c/é ü=&<>\"'%41?#\$*"
        assert_clean_run
        assert_jq "[.s3.operations[].op] == [\"${workload^^}\"]"
    done
    "$1" mixed --objects 8 --verify --prefix 'a b+c&'
    assert_clean_run
}

@test "every workload over HTTP, with keys that need escaping and listings of several pages" {
    every_workload s3
    no_bucket lab
}

@test "every workload over TLS, in the region that the server names" {
    every_workload s3_tls
    assert_jq '.options.region == "lab-west-2"'
    no_bucket tls
}

@test "the counts are those of what is really in the bucket" {
    s3 put --keep-data --obj.size 3000
    assert_status 0
    local stored
    stored=$(keys | wc -l)
    # Two were in flight at the end, and a few more kept the load up until they had finished.
    assert_jq ".s3.operations[0] | .objects <= $stored and .objects > 0 and
        (.bytes / 3000 - .objects | fabs) <= 0.51 and (.bytes_per_second * .seconds / .bytes |
        near(1; 0.1))"
    s3 delete --objects 25 --batch 4 --duration 30s
    assert_jq '.s3.operations[0] | .objects == 25 and .operations == 7 and .seconds < 20'
    s3 list --objects 20 --max-keys 3
    assert_jq '.s3.operations[0] | .objects_per_second / .operations_per_second | near(10; 0.1)'
    assert_equal "$(keys | wc -l)" "$stored"
}

@test "mixed keeps its distribution, and takes another" {
    s3 mixed --objects 6 --duration 1s
    assert_clean_run
    # shellcheck disable=SC2016
    assert_jq '([.s3.operations[].objects] | add) as $all | .s3.operations[] |
        (.objects - $all * {GET: 0.45, STAT: 0.3, PUT: 0.15, DELETE: 0.1}[.op] | fabs) <= 6'
    s3 mixed --objects 2 --get-distrib 0 --stat-distrib 1 --put-distrib 1 --delete-distrib 1
    assert_clean_run
    assert_jq '[.s3.operations[].op] - ["PUT", "STAT", "DELETE"] == []'
}

@test "sizes are fixed, ranged or random, and the data does not compress" {
    s3 get --objects 12 --obj.size 20KB,40KB --keep-data --verify --range
    assert_status 0
    output=$(lab_mc ls --json --recursive "lab/$BUCKET" | jq -s 'map(.size)')
    assert_jq 'length == 12 and min >= 20000 and max <= 40000 and (unique | length) > 6'
    local total packed
    total=$(jq add <<<"$output")
    mapfile -t names < <(keys)
    packed=$(lab_mc cat "${names[@]/#/lab/$BUCKET/}" | zstd -9 | wc -c)
    assert_between "$packed" "$total" "$total * 1.01"

    s3 get --objects 4 --obj.size 100KiB --range-size 777 --verify
    assert_jq '.s3.errors == 0 and (.s3.operations[0] | .bytes_per_second / .objects_per_second |
        near(777; 0.1))'
    s3 get --objects 8 --obj.size 64KiB --obj.randsize --verify
    assert_jq '.s3 | .errors == 0 and .object_size_min == 256 and .working_set_bytes < 8 * 65536'
    s3 get --objects 2 --obj.size 0 --verify
    assert_jq '.exit_status == 0 and (.s3.operations[0] | .bytes == 0 and .objects > 0)'
}

@test "multipart uploads, with signed payloads, come back intact" {
    s3 get --objects 1 --concurrent 1 --obj.size 11000001 --part.size 5MiB --sign-payload --md5 \
        --verify --keep-data
    assert_status 0
    assert_jq '.s3.verified_objects > 0'
    output=$(lab_mc ls --json --recursive "lab/$BUCKET")
    assert_jq '.size == 11000001 and (.etag | endswith("-3"))'
}

@test "a large GET that is counted without being copied has the right size" {
    s3 get --objects 1 --obj.size 40000001 --benchdata "$BATS_TEST_TMPDIR/log"
    assert_clean_run
    assert_equal "$(zstdcat "$BATS_TEST_TMPDIR/log.csv.zst" | cut -f 6,9 | sort -u)" \
        $'40000001\t\nbytes\terror'
}

@test "server-side encryption is really asked for" {
    s3 get --objects 1 --sse-s3-encrypt --verify --keep-data
    assert_status 0
    assert_contains "$(lab_mc stat "lab/$BUCKET/$(keys)")" SSE-S3
    s3_tls mixed --objects 2 --encrypt --verify
    assert_clean_run
    s3_tls get --objects 1 --concurrent 1 --obj.size 6MiB --part.size 5MiB --encrypt --verify \
        --keep-data
    assert_status 0
    refute lab_mc cat "tls/$BUCKET/$(keys tls)"
}

@test "virtual-host style, and endpoints that share the load evenly" {
    s3 mixed --objects 4 --lookup host --endpoint "localhost:${LAB_S3##*:}"
    assert_clean_run
    s3_tls put --lookup host --insecure --endpoint "https://localhost:${LAB_S3_TLS##*:}"
    assert_refused "--lookup path"
    s3 stat --objects 2 --endpoint "$LAB_S3,localhost:${LAB_S3##*:}" --disable-http-keepalive
    assert_clean_run
    assert_jq '.s3.operations[0].endpoints | length == 2 and (.[0].objects - .[1].objects | fabs) <= 3'
}

@test "speedtest doubles the concurrency and reports the best round of each" {
    s3 speedtest --concurrent 1 --max-concurrent 3 --obj.size 64KiB
    assert_clean_run
    assert_jq '[.s3.operations[].op] == ["PUT", "GET"] and .s3.working_set_bytes > 0'
    # shellcheck disable=SC2016
    assert_jq '.s3 as $s3 | $s3.operations[] as $best | $s3.rounds | map(select(.op == $best.op)) |
        (map(.concurrency) | . == [1, 2] or . == [1, 2, 3]) and
        (map(.bytes_per_second) | max) == $best.bytes_per_second'
}

@test "--autoterm ends a steady run early" {
    s3 stat --objects 2 --concurrent 1 --duration 40s --autoterm --autoterm.dur 0.9s \
        --autoterm.pct 100
    assert_clean_run
    assert_jq '.s3.steady and .s3.operations[0].seconds >= 0.9 and .s3.operations[0].seconds < 30'
}

@test "a generator that mostly waits for a CPU is cpu-bound" {
    lab_cpu - 25
    # Hashing the first upload outlasts the window, so the server's speed plays no part.
    capture lab_run hwceil s3 put --endpoint "$LAB_S3" "${SMALL[@]}" --obj.size 160MiB \
        --concurrent 1 --md5 --sign-payload --duration 0.5s
    lab_cpu - 0
    assert_jq '.s3.operations[0] | .cpu_seconds < 0.75 * .seconds'
    assert_jq 'any(.findings[]; .code == "cpu-bound")'
}

@test "the log is in warp's form, and report reads it" {
    s3 put --duration 0.5s --prefix 'say "hi"' --benchdata "$BATS_TEST_TMPDIR/log"
    assert_clean_run
    local log=$BATS_TEST_TMPDIR/log.csv.zst objects
    objects=$(jq '.s3.operations[0].objects' <<<"$output")
    assert_equal "$(zstdcat "$log" | head -n 1 | tr '\t' ' ')" \
        "idx thread op client_id n_objects bytes endpoint file error start first_byte end duration_ns"
    assert_between "$(zstdcat "$log" | wc -l) - 1" "$objects" "$objects + 2"
    hw report "$log" --json
    assert_jq '.s3.operations[0] | .op == "PUT" and .errors == 0 and
        (.bytes_per_second / .objects_per_second | near(2048; 1))'
}

@test "keys and endpoint come from AWS variables or an mc alias, and are never shown" {
    unset WARP_ACCESS_KEY WARP_SECRET_KEY
    AWS_ACCESS_KEY_ID=$LAB_S3_ACCESS_KEY AWS_SECRET_ACCESS_KEY=$LAB_S3_SECRET_KEY \
        AWS_ENDPOINT_URL=$LAB_S3 hw s3 put "${SMALL[@]}"
    assert_clean_run
    refute_contains "$output$stderr" "$LAB_S3_ACCESS_KEY" "$LAB_S3_SECRET_KEY"

    # An alias wins over variables that are meant for some other service.
    export AWS_ACCESS_KEY_ID=other AWS_SECRET_ACCESS_KEY=other AWS_SESSION_TOKEN=other
    export MC_CONFIG_DIR=$BATS_TEST_TMPDIR WARP_HOST=$LAB_S3_TLS
    jq -n --arg url "$LAB_S3" '{aliases: {mine: {url: $url, accessKey: env.LAB_S3_ACCESS_KEY,
        secretKey: env.LAB_S3_SECRET_KEY, api: "s3v4"}}}' >"$MC_CONFIG_DIR/config.json"
    hw s3 put mine/from-alias/folder "${SMALL[@]}"
    assert_clean_run
    assert_jq '.s3.bucket == "from-alias"'
    MC_HOST_env=http://$LAB_S3_ACCESS_KEY:$LAB_S3_SECRET_KEY@${LAB_S3#*//} \
        hw s3 put --alias env "${SMALL[@]}"
    assert_clean_run
    refute_contains "$output$stderr" "$LAB_S3_ACCESS_KEY" "$LAB_S3_SECRET_KEY"
    hw s3 put absent
    assert_refused "no alias 'absent'"
}

@test "wrong keys, region, certificate, scheme or port are one line each" {
    s3 put --secret-key not-the-secret
    assert_refused "$LAB_S3" "check the secret key"
    refute_contains "$output$stderr" not-the-secret
    s3 put --access-key nobody
    assert_refused "check the access key"
    s3_tls put --region eu-west-1
    assert_refused "region is lab-west-2, not eu-west-1"
    s3 put --endpoint "$LAB_S3_TLS"
    assert_refused certificate --ca-file
    s3 put --endpoint "${LAB_S3_TLS#*//}"
    assert_refused "add --tls"
    s3 put --endpoint "${LAB_S3#*//}" --tls
    assert_refused "drop --tls"
    s3_tls put --sse-s3-encrypt
    assert_refused "the first PUT" KMS
    local port
    port=$(lab_free_port)
    s3 put --endpoint "$LAB_S3,127.0.0.1:$port"
    assert_refused "127.0.0.1:$port" "Connection refused"
    no_bucket lab
    no_bucket tls
}
