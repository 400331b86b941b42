#!/usr/bin/env bats
# What s3 leaves alone, what it removes, where it sends traffic, and what it refuses.

load helpers
load s3_helpers

setup_file() {
    require_lab
    lab_up
    lab_minio plain
}

teardown_file() {
    lab_down
}

setup() {
    s3_setup
}

# Objects of the user's, some of them named much like ours.
plant() {
    local key
    mkdir -p "$BATS_TEST_TMPDIR/theirs/"{hwceil-0123456789abcdef/0/0,hwceil-notes}
    for key in precious hwceil-0123456789abcdef/0/0/0 hwceil-notes/1; do
        echo "$key" >"$BATS_TEST_TMPDIR/theirs/$key"
    done
    lab_mc mb "$@" "lab/$BUCKET"
    lab_mc cp --quiet --recursive "$BATS_TEST_TMPDIR/theirs/" "lab/$BUCKET"
    BEFORE=$(lab_mc ls --json --recursive --versions "lab/$BUCKET")
}

assert_untouched() {
    assert_equal "$(lab_mc ls --json --recursive --versions "lab/$BUCKET")" "$BEFORE"
}

# Starts a server that answers with the status line, headers and body given, at $CANNED.
canned_server() {
    local port
    port=$(lab_free_port)
    CANNED=127.0.0.1:$port
    canned_answer "$@"
    lab_spawn canned "$port" "$BATS_TEST_TMPDIR/answer" >>"$BATS_TEST_TMPDIR/requests" 3>&-
    lab_wait 10 listening "$port"
}

listening() {
    [[ $(ss -Hlnt "sport = :$1") ]]
}

canned_answer() {
    printf 'HTTP/1.1 %s\r\n%s\r\nConnection: close\r\nContent-Length: %s\r\n\r\n%s' \
        "$1" "$2" "${#3}" "$3" >"$BATS_TEST_TMPDIR/answer"
}

@test "a bucket that was there keeps its objects, and stays even when empty" {
    plant
    s3 mixed --objects 4
    assert_status 0
    assert_untouched
    lab_mc rm --recursive --force "lab/$BUCKET"
    s3 put
    assert_jq '.exit_status == 0 and .s3.cleanup.objects > 0 and (.s3.cleanup.bucket_removed | not)'
    refute no_bucket
}

@test "in a versioned, locked bucket our versions and delete markers go too" {
    plant --with-lock
    s3 mixed --objects 4
    assert_status 0
    s3 retention --objects 4
    assert_status 0
    lab_mc retention set --default governance 1d "lab/$BUCKET"
    s3 delete --objects 6 --md5
    assert_status 0
    assert_untouched
    lab_mc retention set --default compliance 1d "lab/$BUCKET"
    s3 put
    assert_refused "compliance mode"
    assert_untouched
}

@test "retention does not turn object lock on in a bucket of the user's" {
    plant
    s3 retention
    assert_refused "no object lock"
    assert_untouched
}

@test "an interrupt removes our objects, but not a bucket that someone has written to" {
    s3_spawn put --concurrent 1
    lab_wait 30 has_keys 2
    echo theirs | lab_mc pipe "lab/$BUCKET/theirs"
    kill -INT "$PID"
    s3_wait
    assert_status 130
    assert_jq '.incomplete and .s3.cleanup.objects > 0 and .s3.operations[0].error'
    assert_equal "$(keys)" theirs
}

@test "a bucket that we made stays while someone else has an upload under way in it" {
    s3_spawn get --objects 1 --concurrent 1
    s3_started get
    local theirs=(curl --silent --fail --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3
        --user "$LAB_S3_ACCESS_KEY:$LAB_S3_SECRET_KEY" -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD')
    local upload
    upload=$("${theirs[@]}" -X POST "$LAB_S3/$BUCKET/theirs?uploads=")
    upload=${upload#*<UploadId>}
    kill -INT "$PID"
    s3_wait
    assert_jq '.s3 | .bucket_made and .cleanup.objects == 1 and (.cleanup.bucket_removed | not)'
    "${theirs[@]}" -X DELETE "$LAB_S3/$BUCKET/theirs?uploadId=${upload%%<*}"
}

@test "cleanup keeps to --prefix, also after ALIAS/BUCKET/" {
    s3 stat --objects 1 --keep-data
    s3 stat --objects 2 --keep-data --prefix mine
    export MC_HOST_here=http://$LAB_S3_ACCESS_KEY:$LAB_S3_SECRET_KEY@${LAB_S3#*//}
    hw s3 cleanup "here/$BUCKET/other" --prefix mine
    assert_refused "not both"
    hw s3 cleanup "here/$BUCKET/" --prefix mine --json
    assert_jq '.exit_status == 0 and .s3.cleanup.objects == 2'
    assert_equal "$(keys | cut -d- -f1)" hwceil
}

@test "the agent clears up when the controller is killed" {
    s3_spawn put --concurrent 1
    lab_wait 30 has_keys 2
    kill -KILL "$PID"
    lab_wait 30 no_bucket
}

has_upload() {
    compgen -G "$LAB/minio-*/data/.minio.sys/multipart/*/*/xl.meta" >/dev/null
}

# Freezes the agent at a moment when it has a multipart upload open.
frozen_in_upload() {
    kill -STOP "$1"
    sleep 0.3
    has_upload || { kill -CONT "$1" && false; }
}

@test "multipart uploads are aborted, by the run or by cleanup after a kill" {
    plant
    s3 put --obj.size 11MiB --part.size 5MiB
    assert_status 0
    refute has_upload

    s3_spawn put --obj.size 11MiB --part.size 5MiB --concurrent 1
    s3_started put
    local agent
    agent=$(pgrep --parent "$PID")
    lab_wait 30 frozen_in_upload "$agent"
    kill -KILL "$PID" "$agent"
    s3 cleanup
    assert_jq '.exit_status == 0 and .s3.cleanup.uploads == 1'
    refute has_upload
    assert_untouched
}

@test "cleanup removes only hwceil's keys, over several pages, and one run if asked" {
    plant
    s3 stat --objects 3 --keep-data
    local first second
    first=$(jq -r .s3.run <<<"$output")
    assert_contains "$stderr" "s3 cleanup --bucket $BUCKET --run $first"
    s3 stat --objects 1010 --obj.size 1 --keep-data
    second=$(jq -r .s3.run <<<"$output")
    echo theirs | lab_mc pipe "lab/$BUCKET/hwceil-$first/0/0/notes.txt"

    s3 cleanup --dry-run
    assert_contains "$output" "remove 1013 objects" "$first" "$second"
    s3 cleanup --run "$first"
    assert_jq ".s3.cleanup | .objects == 3 and .runs == [\"$first\"]"
    s3 cleanup
    assert_jq '.exit_status == 0 and .s3.cleanup.objects == 1010'
    lab_mc rm "lab/$BUCKET/hwceil-$first/0/0/notes.txt"
    assert_untouched
}

@test "--dry-run writes nothing" {
    s3 get --objects 10 --obj.size 1M --dry-run
    assert_jq '.exit_status == 0 and .plan.items[0].space_bytes == 10e6'
    s3 get --objects 100 --obj.size 1G --dry-run
    assert_jq '.plan.seconds > 100 and (.plan.items[0].action | contains("1 GB/s"))'
    no_bucket
}

@test "an alias gives the keys and the bucket when --endpoint gives the servers" {
    unset WARP_ACCESS_KEY WARP_SECRET_KEY
    MC_HOST_here=http://$LAB_S3_ACCESS_KEY:$LAB_S3_SECRET_KEY@127.0.0.1:$(lab_free_port)
    export MC_HOST_here
    s3 put "here/$BUCKET-other" --dry-run
    assert_jq ".exit_status == 0 and .s3.endpoints == [\"$LAB_S3\"] and .s3.bucket == \"$BUCKET-other\""
    s3 put hunter2
    assert_refused "three dots"
    refute_contains "$stderr" hunter2
}

@test "AWS profiles are read as data" {
    unset WARP_ACCESS_KEY WARP_SECRET_KEY
    printf '%s\r\n' '# mine' '[default]' "aws_access_key_id=$LAB_S3_ACCESS_KEY" \
        "AWS_SECRET_ACCESS_KEY = $LAB_S3_SECRET_KEY" '[lab] ; the same' \
        "aws_access_key_id = $LAB_S3_ACCESS_KEY" "aws_secret_access_key = $LAB_S3_SECRET_KEY" \
        >"$AWS_SHARED_CREDENTIALS_FILE"
    printf '%s\n' '[profile  lab]' 'services = near' '[services near]' 's3 =' \
        "  endpoint_url = $LAB_S3" '[profile fetched]' \
        "credential_process = touch $BATS_TEST_TMPDIR/ran" >"$AWS_CONFIG_FILE"
    s3 put --dry-run
    assert_status 0
    AWS_PROFILE=lab hw s3 put --dry-run
    assert_status 0
    AWS_PROFILE=absent s3 put
    assert_refused "no AWS profile 'absent'"
    AWS_PROFILE=fetched s3 put
    assert_refused credential_process "never fetches"
    refute test -e "$BATS_TEST_TMPDIR/ran"
    WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY s3 put
    assert_refused "no secret key"
}

@test "keys that may not bypass a lock are told what they leave" {
    lab_mc mb --with-lock "lab/$BUCKET"
    lab_mc retention set --default governance 1d "lab/$BUCKET"
    restrict 'List*' 'Get*' PutObject PutObjectRetention DeleteObject DeleteObjectVersion
    s3 put
    assert_refused "still holds 1 version" "and 0 delete markers" s3:BypassGovernanceRetention
    assert_equal "$(keys | wc -l)" 1
}

@test "keys that may not delete are told what they leave" {
    lab_mc mb --with-versioning "lab/$BUCKET"
    restrict ListBucket PutObject GetObject
    s3 put
    assert_refused "$BUCKET/hwceil-" "still holds 1 version and 0 delete markers"
    s3 cleanup
    assert_jq '.findings[0].message | contains("1 version and 0 delete markers")'
    assert_equal "$(keys | wc -l)" 1
}

@test "--verify notices changed bytes, which then count as errors and not as throughput" {
    s3_spawn get --objects 1 --concurrent 1 --verify --max-errors 2
    s3_started get
    head -c 2048 /dev/zero >"$BATS_TEST_TMPDIR/zeros"
    lab_mc cp --quiet "$BATS_TEST_TMPDIR/zeros" "lab/$BUCKET/$(keys)"
    s3_wait
    assert_status 3
    assert_contains "$stderr" "differs from what was written" --max-errors
    assert_jq 'codes("fail") == ["corruption", "s3-errors"] and .s3.errors > 2 and
        .s3.operations[0].objects <= .s3.verified_objects'
    no_bucket
}

@test "proxy variables and redirects send nothing elsewhere" {
    canned_server '200 OK' 'X: y' ''
    local elsewhere=$CANNED
    no_proxy='' NO_PROXY='' http_proxy=$elsewhere ALL_PROXY=$elsewhere s3 put
    assert_clean_run
    refute test -s "$BATS_TEST_TMPDIR/requests"
    canned_server '307 Temporary Redirect' "Location: http://$elsewhere/moved" ''
    s3 put --endpoint "$CANNED"
    assert_refused "HTTP 307" "redirects are not followed"
    assert_equal "$(grep -c '^GET ' "$BATS_TEST_TMPDIR/requests")" 1
}

@test "a wrong clock, a web server and a server that quotes our token are one clean line each" {
    canned_server '403 Forbidden' "Date: $(LC_ALL=C date -u -d '2 hours' '+%a, %d %b %Y %T GMT')" \
        '<Error><Code>RequestTimeTooSkewed</Code><Message>Too large.</Message></Error>'
    s3 put --endpoint "$CANNED"
    assert_refused "clock is" "behind the server's" NTP
    canned_answer '200 OK' 'X: y' '<html>Welcome</html>'
    s3 put --endpoint "$CANNED"
    assert_refused "port of the S3 API"
    canned_answer '400 Bad' 'X: y' \
        '<Error><Code>InvalidToken</Code><Message>bad&#10;token-of-mine</Message></Error>'
    s3 put --endpoint "$CANNED" --session-token token-of-mine
    assert_refused "renew the session token"
    refute_contains "$output$stderr" token-of-mine
    # Real tokens are longer than the part of a message that is kept.
    local token
    token=token-of-mine$(seq -s. 200)
    canned_answer '400 Bad' 'X: y' \
        "<Error><Code>InvalidToken</Code><Message>bad $token</Message></Error>"
    s3 put --endpoint "$CANNED" --session-token "$token"
    assert_refused "renew the session token"
    refute_contains "$output$stderr" token-of-mine
}

@test "bad command lines are refused before any request" {
    canned_server '200 OK' 'X: y' ''
    local expected options
    while IFS='|' read -r expected options; do
        read -ra options <<<"$options"
        hw s3 mixed --endpoint "$CANNED" "${options[@]}"
        assert_refused "$expected"
        refute_contains "$stderr" hunter2
    done <<EOT
--list-existing is not supported|--list-existing
--rps-limit is not supported|--rps-limit 5
--serverprof is not supported|--serverprof=cpu
histograms|--obj.size 4096:10,8192:5
1.5MiB|--obj.size 1,5MiB
backwards|--obj.size 2MiB,1MiB
--part.size|--part.size 1MiB
10000 parts|--obj.size 1TiB --part.size 5MiB
run out|--delete-distrib 20
needs TLS|--encrypt
needs a host name|--lookup host
--prefix|--prefix a/../b
--bucket|--bucket a/b/c
has a path|--endpoint $CANNED/bucket
twice|--endpoint $CANNED,http://$CANNED/
keys do not belong|--endpoint http://me:hunter2@$CANNED
three dots|hunter2 more
no whole PEM|--tls --ca-file $BATS_TEST_FILENAME
limit|--concurrent 100000
EOT
    hw s3 put
    assert_refused "no endpoint, and there is no default"
    WARP_SECRET_KEY='' hw s3 put --endpoint "$CANNED"
    assert_refused "no secret key"
    hw s3 copy
    assert_refused "no workload 'copy'"
    refute test -s "$BATS_TEST_TMPDIR/requests"
}

@test "a server that freezes gives timeouts and no hang, and what is left is reported" {
    s3_spawn get --objects 1 --concurrent 1 --obj.size 31M --timeout 2s --max-errors 0
    s3_started get
    kill -STOP "$LAB_S3_PID"
    s3_wait
    kill -CONT "$LAB_S3_PID"
    assert_status 3
    assert_contains "$stderr" "no progress for 2 s"
    assert_jq 'codes("fail") == ["s3-errors", "s3-leftover"]'
    s3 cleanup
    assert_jq '.s3.cleanup.objects == 1'
}
