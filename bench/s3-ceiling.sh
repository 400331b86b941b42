#!/bin/bash
# bench/s3-ceiling.sh [SET-UP...]: the ceiling against a live MinIO on the same lab hardware.
#
# For each set-up it builds four nodes of two drives and a client, runs `qualify`, starts MinIO,
# runs `s3 put` and `s3 get`, and lets `report` compare them. About 90 seconds each.
# Set-ups: link-ec2 link-ec4 drives slow-drive slow-nic uplink. BENCH_KEEP=FOLDER keeps the results.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

window=$((BENCH_QUICK ? 3 : 12))

# Sets `what`, `parity`, `least` (the share of the ceiling to reach) and the limits.
choose() {
    link=200mbit drive=(rate=60M) parity=2 least=0.90 far_rack=1
    case $1 in
    link-ec2) what="links 200 Mbit" ;;
    link-ec4) what="links 200 Mbit" parity=4 ;;
    drives) what="drives write 8, read 8 MB/s" link=1gbit drive=(rate=8M) ;;
    slow-drive) what="the same, one drive at 3" link=1gbit drive=(rate=8M) least=0.75 ;;
    slow-nic) what="links 200 Mbit, one at 80" least=0.75 ;;
    uplink) what="links 400 Mbit, uplink 100" link=400mbit parity=4 least=0.75 far_rack=2 ;;
    *) bench_fail "no set-up '$1'" ;;
    esac
}

build() {
    local node number
    for node in 1 2 3 4; do
        lab_node "node$node" "rate=$link" "rack=$((node > 2 ? far_rack : 1))"
        for number in 1 2; do lab_node_drive "node$node" "drive$number" "${drive[@]}"; done
    done
    lab_node client
    case $1 in
    slow-drive) lab_drive_rate node3-drive2 3M ;;
    slow-nic) lab_node_rate node3 80mbit ;;
    uplink) lab_uplink 100mbit ;;
    esac
}

# Status 1 is a finding, which three of the set-ups are meant to have.
on_client() {
    lab_on client hwceil "$@" --quiet >/dev/null || (($? == 1))
}

live() {
    # A client in one rack would add its own traffic to the uplink, so there the servers are clients.
    local from=()
    if ((far_rack > 1)); then from=(--hosts 'node{1...4}' --rsh "$LAB_RSH" --clients builtin); fi
    local generators=$((far_rack > 1 ? 4 : 1))
    WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY WARP_SECRET_KEY=$LAB_S3_SECRET_KEY \
        on_client s3 "$1" --endpoint 'node{1...4}:9000' "${from[@]}" --obj.size 6MiB \
        --concurrent $((24 / generators)) --warmup 3s --duration "$window" -o "$LAB/$1.json" \
        ${2:+--objects $(($2 / generators))}
}

row() {
    local op result=$LAB/report-$1.json cells=("$what" "EC:$parity") fraction
    for op in put get; do
        on_client report "$LAB/hardware.json" "$LAB/$op.json" -o "$result"
        fraction=$(jq -e ".ceiling.$op.achieved_fraction" "$result")
        bench_check "$1 ${op^^}" "$fraction >= $least and $fraction <= 1.03"
        cells+=("$(jq -r ".ceiling.$op.bound_by.resource" "$result")")
        cells+=("$(bench_calc "$(jq ".ceiling.$op.bytes_per_second" "$result") / 1e6" 1)")
        cells+=("$(bench_calc "$(jq ".ceiling.$op.achieved_bytes_per_second" "$result") / 1e6" 1)")
        cells+=("$(bench_calc "$fraction" 2)")
    done
    bench_row "${cells[@]}" "$least to 1.03"
}

if (($# == 0)); then set -- link-ec2 link-ec4 drives slow-drive slow-nic uplink; fi
for name; do choose "$name"; done
bench_machine
bench_header limit parity "PUT bound by" "ceiling, MB/s" live share \
    "GET bound by" "ceiling, MB/s" live share target
for name; do
    echo "$name" >&2
    choose "$name"
    lab_up
    build "$name"
    on_client qualify "http://node{1...4}:9000$LAB/data/drive{1...2}" --rsh "$LAB_RSH" \
        --parity "$parity" --duration $((BENCH_QUICK ? 1 : 3))s -o "$LAB/hardware.json"
    lab_minio_cluster "$parity" 'node{1...4}' 'drive{1...2}'
    live put
    uncache "$LAB"/mnt/node*-drive* &
    uncache_pid=$!
    trap 'kill "$uncache_pid" 2>/dev/null; lab_down' EXIT
    live get 48
    kill "$uncache_pid"
    trap lab_down EXIT
    if [[ ${BENCH_KEEP:-} ]]; then
        mkdir -p "$BENCH_KEEP/$name" && cp "$LAB"/{hardware,put,get}.json "$BENCH_KEEP/$name"
    fi
    row "$name"
    lab_down
done
bench_finish
