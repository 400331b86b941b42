#!/bin/bash
# Repeats the cluster's network test on healthy nodes, with one NIC slow in tx, and with one slow in
# rx, and counts wrong blame. The twelve labs run side by side at low rates. About 4 minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

repeats=$((BENCH_QUICK ? 1 : 10))
results=$(mktemp -d)

# trial NODES CONGESTION FAULT: prints "right", or else what was blamed, for each repeat.
trial() {
    local repeat victim expected blamed
    trap lab_down EXIT
    lab_up
    lab_nodes "$1" rate=80mbit
    for ((repeat = 0; repeat < repeats; repeat++)); do
        victim=node$((repeat % $1 + 1)) expected="slow-nic $victim $3"
        case $3 in
        tx) lab_node_rate "$victim" 20mbit 80mbit ;;
        rx) lab_node_rate "$victim" 80mbit 20mbit ;;
        *) expected='' ;;
        esac
        blamed=$("$HW" net --json --rsh "$LAB_RSH" --hosts "node{1...$1}" --congestion "$2" \
            --duration 1 2>/dev/null | jq -r '[.error.message // empty,
            (.findings[]? | select(.severity != "info")
            | [.code, .host, .peer, .direction] | map(values) | join(" "))] | join(", ")') || true
        if [[ $blamed == "$expected" ]]; then echo right; else echo "'$blamed', not '$expected'"; fi
        lab_node_rate "$victim" 80mbit
    done
}

bench_machine
cases=({3,4}-{bbr,cubic}-{none,tx,rx})
for each in "${cases[@]}"; do
    # shellcheck disable=SC2086  # Three words.
    trial ${each//-/ } >"$results/$each" &
done
wait

bench_header nodes congestion "slow NIC" runs "blamed exactly right"
for each in "${cases[@]}"; do
    right=$(grep -cx right "$results/$each") || true
    # shellcheck disable=SC2086  # Three cells.
    bench_row ${each//-/ } "$repeats" "$right"
    grep -vx right "$results/$each" >&2 || true
    bench_check "$each" "$right == $repeats"
done
rm -r "$results"
bench_finish
