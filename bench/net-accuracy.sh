#!/bin/bash
# `hwceil net` against the payload rate of shaped links, with iperf3 beside it. About 3 minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

seconds=$((BENCH_QUICK ? 1 : 5))
export HWCEIL_TOKEN=bench

port_is_open() {
    [[ $(lab_on b ss -Hltn "sport = $1") ]]
}

ours() {
    lab_on a "$HW" net --json --connect b --duration "$seconds" "$@" 2>/dev/null |
        jq '.net.links[0].bytes_per_second'
}

theirs() {
    lab_on a iperf3 -c b -Z -l 1M -O 1 -t "$seconds" -J | jq '.end.sum_received.bits_per_second / 8'
}

# row LABEL KNOWN_RATE RATE PERCENT
row() {
    local ratio
    ratio=$(bench_calc "$3 / ($2)" 3)
    bench_check "$1" "($ratio - 1) | fabs <= $4 / 100"
    bench_row "$1" "$(bench_calc "($2) / 1e6" 2) MB/s" "$(bench_calc "$3 / 1e6" 2) MB/s" "$ratio" \
        "within $4%"
}

payload() {
    bench_calc "$1 * 1e6 / 8 * $LAB_TCP_SHARE"
}

lab_tool iperf3 >/dev/null
bench_machine
lab_up
lab_node a
lab_node b
lab_spawn_on b "$HW" net --listen 7771 >/dev/null 2>&1
lab_spawn_on b iperf3 -s >/dev/null 2>&1
disown -a
lab_wait 20 port_is_open 7771
lab_wait 20 port_is_open 5201

bench_header case known hwceil ratio target
for mbit in $( ((BENCH_QUICK)) || echo 50 1000) 400; do
    lab_node_rate a "${mbit}mbit"
    for options in "--congestion cubic" "--congestion bbr" "--reverse --copy"; do
        # shellcheck disable=SC2086  # Several options.
        row "$mbit Mbit/s, $options" "$(payload "$mbit")" "$(ours $options)" 3
    done
done

for rack in 1 2; do
    lab_node "node$((2 * rack - 1))" rate=400mbit rack="$rack"
    lab_node "node$((2 * rack))" rate=400mbit rack="$rack"
done
lab_uplink 100mbit
for congestion in cubic $( ((BENCH_QUICK)) || echo bbr); do
    rate=$("$HW" net --json --rsh "$LAB_RSH" --hosts 'node{1...4}' --congestion "$congestion" \
        --duration $((BENCH_QUICK ? 1 : 2)) 2>/dev/null | jq .net.lockstep.bytes_per_second)
    # Four flows cross the uplink each way, and a node has three flows at their pace.
    row "lock-step over a 100 Mbit/s uplink, $congestion" "$(payload 100) * 3 / 4" "$rate" 10
done

bench_pairs_header "iperf3 -Z -l 1M"
bench_pairs ours theirs
bench_pairs_row "400 Mbit/s link" MB/s 1e6 min 0.95
bench_finish
