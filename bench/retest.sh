#!/usr/bin/env bash
# bench/retest.sh: a cluster with a slow drive, a dead drive and a slow NIC, repaired step by step.
# With default durations it takes about 8 minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

lab_up
lab_nodes 4 rate=100mbit
for node in node{1..4}; do
    for drive in d{1..4}; do lab_node_drive "$node" "$drive" write=4M read=8M size=400M; done
done
lab_node ctl

# step NAME ARG...: runs hwceil, and sets $status, $took and $failing.
step() {
    local began=$SECONDS
    status=0
    lab_on ctl "$HW" "${@:2}" --rsh "$LAB_RSH" --quiet -o "$LAB/$1.json" >&2 || status=$?
    took=$((SECONDS - began))
    failing=$(jq -r '[.findings[] | select(.severity == "fail") | .host] | unique | join(" ")' "$LAB/$1.json")
}

qualify() {
    local brief=()
    if ((BENCH_QUICK)); then brief=(--duration 2s --stall-timeout 5s --count 8); fi
    step "$1" qualify --block-size 256KiB --threads 8 --parity 4 "${brief[@]}" \
        "http://node{1...4}$LAB/data/d{1...4}"
}

# expect LABEL STATUS FAILING_HOSTS
expect() {
    bench_row "$1" "$status" "${failing:-none}" "$took s" "$(bench_calc "$took / $first" 2)"
    bench_check "$1: status and hosts" "\"$status $failing\" == \"$2 $3\""
    if [[ $1 == retest* ]]; then bench_check "$1: time" "$took < $first / 2"; fi
}

lab_drive_rate node1-d2 3M 1500000
lab_drive_stall node2-d3
lab_node_rate node3 40mbit
bench_header run status "hosts that fail" time "of the first"
qualify first
first=$took
expect qualify 3 "node1 node2 node3"

step unrepaired retest "$LAB/first.json"
expect "retest, nothing repaired" 3 "node1 node2 node3"

lab_drive_rate node1-d2 8M 4M
step one retest "$LAB/unrepaired.json"
expect "retest, the slow drive repaired" 3 "node2 node3"

lab_drive_rate node2-d3 8M 4M
lab_node_rate node3 100mbit
step all retest "$LAB/one.json"
expect "retest, all repaired" 0 ""

qualify fresh
expect "a fresh qualify" 0 ""
bench_header ceiling "retested / fresh"
for operation in put get; do
    ratio=$(jq -s "map(.ceiling.$operation.bytes_per_second) | .[0] / .[1]" "$LAB/all.json" "$LAB/fresh.json")
    bench_row "${operation^^}" "$(bench_calc "$ratio" 3)"
    bench_check "$operation within 3%" "($ratio - 1 | fabs) <= 0.03"
done
lab_down
bench_finish
