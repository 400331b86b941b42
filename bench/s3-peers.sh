#!/bin/bash
# Large PUTs and GETs against one MinIO on loopback: hwceil s3 beside mc and s5cmd.
# About 4 minutes, and several GB of memory for the objects.
#
# All three move 64 MiB objects, 8 at a time. The peers upload a file from memory, in one request
# like hwceil, and download to /dev/null. Their figures cover the whole process; hwceil's cover
# all its threads in the timed window.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

size=$((64 << 20))
count=$((BENCH_QUICK ? 8 : 16))
at_once=8

lab_up
lab_minio plain
mc=$(lab_tool mc)
s5cmd=$(lab_tool s5cmd)
export AWS_ACCESS_KEY_ID=$LAB_S3_ACCESS_KEY AWS_SECRET_ACCESS_KEY=$LAB_S3_SECRET_KEY
export AWS_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true no_proxy='*'
export MC_HOST_lab=http://$LAB_S3_ACCESS_KEY:$LAB_S3_SECRET_KEY@${LAB_S3#*//} MC_CONFIG_DIR=$LAB/mc
lab_mc mb --quiet lab/peers >/dev/null
mkdir "$LAB/files"
head -c "$size" /dev/urandom >"$LAB/files/1"
for ((i = 2; i <= count; i++)); do ln "$LAB/files/1" "$LAB/files/$i"; done

mc_put() {
    "$mc" cp --quiet --recursive --disable-multipart "$LAB/files/" lab/peers/ >/dev/null
}

# mc cat takes its objects in turn, so there is one for each stream.
mc_get() {
    seq -f lab/peers/%g "$count" |
        xargs -n $((count / at_once)) -P "$at_once" "$mc" cat >/dev/null
}

s5cmd_put() {
    "$s5cmd" --endpoint-url "$LAB_S3" --numworkers "$at_once" --log error \
        cp --part-size 128 "$LAB/files/*" s3://peers/
}

s5cmd_get() {
    seq -f 'cat --concurrency 1 --part-size 128 s3://peers/%g' "$count" |
        "$s5cmd" --endpoint-url "$LAB_S3" --numworkers "$at_once" --log error run >/dev/null
}

# MinIO keeps what was deleted or overwritten for minutes, which would fill the lab.
empty_trash() {
    rm -rf "$LAB"/minio-*/data/.minio.sys/tmp/.trash/*
}

# These two print bytes a second, and leave CPU seconds a byte in a file.
peer() {
    empty_trash
    bench_measure "$1"
    bench_calc "$BENCH_CPU / ($count * $size)" >>"$LAB/theirs.cpu"
    bench_calc "$count * $size / $BENCH_WALL"
}

ours() {
    local options=(--duration 1.5s)
    if [[ $1 == get ]]; then options=(--duration 2s --objects "$count"); fi
    empty_trash
    hwceil s3 "$1" --endpoint "$LAB_S3" --obj.size "$size" --concurrent "$at_once" --warmup 0.5s \
        "${options[@]}" --quiet --json >"$LAB/ours.json"
    jq -e '.s3.operations[0].errors == 0' "$LAB/ours.json" >/dev/null || return
    jq '.s3.operations[0] | .cpu_seconds / .bytes' "$LAB/ours.json" >>"$LAB/ours.cpu"
    jq '.s3.operations[0].bytes_per_second' "$LAB/ours.json"
}

# The CPU figures come from the runs that gave the rates, in the same pairs.
next_cpu() {
    head -n 1 "$LAB/$1.cpu"
    sed -i 1d "$LAB/$1.cpu"
}

bench_machine
mc_put
for tool in mc s5cmd; do
    bench_pairs_header "$tool"
    for op in put get; do
        bench_pairs "ours $op" "peer ${tool}_$op"
        bench_pairs_row "${op^^} rate" MB/s 1e6 min 1
        bench_pairs "next_cpu ours" "next_cpu theirs"
        bench_pairs_row "${op^^} CPU" s/GB 1e-9 max 0.5
    done
done

lab_mc rm --quiet --recursive --force lab/peers >/dev/null
bench_header "64 transfers of 64 MiB" "peak resident" target
for op in put get; do
    # Room for 64 whole uploads is not needed: the PUTs are interrupted while all are in flight.
    if [[ $op == put ]]; then
        peak=$(bench_peak_bytes timeout --preserve-status --signal INT 2 hwceil s3 put \
            --endpoint "$LAB_S3" --obj.size "$size" --concurrent 64 --quiet) || (($? == 130))
    else
        peak=$(bench_peak_bytes hwceil s3 get --endpoint "$LAB_S3" --obj.size "$size" \
            --concurrent 64 --objects 8 --duration 1s --quiet)
    fi
    bench_check "${op^^} memory" "$peak < 150e6"
    bench_row "${op^^}" "$(bench_calc "$peak / 1e6" 0) MB" "under 150 MB"
done
bench_finish
