#!/bin/bash
# bench/objects-kills.sh [COUNT]: SIGKILLs `objects` at random moments (default 200), on XFS and ext4,
# and compares the drives with what they held before. It takes about 3 minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"
# shellcheck source=tests/lab/kills.sh
source "$HWROOT/tests/lab/kills.sh"

count=${1:-$((BENCH_QUICK ? 5 : 200))}
lab_up
kills_setup
kills_try "$count" >"$LAB/wrong"
cat "$LAB/wrong" >&2
wrong=$(grep -c ^after "$LAB/wrong") || true

bench_machine
bench_header kills "with a scratch folder there" "drives that differ afterwards"
bench_row "$count" "$KILLS_CAUGHT" "$wrong"
bench_check "nothing is left or lost" "$wrong == 0 and $KILLS_CAUGHT > 0"
bench_finish
