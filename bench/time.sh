#!/usr/bin/env bash
# bench/time.sh [CASE...]: how long runs take, and whether they keep the range that they promise.
#   cluster   a default `qualify` of 3 nodes of 12 drives
#   drives    the same on one node of 12 drives, and of 60
#   varied    seven other runs; with those three they make ten
# Needs root and 12 GB of memory. All of them take about 9 minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

drive='rate=10M size=320M'
runs=0 kept=0

# timed LABEL RUNNER... -- ARG...: sets `took`.
timed() {
    local label=$1 runner=() low high inside
    shift
    while [[ $1 != -- ]]; do runner+=("$1") && shift; done
    shift
    "${runner[@]}" "$HW" "$@" --dry-run --json >"$LAB/plan.json"
    "${runner[@]}" "$HW" "$@" --json >"$LAB/result.json" || (($? == 1))
    read -r low high < <(jq -r '.plan | "\(.low_seconds // 0) \(.high_seconds)"' "$LAB/plan.json")
    took=$(jq .seconds "$LAB/result.json")
    inside=$(bench_calc "$took >= $low and $took <= $high")
    runs=$((runs + 1))
    if [[ $inside == true ]]; then kept=$((kept + 1)); fi
    bench_row "$label" "$(bench_calc "$took" 0)" "$(bench_calc "$(jq .plan.seconds "$LAB/plan.json")" 0)" \
        "$(bench_calc "$low" 0) to $(bench_calc "$high" 0)" "$inside" \
        "$(jq -r '[.findings[]? | select(.severity != "info").code] | unique | join(" ")' "$LAB/result.json")"
}

# add_cluster NODES DRIVES
add_cluster() {
    local node number
    for ((node = 1; node <= $1; node++)); do
        lab_node "node$node" rate=200mbit
        # shellcheck disable=SC2086  # The settings are a list of words.
        for ((number = 1; number <= $2; number++)); do lab_node_drive "node$node" "d$number" $drive; done
    done
}

# add_drives FIRST LAST
add_drives() {
    local number
    # shellcheck disable=SC2086
    for ((number = $1; number <= $2; number++)); do lab_drive "d$number" $drive; done
}

case_cluster() {
    add_cluster 3 12
    timed "qualify, 3 nodes of 12" lab_run -- qualify --rsh "$LAB_RSH" \
        "http://node{1...3}$LAB/data/d{1...12}"
    bench_check "3 nodes of 12 drives within 120 s" "$took <= 120"
}

case_drives() {
    local few
    add_drives 1 12
    timed "qualify, 12 drives" lab_run -- qualify "$LAB/mnt/d{1...12}"
    few=$took
    add_drives 13 60
    timed "qualify, 60 drives" lab_run -- qualify "$LAB/mnt/d{1...60}"
    bench_check "60 drives within 1.25 of the time for 12" "$took <= 1.25 * $few"
}

case_varied() {
    local drive='rate=40M' hosts=(--rsh "$LAB_RSH" --hosts 'node{1...3}')
    add_cluster 3 2
    add_drives 1 4
    timed "drive, 2 drives" lab_run -- drive "$LAB/mnt/d{1...2}"
    timed "jbod, 4 drives" lab_run -- jbod "$LAB/mnt/d{1...4}"
    timed "net, 3 nodes" lab_run -- net "${hosts[@]}"
    timed "cpu" lab_run -- cpu
    timed "objects --duration 2s" lab_run -- objects --duration 2s "$LAB/mnt/d{1...4}"
    timed "qualify --duration 1s, 3 nodes of 2" lab_run -- qualify --duration 1s "${hosts[@]}" \
        "$LAB/data/d{1...2}"
    lab_drive_rate d3 20M
    timed "qualify --duration 2s, a slow drive in 4" lab_run -- qualify --duration 2s "$LAB/mnt/d{1...4}"
}

(($#)) || set -- cluster drives varied
trap lab_down EXIT
bench_machine
bench_header run seconds "about" promised kept "warnings and failures"
for name; do
    lab_up
    "case_$name"
    lab_down
done
bench_check "nine runs in ten inside their range" "$kept >= 0.9 * $runs"
bench_finish
