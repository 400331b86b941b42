#!/usr/bin/env bash
# bench/baseline.sh: the store under 200 kills at random moments, and `baseline show` over ten years
# of daily runs of a 24-drive node. About two minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

lab_up
for drive in d{1..24}; do lab_drive "$drive" rate=10M size=300M; done
run=(baseline run --quiet --block-size 64KiB --threads 1 --max-busy 100 --min-effect 90)
kills=$((BENCH_QUICK ? 8 : 200))

# Runs several stores side by side, since most of a run is spent waiting.
kill_repeatedly() {
    local store=$LAB/store$1 count ms
    local command=("$HW" "${run[@]}" --duration 0.1s --keep 7 --state-dir "$store" "$LAB/mnt/d$1")
    bench_measure lab_run "${command[@]}" >/dev/null
    ms=$(bench_calc "$BENCH_WALL * 1000" 0)
    for ((count = 0; count < kills / 4; count++)); do
        lab_spawn "${command[@]}" >/dev/null 2>&1
        # Every other kill is aimed at the end of the run, when the store is written.
        sleep "$(bench_calc "$((count % 2 ? RANDOM % ms : ms - 100 + RANDOM % 130)) / 1000")"
        kill -KILL $! 2>/dev/null || true
        wait $! 2>/dev/null || true
        "$HW" baseline list --json --state-dir "$store" |
            jq -e '.baseline | .damaged_files == 0 and .stored_runs > 0' >/dev/null &&
            jq -e .summary "$store"/run-*.json >/dev/null && echo whole
    done
    return 0
}

whole=$(for store in 1 2 3 4; do kill_repeatedly "$store" & done | grep -c whole)

lab_run "$HW" "${run[@]}" --duration 10s --state-dir "$LAB/one" "$LAB/mnt/d{1...24}" >/dev/null
make_history "$LAB/years" 3650 "$LAB"/one/run-*.json
times=()
for ((pair = 0; pair < BENCH_PAIRS; pair++)); do
    bench_measure "$HW" baseline show --state-dir "$LAB/years" >/dev/null
    times+=("$BENCH_WALL")
done
seconds=$(bench_median "${times[@]}")

bench_header case result
bench_row "stores that open whole after a kill" "$whole of $kills"
bench_row "\`baseline show\` over 3,650 runs of 24 drives ($(du -sm "$LAB/years" | cut -f1) MiB)" \
    "$(bench_calc "$seconds" 2) s"
bench_check "every store opens whole" "$whole == $kills"
bench_check "show takes under 2 s" "$seconds < 2"
bench_finish
