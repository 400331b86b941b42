#!/bin/bash
# bench/noise.sh [CASE...]: verdicts on noisy drives. Each case is a default `qualify`, ten times,
# in labs that run side by side; `simulation` is 2,000 made-up clusters. About 15 minutes.
#
# Drives of 10 MB/s get blocks of 1 MiB, which is as many a second as the default gives at 40 MB/s.
# shellcheck disable=SC2317  # The cases' functions are called by name.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

labs=$((BENCH_QUICK ? 1 : 2)) repeats=$((BENCH_QUICK ? 1 : 5))
results=$(mktemp -d)

# Each case's drives in MB/s, its PUT ceiling or -, and all that is to be blamed.
declare -A expected=(
    [steady]='10,10,10,10 20'
    [one-pause]='7.5,7.5,7.5,7.5 15'
    [all-pause]='7.5,7.5,7.5,7.5 15'
    [cpu-quota]='10,10,10,10 -'
    [other-io]='10,10,10,10 - warn:unsteady:d1'
    [neighbours]='3,10,10,10,10,10 9 fail:slow-drive:d1'
    [slow-majority]='5,5,5,5,10,10 15 fail:slow-drive:d1 fail:slow-drive:d2 fail:slow-drive:d3 fail:slow-drive:d4'
    [stalling]='10,10,10,10 - fail:stalling:d1'
)

pause() {
    local name
    for name in "${@:2}"; do lab_drive_stall "$name"; done
    sleep "$1"
    for name in "${@:2}"; do lab_drive_rate "$name" "${rates[0]}M"; done
}

await_window() {
    lab_wait 120 grep -q '^  jbod write' "$LAB/progress"
}

# disturb_CASE runs beside each qualify. An undisturbed window closes after about 6 s.
disturb_one-pause() {
    await_window && sleep "5.$((RANDOM % 10))" && pause 2 d1
}

disturb_all-pause() {
    await_window && sleep "$((2 + RANDOM % 4)).$((RANDOM % 10))" && pause 2 d1 d2 d3 d4
}

disturb_stalling() {
    sleep "$((RANDOM % 5)).$((RANDOM % 10))"
    while [[ -e $LAB/running ]]; do pause 1 d1 && sleep 4; done
}

disturb_other-io() {
    while [[ -e $LAB/running ]]; do
        lab_run dd if="$(lab_device d1)" of=/dev/null bs=8M count=2 iflag=direct status=none &
        lab_run dd if=/dev/zero of="$LAB/mnt/d1/other" bs=8M count=2 oflag=direct conv=notrunc status=none
        wait $!
    done
}

disturb_neighbours() {
    local name device counters before='' now rate='' wanted
    while [[ -e $LAB/running ]]; do
        now=''
        for name in d2 d3 d4 d5 d6; do
            read -r device <"$LAB/drives/$name/device"
            read -ra counters <"/sys/block/${device##*/}/stat"
            now+=" ${counters[2]} ${counters[6]}"
        done
        if [[ $now == "$before" ]]; then wanted=10M; else wanted=3M; fi
        if [[ $wanted != "$rate" ]]; then lab_drive_rate d1 "$wanted"; fi
        before=$now rate=$wanted
        sleep 0.3
    done
}

# The other probes take all the CPU that they can get, which would disturb the labs next door.
follow_progress() {
    local line
    while IFS= read -r line; do
        echo "$line" >>"$LAB/progress"
        case $line in
        '  drive '* | '  jbod '*) lab_cpu - "$1" ;;
        '  cpu'* | '  net'*) lab_cpu - 5 ;;
        '  objects'*) lab_cpu - 0 ;;
        esac
    done
}

# judge CASE PUT BLAME: prints "right" and the ceiling's error, or else what was found.
judge() {
    jq -r --arg case "$1" --arg put "$2" --arg blame "$3" '
        ([.findings[]? | select(.severity == "fail"
                or (.severity == "warn" and (.code | IN("slow-drive", "controller", "unsteady", "write-cliff"))))
            | select(.probe != "cpu") | "\(.severity):\(.code):\(.path[-2:])"] | unique | join(" ")) as $found
        | (if $put == "-" then 0 else (.ceiling.put.bytes_per_second // 0) / 1e6 / ($put | tonumber) - 1 | fabs end) as $error
        | ($case != "cpu-quota" or any(.findings[]?; .code == "cpu-bound" and (.message | test("drive .* quota")))) as $noted
        | if $found == $blame and $error <= 0.05 and $noted then "right \($error)"
          else "\($case): \(.error.message // $found), PUT off by \($error)" end' "$LAB/result"
}

trial() {
    local rates put blame repeat drive quota=0 block=1MiB
    read -r rates put blame <<<"${expected[$1]}"
    IFS=, read -ra rates <<<"$rates"
    if [[ $1 == cpu-quota ]]; then quota=5 block=4KiB; fi
    trap lab_down EXIT
    lab_up
    for drive in "${!rates[@]}"; do lab_drive "d$((drive + 1))" rate="${rates[drive]}M" size=320M; done
    for ((repeat = 0; repeat < repeats; repeat++)); do
        lab_cpu - 0
        : >"$LAB/progress" && : >"$LAB/running"
        if declare -F "disturb_$1" >/dev/null; then "disturb_$1" & fi
        lab_run "$HW" qualify "$LAB/mnt/d{1...${#rates[@]}}" --json --block-size "$block" --count 4 \
            --size 64MiB --streams 1 2>&1 >"$LAB/result" | follow_progress "$quota" || true
        rm "$LAB/running"
        wait
        judge "$1" "$put" "$blame"
        if [[ ${BENCH_KEEP:-} ]]; then cp "$LAB/result" "$BENCH_KEEP/$1-$BASHPID-$repeat.json"; fi
    done
}

bench_machine
cases=("$@")
(($#)) || cases=(steady one-pause all-pause cpu-quota other-io neighbours slow-majority stalling simulation)
for each in "${cases[@]}"; do
    [[ $each != simulation ]] || continue
    [[ -v expected[$each] ]] || bench_fail "there is no case named $each"
    for ((lab = 0; lab < labs; lab++)); do trial "$each" >>"$results/$each" & done
done
wait

bench_header case runs right "largest error of PUT"
for each in "${cases[@]}"; do
    [[ $each != simulation ]] || continue
    right=$(grep -c '^right' "$results/$each") || true
    error=$(awk '$1 == "right" && $2 > most { most = $2 } END { print most + 0 }' "$results/$each")
    bench_row "$each" $((labs * repeats)) "$right" "$(bench_calc "100 * $error" 1)%"
    grep -v '^right' "$results/$each" >&2 || true
    bench_check "$each" "$right >= 0.9 * $labs * $repeats"
    if [[ $each == steady ]]; then bench_check "steady PUT" "$error <= 0.02"; fi
done
if [[ " ${cases[*]} " == *" simulation "* ]]; then
    SIMULATED_CLUSTERS=$((BENCH_QUICK ? 15 : 1000)) "$HWBUILD/tests/noise_test" >"$results/simulation" ||
        bench_check simulation false
    echo && grep ^simulated "$results/simulation"
fi
rm -r "$results"
bench_finish
