#!/usr/bin/env bash
# How long `report` takes, and how much memory, on generated documents of growing size, each node
# with 24 drives, full records and time series; and `plan` for the largest cluster allowed.
# Needs a build with the tests on, for gendoc, and 200 MB in $TMPDIR.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${BASH_SOURCE[0]%/*}/lib.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sizes=(250 500 1000)
if [[ $BENCH_QUICK ]]; then sizes=(16 32 64); fi

# Sets `seconds` and `megabytes` to the medians of $BENCH_PAIRS runs, which must end with STATUS.
measure() {
    local expected=$1 run status all_seconds=() all_kilobytes=() wall kilobytes
    for ((run = 0; run < BENCH_PAIRS; run++)); do
        status=0
        "$(type -P time)" --format '%e %M' --output "$work/time" "$HW" "${@:2}" >/dev/null || status=$?
        ((status == expected)) || bench_fail "exit status $status from: hwceil ${*:2}"
        read -r wall kilobytes < <(tail -n 1 "$work/time")
        all_seconds+=("$wall") all_kilobytes+=("$kilobytes")
    done
    seconds=$(bench_median "${all_seconds[@]}")
    megabytes=$(bench_calc "$(bench_median "${all_kilobytes[@]}") * 1024 / 1e6" 0)
}

bench_machine
bench_header command nodes document seconds "peak resident"
per_node=()
for nodes in "${sizes[@]}"; do
    gendoc "$nodes" 24 slow-drive slow-nic controller >"$work/run.json"
    size="$(bench_calc "$(stat --format %s "$work/run.json") / 1e6" 0) MB"
    for output in '' --json; do
        measure 1 report "$work/run.json" ${output:+"$output"}
        bench_row "report $output" "$nodes" "$size" "$seconds" "$megabytes MB"
        bench_check "report $output on $nodes nodes" "$seconds < 10 and $megabytes < 1000"
    done
    per_node+=("$seconds / $nodes")
done
bench_check "linear growth" "(${per_node[-1]}) <= 1.5 * (${per_node[0]}) or \"$BENCH_QUICK\" != \"\""

measure 0 plan --nodes 4096 --drives 16 --drive-read 2GB/s --drive-write 1GB/s --nic 100Gbit \
    --require-put 20TB/s
bench_row plan 4096 none "$seconds" "$megabytes MB"
bench_check "plan for 65,536 drives" "$seconds < 1"
bench_finish
