#!/usr/bin/env bash
# bench/objects-blame.sh: ten runs each of the lab tests in which one drive streams well, but does few
# operations a second or syncs slowly. A run is right when that drive is named, and no other.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

count_right() {
    local run right=0
    for ((run = 0; run < 10; run++)); do
        if bats --tap --filter "$1" "$HWROOT/tests/e2e/objects.bats" | grep -E '^ok 1 [^#]*$' >&2; then
            right=$((right + 1))
        fi
    done
    bench_row "$1" "$right of 10"
    bench_check "$1" "$right >= 9"
}

bench_machine
bench_header fault "runs right"
count_right 'operations a second'
count_right 'slow syncs'
bench_finish
