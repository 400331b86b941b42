#!/bin/bash
# bench/trial-kills.sh [COUNT]: SIGKILLs the controller, an agent or a server of `trial` at seeded
# random moments (default 50), on two nodes of two drives. Every other server is started by a script.
# After each, no process may be left on a node, and the drives must hold just what they did before.
# It takes about 7 minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"
# shellcheck source=tests/lab/trial.sh
source "$HWROOT/tests/lab/trial.sh"

count=${1:-$((BENCH_QUICK ? 3 : 50))}
victims=(controller agent server)
declare -A kills=() serving=() wrong=()
lab_up
trial_setup 2 2
servers=("$(lab_tool minio)" "$TRIAL_WRAPPER")

# The moments are spread over one whole life of the servers, and the start of the next.
start=$EPOCHREALTIME
trial_spawn --server "${servers[0]}" --parity 1 --duration 1s --quiet >/dev/null
wait $!
span_ms=$(bench_calc "1200 * ($EPOCHREALTIME - $start)" 0)

RANDOM=${BENCH_SEED:-1}
for ((try = 0; try < count; try++)); do
    victim=${victims[try % 3]} node=node$((1 + RANDOM % 2)) ms=$((RANDOM * span_ms / 32768))
    # There are runs enough that the victim is sure to come.
    trial_spawn --server "${servers[try % 2]}" --parity 1,2 --obj.size 1MiB,2MiB,3MiB --duration 1s &>/dev/null
    controller=$!
    sleep "$(bench_calc "$ms / 1000")"
    if compgen -G "$LAB/mnt/*/.hwceil-scratch-*/drive/.minio.sys" >/dev/null; then
        serving[$victim]=$((${serving[$victim]:-0} + 1))
    fi
    lab_wait 30 trial_kill "$victim" "$node" "$controller"
    left=$(trial_left)
    wait "$controller" || true
    kills[$victim]=$((${kills[$victim]:-0} + 1))
    if [[ $left ]]; then
        wrong[$victim]=$((${wrong[$victim]:-0} + 1))
        echo "after SIGKILL of the $victim at $ms ms: $left"
    fi
done 2> >(grep -v Killed >&2)

bench_machine
bench_header killed times "with the server's files there" "left or changed anything"
for victim in "${victims[@]}"; do
    bench_row "$victim" "${kills[$victim]:-0}" "${serving[$victim]:-0}" "${wrong[$victim]:-0}"
    bench_check "$victim" "${wrong[$victim]:-0} == 0 and ${serving[$victim]:-0} > 0"
done
bench_finish
