#!/usr/bin/env bash
# bench/soak.sh: a ten-minute soak of three nodes, in which one drive starts to slow in minute six.
# It loses a tenth of its rate every 15 s, down to half. The whole takes about 12 minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

minute=$((BENCH_QUICK ? 10 : 60))
# Flat: the peak of no later minute is this much above that of minute two. Buffers come and go
# within each lap, so only peaks can be compared.
most_growth_kib=512

lab_up
lab_nodes 3 rate=50mbit
for node in node{1..3}; do
    for drive in d1 d2; do lab_node_drive "$node" "$drive" write=6M read=10M size=400M; done
done
lab_node ctl

lab_spawn_on ctl "$HW" qualify --soak $((10 * minute))s --duration 2s --block-size 256KiB --count 8 \
    --threads 4 --rsh "$LAB_RSH" -o "$LAB/soak.json" "http://node{1...3}$LAB/data/d{1...2}" \
    >&2 2>"$LAB/progress"
controller=$!
lab_wait 300 grep -q '(soak, ' "$LAB/progress"
began=$SECONDS

declare -A pids=([controller]=$controller)
for node in node{1..3}; do
    for pid in $(lab_node_pids "$node"); do
        if [[ /proc/$pid/exe -ef $HW ]]; then pids[$node]=$pid; fi
    done
done

# Each line of $LAB/memory is a process, the minute from 1, and its resident KiB.
percent=100
while elapsed=$((SECONDS - began)) && ((elapsed < 10 * minute)); do
    steps=$((elapsed < 5 * minute ? 0 : 1 + (elapsed - 5 * minute) * 4 / minute))
    if ((steps <= 5 && percent != 100 - 10 * steps)); then
        percent=$((100 - 10 * steps))
        lab_drive_rate node2-d1 $((100000 * percent)) $((60000 * percent))
    fi
    for name in "${!pids[@]}"; do
        awk -v row="$name $((elapsed / minute + 1))" '/^VmRSS/ { print row, $2 }' \
            "/proc/${pids[$name]}/status" >>"$LAB/memory" || true
    done
    sleep 1
done
status=0
wait "$controller" || status=$?

failing=$(jq -r '[.findings[] | select(.severity == "fail") | "\(.code) \(.host) \(.path // "" | .[-2:])"]
    | unique | join(", ")' "$LAB/soak.json")
bench_header status failures
bench_row "$status" "${failing:-none}"
bench_check "that drive fails, and nothing else" "\"$status $failing\" == \"1 slow-drive node2 d1\""

bench_header process "peak KiB in minute 2" "in minute 10" "most growth"
for name in controller node{1..3}; do
    peaks=()
    for at in {2..10}; do
        peaks+=("$(awk -v name="$name" -v at="$at" '$1 == name && $2 == at { print $3 }' "$LAB/memory" | jq -s max)")
    done
    growth=$(printf '%s\n' "${peaks[@]}" | jq -s 'max - first')
    bench_row "$name" "${peaks[0]}" "${peaks[-1]}" "$growth"
    bench_check "$name: flat memory" "$growth <= $most_growth_kib"
done
lab_down
bench_finish
