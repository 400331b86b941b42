#!/bin/bash
# bench/objects-ceiling.sh [DISKS...]: the ceiling by object size against a live MinIO on disks that
# seek.
#
# For each number of disks (default 4 and 6, with EC:2) it runs one `qualify`, starts MinIO, and runs
# `s3 put` and `s3 get` at four sizes. A layout takes about 5 minutes, and needs two idle
# cores, so they run in turn.
# BENCH_KEEP=FOLDER keeps the results, and a `qualify` that is there already
# is not run again. BENCH_OPS=put or get runs only that half.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

# The size, the operations in flight, and the objects that GET chooses from.
LOADS=('64KiB 32 600' '1MiB 32 256' '4MiB 16 96' '32MiB 8 48')

# live DISKS WORKLOAD SIZE CONCURRENCY [OBJECTS]
live() {
    WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY WARP_SECRET_KEY=$LAB_S3_SECRET_KEY \
        bench_findings_allowed hwceil s3 "$2" --endpoint "$LAB_S3" --obj.size "$3" --concurrent "$4" \
        ${5:+--objects "$5"} --warmup 4 --duration $((BENCH_QUICK ? 3 : 10)) --keep-data \
        --bucket "$2-$4-${5:-0}" -o "$results/$1-$2-$3.json"
}

# MinIO deletes in the background, which would slow the next load, so the objects are kept.
measure() {
    local number load size concurrency objects
    lab_up
    trap lab_down EXIT
    for ((number = 1; number <= $1; number++)); do lab_disk "d$number" size=4G; done
    [[ -e $results/$1-hardware.json ]] ||
        bench_findings_allowed hwceil qualify "$LAB/mnt/d{1...$1}" --parity 2 --count 4 --threads $(($1 * 4)) \
            -o "$results/$1-hardware.json"
    lab_minio_drives 2 "$LAB/mnt/d{1...$1}"
    for load in "${LOADS[@]}"; do
        read -r size concurrency objects <<<"$load"
        echo "$1 disks: $size" >&2
        if [[ $ops == *put* ]]; then live "$1" put "$size" "$concurrency"; fi
        [[ $ops == *get* ]] || continue
        # The bucket is not there yet, so no pattern can find it.
        local drives=("$LAB"/mnt/d*)
        lab_spawn uncache --all "${drives[@]/%//get-$concurrency-$objects}" &>/dev/null
        live "$1" get "$size" "$concurrency" "$objects"
        kill "$!"
    done
}

row() {
    local op ceiling live cells=("$(($1 - 2))+2" "$2")
    bench_findings_allowed hwceil report "$results/$1-hardware.json" --obj.size "$2" -o "$results/report.json"
    for op in put get; do
        [[ -e $results/$1-$op-$2.json ]] || { cells+=("" "" "") && continue; }
        ceiling=$(jq -e ".ceiling.$op.bytes_per_second / 1e6" "$results/report.json")
        live=$(jq -e '.s3.operations[0].bytes_per_second / 1e6' "$results/$1-$op-$2.json")
        bench_check "$1 disks, $2 ${op^^}" "$live / $ceiling | . >= ${least[$op]} and . <= 1.03"
        cells+=("$(bench_calc "$ceiling" 1)" "$(bench_calc "$live" 1)" "$(bench_calc "$live / $ceiling" 2)")
    done
    bench_row "${cells[@]}"
}

if (($# == 0)); then set -- 4 6; fi
results=${BENCH_KEEP:-$(mktemp -d)}
mkdir -p "$results"
ops=${BENCH_OPS:-put get}
declare -A least=([put]=0.75 [get]=0.6)
trap 'jobs -pr | xargs -r kill; wait; [[ ${BENCH_KEEP:-} ]] || rm -rf "$results"' EXIT
for disks; do
    measure "$disks" &
    wait "$!"
done

bench_machine
bench_header layout object "PUT ceiling, MB/s" live share "GET ceiling, MB/s" live share
for disks; do
    for load in "${LOADS[@]}"; do row "$disks" "${load%% *}"; done
done
bench_finish
