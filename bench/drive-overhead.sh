#!/usr/bin/env bash
# The drive probe's own cost with the device taken away: its loop, stamps, checks and histogram on
# an engine that does nothing. The kernel's share of real I/O is not in it, and the stamps stay in
# the CPU's cache, as they would not after a real read. Takes about half a minute.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# row LABEL PATTERN BLOCK_BYTES DEPTH
row() {
    local direction runs rate
    for direction in write read; do
        runs=()
        while ((${#runs[@]} < BENCH_PAIRS)); do
            runs+=("$(drive_overhead $direction "${@:2}" 0.5 | jq -e .operations_per_cpu_second)")
        done
        rate=$(bench_median "${runs[@]}")
        bench_row "$1, $direction" "$(bench_calc "$rate * $3 / 1e9" 0)" "$(bench_calc "$rate / 1e6" 2)"
    done
}

bench_machine
bench_header "one core, no device" GB/s "million operations a second"
row "16 MiB, depth 1" sequential $((16 << 20)) 1
row "4 MiB, depth 16" sequential $((4 << 20)) 16
row "4 KiB random, depth 128" random 4096 128
