# shellcheck shell=bash
# shellcheck disable=SC2154  # bats sets $output.
# What the s3 tests share. Each test has a bucket of its own, $BUCKET.

s3_setup() {
    unset "${!AWS_@}" "${!MC_@}"
    export AWS_CONFIG_FILE=$BATS_TEST_TMPDIR/config
    export AWS_SHARED_CREDENTIALS_FILE=$BATS_TEST_TMPDIR/credentials
    export WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY WARP_SECRET_KEY=$LAB_S3_SECRET_KEY
    BUCKET=test-$BATS_TEST_NUMBER
    SMALL=(--bucket "$BUCKET" --obj.size 2KiB --concurrent 2 --duration 0.15s --warmup 0 --json)
}

# s3 WORKLOAD [OPTION...]: a short, light run against the plain server. Later options win.
s3() {
    hw s3 "$1" --endpoint "$LAB_S3" "${SMALL[@]}" "${@:2}"
}

# s3_spawn WORKLOAD [OPTION...]: the same for a minute in the background, as $PID.
s3_spawn() {
    lab_spawn hwceil s3 "$1" --endpoint "$LAB_S3" "${SMALL[@]}" --duration 60s "${@:2}" \
        >"$BATS_TEST_TMPDIR/out" 2>"$BATS_TEST_TMPDIR/err" 3>&-
    PID=$!
}

# s3_wait [PID]: waits for that or $PID, and sets $status, $output and $stderr.
# shellcheck disable=SC2034
s3_wait() {
    status=0
    wait "${1:-$PID}" || status=$?
    output=$(<"$BATS_TEST_TMPDIR/out") stderr=$(<"$BATS_TEST_TMPDIR/err")
}

s3_started() {
    lab_wait 30 grep -q "^ *s3 $1" "$BATS_TEST_TMPDIR/err"
}

# Every version and delete marker in the bucket, by key.
keys() {
    lab_mc ls --json --recursive --versions "${1:-lab}/$BUCKET" | jq -r '.key // empty'
}

has_keys() {
    (($(keys lab | wc -l) >= $1))
}

no_bucket() {
    local buckets
    buckets=$(lab_mc ls "${1:-lab}") && [[ $buckets != *" $BUCKET/"* ]]
}

assert_clean_run() {
    assert_status 0
    assert_jq '.s3.errors == 0 and .s3.cleanup.bucket_removed and (.s3.operations | length > 0)'
    assert_jq '.s3.operations[] | .errors == 0 and .objects_per_second > 0 and
        .latency_ns.p50 > 0 and .first_byte_ns.p50 > 0 and .first_byte_ns.max <= .latency_ns.max'
}

# restrict ACTION...: from here on, the keys are a new user's, who may do only that in the bucket.
restrict() {
    jq -n --arg bucket "arn:aws:s3:::$BUCKET" '{Version: "2012-10-17", Statement: [{Effect: "Allow",
        Action: $ARGS.positional, Resource: [$bucket, $bucket + "/*"]}]}' --args "${@/#/s3:}" \
        >"$BATS_TEST_TMPDIR/policy"
    lab_mc admin user add lab "$BUCKET" restricted
    lab_mc admin policy create lab "$BUCKET" "$BATS_TEST_TMPDIR/policy"
    lab_mc admin policy attach lab "$BUCKET" --user "$BUCKET"
    export WARP_ACCESS_KEY=$BUCKET WARP_SECRET_KEY=restricted
}
