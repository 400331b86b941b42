#!/bin/bash
# bench/net-noise.sh [CASE...]: repeats the cluster's network test on lab networks that are noisy or
# faulty, and counts the runs whose warnings and failures are exactly the right ones. The labs run
# side by side; it takes about 7 minutes. BENCH_KEEP=FOLDER keeps the results.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

repeats=${BENCH_REPEATS:-$((BENCH_QUICK ? 1 : 10))}
results=${BENCH_KEEP:-$(mktemp -d)}
mkdir -p "$results"

racks() {
    lab_nodes 2 rate=100mbit
    lab_node node3 rate=100mbit rack=2
    lab_node node4 rate=100mbit rack=2
    lab_uplink 40mbit
}

# Builds four nodes, and sets `options`, and `right`: each "severity code host peer", sorted and joined.
build() {
    case $1 in
    shallow) LAB_LATENCY=5ms lab_nodes 4 rate=100mbit ;;
    shallow-uplink) LAB_LATENCY=5ms racks ;;
    cpu-quota) lab_nodes 4 rate=500mbit ;;
    delay) lab_nodes 4 rate=24mbit ;; # a rate that the delaying process keeps up with
    *) lab_nodes 4 rate=100mbit ;;
    esac
    case $1 in
    shallow) right='' ;;
    shallow-uplink) right='warn fabric' ;;
    other-traffic)
        lab_node stranger
        lab_traffic stranger node2 50M
        right='warn unsteady node2'
        ;;
    cpu-quota)
        lab_cpu node2 1
        options=(--copy)
        right='warn cpu-bound node2'
        ;;
    three-slow)
        for node in node{1,2,4}; do lab_node_rate "$node" 50mbit; done
        right='warn slow-nic node1, warn slow-nic node2, warn slow-nic node4'
        ;;
    node-loss)
        lab_loss any node2 2
        right='fail packet-loss node2'
        ;;
    pair-loss)
        lab_loss node1 node3 40
        right='fail packet-loss node1 node3'
        ;;
    flow-loss)
        lab_loss node1 node3 40 16
        right='fail packet-loss node1 node3'
        ;;
    delay)
        lab_delay node3 10
        right='warn delayed node3'
        ;;
    flapping)
        lab_flap node4 1 5
        right='fail flapping node4'
        ;;
    *) bench_fail "no case '$1'" ;;
    esac
}

# trial CASE: prints "right", or else what was blamed, for each repeat. BBR and CUBIC take turns.
trial() {
    local repeat blamed right result options=() congestions=(bbr cubic)
    trap lab_down EXIT
    lab_up
    build "$1"
    for ((repeat = 0; repeat < repeats; repeat++)); do
        result=$results/$1-$repeat.json
        "$HW" net --json --rsh "$LAB_RSH" --hosts 'node{1...4}' --duration 1s "${options[@]}" \
            --congestion "${congestions[repeat % 2]}" >"$result" 2>/dev/null || true
        blamed=$(jq -r '[.error.message // empty, (.findings[]? | select(.severity != "info")
            | [.severity, .code, .host, .peer] | map(values) | join(" "))] | unique | join(", ")' \
            "$result")
        if [[ $blamed == "$right" ]]; then echo right; else echo "$1 $repeat: '$blamed'"; fi
    done
}

if (($# == 0)); then
    set -- shallow shallow-uplink other-traffic cpu-quota three-slow node-loss pair-loss flow-loss \
        delay flapping
fi
bench_machine
for name; do
    trial "$name" >"$results/$name" &
done
wait

bench_header case runs "blamed exactly right" target
for name; do
    right=$(grep -cx right "$results/$name") || true
    bench_row "$name" "$repeats" "$right" "9 in 10"
    grep -vx right "$results/$name" >&2 || true
    bench_check "$name" "$right >= 0.9 * $repeats"
done
[[ ${BENCH_KEEP:-} ]] || rm -r "$results"
bench_finish
