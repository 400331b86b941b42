#!/bin/bash
# bench/s3-ceiling.sh [SET-UP...]: the ceiling against a live MinIO on the same lab hardware.
#
# For each set-up it builds four nodes of two drives and a client, runs `qualify`, starts MinIO,
# runs `s3 put` and `s3 get`, and lets `report` compare them. One takes 2 to 4 minutes. All take
# about 12, because one lab is qualified while the one before it runs MinIO.
# Set-ups: link-ec2 link-ec4 drives slow-drive slow-nic uplink; and, only when named, with 5 ms
# queues: shallow-bbr shallow-cubic shallow-uplink-bbr shallow-uplink-cubic.
# BENCH_KEEP=FOLDER keeps the results.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

# Sets `what`, `parity`, `least` (the share of the ceiling to reach) and the limits.
choose() {
    link=200mbit drive=20M parity=2 least=0.90 far_rack=1 warmup=3 window=12
    most=1.03 congestion='' LAB_LATENCY=''
    case $1 in
    link-ec2) what="links 200 Mbit" ;;
    link-ec4) what="links 200 Mbit" parity=4 ;;
    drives) what="drives 8 MB/s" link=500mbit drive=8M ;;
    slow-drive) what="drives 8 MB/s, one at 3" link=500mbit drive=8M least=0.75 ;;
    slow-nic) what="links 200 Mbit, one at 80" least=0.75 ;;
    uplink) what="links 400 Mbit, uplink 100" link=400mbit parity=4 least=0.75 far_rack=2 ;;
    shallow-bbr | shallow-cubic) what="links 100 Mbit" link=100mbit ;;
    shallow-uplink-bbr | shallow-uplink-cubic)
        what="links 100 Mbit, uplink 40" link=100mbit parity=4 far_rack=2
        ;;
    *) bench_fail "no set-up '$1'" ;;
    esac
    if [[ $1 == shallow-* ]]; then
        congestion=${1##*-} LAB_LATENCY=5ms least=0.70 most=1.05 warmup=8 window=20
        what+=", 5 ms queues, ${congestion^^}"
    fi
    # Operations take up to 20 s behind a slow link. Until they have piled up there, the other
    # nodes serve more than their share, and the cluster can briefly beat its ceiling.
    if [[ $1 == slow-nic || $1 == uplink ]]; then warmup=20 window=40; fi
    if ((BENCH_QUICK)); then warmup=1 window=3; fi
}

build() {
    local node number
    for node in 1 2 3 4; do
        lab_node "node$node" "rate=$link" "rack=$((node > 2 ? far_rack : 1))" "cc=$congestion"
        for number in 1 2; do lab_node_drive "node$node" "drive$number" "rate=$drive"; done
    done
    lab_node client "cc=$congestion"
    case $1 in
    slow-drive) lab_drive_rate node3-drive2 3M ;;
    slow-nic) lab_node_rate node3 80mbit ;;
    uplink) lab_uplink 100mbit ;;
    shallow-uplink-*) lab_uplink 40mbit ;;
    esac
}

# live SET-UP WORKLOAD SIZE CONCURRENCY [OBJECTS]
live() {
    local from=() generators=1
    # A client in one rack would load the uplink itself, so there each server is its own client.
    if ((far_rack > 1)); then
        from=(--hosts 'node{1...4}' --rsh "$LAB_RSH" --clients builtin) generators=4
    fi
    WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY WARP_SECRET_KEY=$LAB_S3_SECRET_KEY \
        lab_on client hwceil s3 "$2" --endpoint 'node{1...4}:9000' "${from[@]}" --obj.size "$3" \
        --concurrent $(($4 / generators)) ${5:+--objects $(($5 / generators))} --warmup "$warmup" \
        --duration "$window" --quiet -o "$results/$1-$2.json" >/dev/null
}

# Two locks let one lab be in each half.
measure() {
    choose "$1"
    exec 8>"$results/qualify.lock" 9>"$results/minio.lock"
    flock 8
    lab_up
    trap lab_down EXIT
    build "$1"
    echo "$1: qualify" >&2
    bench_findings_allowed lab_on client hwceil qualify "http://node{1...4}:9000$LAB/data/drive{1...2}" \
        --rsh "$LAB_RSH" --parity "$parity" --threads 8 --block-size 1MiB --count 4 \
        --duration $((BENCH_QUICK ? 1 : 2))s -o "$results/$1-hardware.json"
    flock 9
    flock --unlock 8
    echo "$1: MinIO" >&2
    lab_minio_cluster "$parity" 'node{1...4}' 'drive{1...2}'
    case $1 in
    # Large objects, or their metadata shows at these rates; and whole rounds of eight for each
    # stream, so that every drive holds the same share of the data shards.
    drives) put=(24MiB 8) get=(6MiB 24 192) ;;
    slow-drive) put=(24MiB 8) get=(3MiB 12 96) ;;
    slow-nic) put=(6MiB 24) get=(3MiB 24 192) ;;
    # More in flight only fills the uplink's queue, where MinIO's own calls then wait.
    uplink) put=(6MiB 12) get=(6MiB 24 40) ;;
    shallow-*) put=(3MiB 24) get=(3MiB 24 40) ;;
    *) put=(6MiB 24) get=(6MiB 24 40) ;;
    esac
    live "$1" put "${put[@]}"
    lab_spawn uncache "$LAB"/mnt/node*-drive* &>/dev/null
    disown
    live "$1" get "${get[@]}"
    flock --unlock 9
}

row() {
    choose "$1"
    local op report=$results/report.json cells=("$what" "EC:$parity") bound ceiling live share
    for op in put get; do
        bench_findings_allowed hwceil report "$results/$1-"{hardware,"$op"}.json -o "$report"
        read -r bound ceiling live share < <(jq -r ".ceiling.$op | [.bound_by.resource,
            .bytes_per_second / 1e6, .achieved_bytes_per_second / 1e6, .achieved_fraction] | @tsv" \
            "$report")
        bench_check "$1 ${op^^}" "$share >= $least and $share <= $most"
        if [[ $1 == *uplink* ]]; then bench_check "$1 ${op^^} names it" "\"$bound\" == \"fabric\""; fi
        cells+=("$bound" "$(bench_calc "$ceiling" 1)" "$(bench_calc "$live" 1)")
        cells+=("$(bench_calc "$share" 2)")
    done
    bench_row "${cells[@]}" "$least to $most"
}

if (($# == 0)); then set -- link-ec2 link-ec4 drives slow-drive slow-nic uplink; fi
for name; do choose "$name"; done
results=${BENCH_KEEP:-$(mktemp -d)}
mkdir -p "$results"
declare -A pids
for name; do
    measure "$name" &
    pids[$name]=$!
done
trap 'jobs -pr | xargs -r kill; wait; [[ ${BENCH_KEEP:-} ]] || rm -rf "$results"' EXIT

bench_machine
bench_header limit parity "PUT bound by" "ceiling, MB/s" live share \
    "GET bound by" "ceiling, MB/s" live share target
for name; do
    if wait "${pids[$name]}"; then row "$name"; else bench_check "$name ran to its end" false; fi
done
bench_finish
