#!/usr/bin/env bash
# Drives whose true rates are known: every engine on both sector sizes within 3%, and jbod's
# defaults on a very slow drive. Needs root, and takes about three minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

SECONDS_EACH=$((BENCH_QUICK ? 1 : 10))
WRITE=40000000 READ=60000000 SLOW=8000000

# error_cell WHAT MEASURED TRUE: checks it, and leaves the table's cell in CELL.
error_cell() {
    bench_check "$1" "($2 / $3 - 1 | fabs) <= 0.03"
    CELL="$(bench_calc "$2 / 1e6" 2) MB/s ($(printf %+.1f "$(bench_calc "($2 / $3 - 1) * 100")")%)"
}

# rate_row LABEL FILE JQ_PATH TRUE_WRITE TRUE_READ
rate_row() {
    local write
    error_cell "$1, write" "$(jq "$3.write.bytes_per_second" "$2")" "$4"
    write=$CELL
    error_cell "$1, read" "$(jq "$3.read.bytes_per_second" "$2")" "$5"
    bench_row "$1" "$(($4 / 1000000)) MB/s" "$write" "$(($5 / 1000000)) MB/s" "$CELL"
}

lab_up
result=$LAB/result.json
bench_machine
bench_header case "true write" measured "true read" measured
for sector in 512 4096; do
    lab_drive "s$sector" sector=$sector size=2G write=$WRITE read=$READ
    for engine in io_uring libaio sync; do
        lab_run hwceil drive "$LAB/mnt/s$sector" --engine $engine --duration $SECONDS_EACH \
            --json >"$result"
        rate_row "drive, $engine, $sector-byte sectors" "$result" '.drive[0]' $WRITE $READ
    done
done
lab_run hwceil jbod "$LAB/mnt/s512" "$LAB/mnt/s4096" --duration $SECONDS_EACH --json >"$result"
rate_row "jbod, both drives" "$result" '.jbod[0]' $((2 * WRITE)) $((2 * READ))

lab_drive slow rate=$SLOW
slow=(hwceil jbod "$LAB/mnt/slow" --duration "$SECONDS_EACH")
stated=$("${slow[@]}" --dry-run --json | jq .plan.seconds)
peak=$(lab_run "$(type -P time)" --format %M "${slow[@]}" -o "$result" 2>&1 >/dev/null | tail -n 1)
rate_row "jbod, one slow drive" "$result" '.jbod[0]' $SLOW $SLOW

took=$(jq .seconds "$result")
bench_check "jbod's time on a slow drive" "$took <= 2 * $stated"
bench_check "jbod's memory" "$peak * 1024 < 300e6"
bench_header "jbod with 64 streams on the slow drive" measured target
bench_row time "$(bench_calc "$took" 1) s" "twice the $(bench_calc "$stated" 0) s it stated, or less"
bench_row "peak resident memory" "$(bench_calc "$peak * 1024 / 1e6" 0) MB" "under 300 MB"
bench_finish
