#!/bin/bash
# bench/stores.sh [SET-UP...]: the ceiling against live MinIO with a node down, Garage and Ceph.
#
# For each set-up it builds four nodes and a client, runs `qualify`, starts the store, runs `s3 get`
# and `s3 put`, and lets `report` compare them. One takes about 4 minutes.
# Set-ups: down-links down-drives garage-links garage-drives; and where Ceph is installed,
# ceph-copies-links and ceph-coded-links. BENCH_KEEP=FOLDER keeps the results.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

choose() {
    case $1 in
    *-links) what="links 100 Mbit" link=100mbit drive=40M objects=48 ;;&
    *-drives) what="drives 6 MB/s" link=500mbit drive=6M objects=96 ;;&
    down-links | down-drives)
        store="MinIO, EC:2, a node down" per_node=2 serving=3 question=(--parity 2 --down 1node)
        ;;
    garage-links | garage-drives) store="Garage, 3 copies" per_node=1 serving=4 question=(--store garage) ;;
    ceph-copies-links) store="Ceph, 3 copies" per_node=1 serving=4 question=(--store ceph) ;;
    ceph-coded-links) store="Ceph, 2+2" per_node=1 serving=4 question=(--store ceph --erasure 2+2) ;;
    *) bench_fail "no set-up '$1'" ;;
    esac
    warmup=15 window=30
    if ((BENCH_QUICK)); then window=3; fi
}

# live SET-UP WORKLOAD OPTION...
live() {
    WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY WARP_SECRET_KEY=$LAB_S3_SECRET_KEY \
        lab_on client hwceil s3 "$2" --endpoint "node{1...$serving}:9000" --warmup "$warmup" \
        --duration "$window" --timeout 3m --quiet -o "$results/$1-$2.json" "${@:3}" >/dev/null
}

all_objects_stored() {
    (($(find "$LAB/mnt/node4-drive1" -name .minio.sys -prune -o -name xl.meta -print | wc -l) >= objects))
}

measure() {
    local node number getter
    choose "$1"
    lab_up
    trap lab_down EXIT
    for node in 1 2 3 4; do
        lab_node "node$node" "rate=$link"
        for ((number = 1; number <= per_node; number++)); do
            lab_node_drive "node$node" "drive$number" "rate=$drive" size=2G
        done
    done
    lab_node client
    echo "$1: qualify" >&2
    bench_findings_allowed lab_on client hwceil qualify "$LAB/data/drive{1...$per_node}" \
        --hosts 'node{1...4}' --rsh "$LAB_RSH" --threads 8 --block-size 1MiB --count 4 \
        --duration $((BENCH_QUICK ? 1 : 3))s -o "$results/$1-hardware.json"
    echo "$1: $store" >&2
    case $1 in
    down-*) lab_minio_cluster 2 'node{1...4}' 'drive{1...2}' ;;
    garage-*) lab_garage 3 drive1 node{1..4} ;;
    ceph-copies-*) lab_ceph 3 node{1..4} ;;
    ceph-coded-*) lab_ceph 2+2 node{1..4} ;;
    esac
    lab_spawn uncache "$LAB"/mnt/node*-drive* &>/dev/null
    disown
    live "$1" get --obj.size 6MiB --concurrent 24 --objects "$objects" &
    getter=$!
    # The objects are written with every node up, and the fourth stops during the warm-up.
    if [[ $1 == down-* ]]; then
        lab_wait 120 all_objects_stored
        kill -KILL "$(<"$LAB/minio-node4.pid")"
    fi
    wait "$getter"
    live "$1" put --obj.size 8MiB --concurrent 12
}

row() {
    choose "$1"
    local op report=$results/$1-report.json cells=("$store" "$what") bound ceiling live share
    for op in put get; do
        # Held to the ceiling of bytes, which is the one that these rules are for.
        bench_findings_allowed hwceil report "$results/$1-"{hardware,"$op"}.json "${question[@]}" -o "$report"
        read -r bound ceiling live < <(jq -r ".ceiling.$op | [.bound_by.resource,
            .bytes_per_second / 1e6, .achieved_bytes_per_second / 1e6] | @tsv" "$report")
        share=$(bench_calc "$live / $ceiling" 2)
        bench_check "$1 ${op^^}" "$share >= 0.7 and $share <= 1.03"
        cells+=("$bound" "$(bench_calc "$ceiling" 1)" "$(bench_calc "$live" 1)" "$share")
    done
    bench_row "${cells[@]}" "0.7 to 1.03"
}

if (($# == 0)); then set -- down-links down-drives garage-links garage-drives; fi
for name; do choose "$name"; done
results=${BENCH_KEEP:-$(mktemp -d)}
mkdir -p "$results"
trap 'jobs -pr | xargs -r kill; wait; [[ ${BENCH_KEEP:-} ]] || rm -rf "$results"' EXIT

bench_machine
bench_header store limit "PUT bound by" "ceiling, MB/s" live share \
    "GET bound by" "ceiling, MB/s" live share target
for name; do
    measure "$name" &
    if wait $!; then row "$name"; else bench_check "$name ran to its end" false; fi
done
bench_finish
