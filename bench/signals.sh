#!/usr/bin/env bash
# bench/signals.sh [COMMAND...]: 200 signals, each at a random moment, to each command of
# tests/lab/signals.sh. The commands run side by side, in about fifteen minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"
# shellcheck source=tests/lab/signals.sh
source "$HWROOT/tests/lab/signals.sh"

tries=$((BENCH_QUICK ? 5 : 200))

try_command() {
    trap lab_down EXIT
    lab_up
    signals_setup
    signals_try "$1" "$tries" | tee "$LAB/wrong" >&2
    bench_row "$1" "$tries" "$(wc -l <"$LAB/wrong")"
}

read -ra commands <<<"${*:-$SIGNALS_COMMANDS}"
rows=$(for command in "${commands[@]}"; do try_command "$command" & done | sort)
bench_header command signals 'went wrong'
echo "$rows"
bench_check "every try was right" "$(grep -c '| 0 |$' <<<"$rows" || true) == ${#commands[@]}"
bench_finish
