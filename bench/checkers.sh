#!/usr/bin/env bash
# bench/checkers.sh [tsan|valgrind [CASE...]]: runs the probes in a lab under ThreadSanitizer (built
# in build-tsan/, or $TSAN_BUILD) and then, more briefly, under Valgrind's memcheck. Needs root.
#
# An agent's standard error is a private pipe and nobody passes its exit status on, so both checkers
# write log files, which are kept in build-tsan/logs. Each first has to catch a planted fault in a
# forked and in a launched child that behave as agents do.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

ALL_CASES='planted drive-io_uring drive-libaio drive-sync jbod-io_uring jbod-libaio jbod-sync
    cpu net-loopback net-pair net-mesh inventory qualify soak s3-mixed trial'
read -ra checkers <<<"${1:-tsan valgrind}"
read -rd '' -a cases <<<"${2:+${*:2}}" || true
((${#cases[@]})) || read -rd '' -a cases <<<"$ALL_CASES" || true
[[ ${1:-tsan} =~ ^(tsan|valgrind)$ ]] || bench_fail "usage: bench/checkers.sh [tsan|valgrind [CASE...]]"
for name in "${cases[@]}"; do
    [[ " ${ALL_CASES//$'\n'/} " == *" $name "* ]] || bench_fail "no case named $name"
done
build=${TSAN_BUILD:-$HWROOT/build-tsan}
reason=$(lab_missing)
[[ -z $reason ]] || bench_fail "$reason"

# build_planted [FLAG...]: a forked and a launched child each have a data race and a read past a
# block, and hide as agents do: no standard error, _exit, and a status that nobody reads.
build_planted() {
    cc -g -pthread "$@" -o "$LAB/planted" -x c - <<'END'
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int shared;

static void *bump(void *unused)
{
    shared++;
    return unused;
}

static void misbehave(size_t bytes)
{
    pthread_t thread;
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    if (pthread_create(&thread, NULL, bump, NULL))
        _exit(1);
    usleep(100000);
    shared++;
    pthread_join(thread, NULL);
    char *block = calloc(1, bytes);
    shared = block ? block[bytes] : 0;
    free(block);
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        misbehave((size_t)argc);
    if (fork() == 0)
        misbehave((size_t)argc);
    if (fork() == 0)
        _exit(execl(argv[0], argv[0], "agent", (char *)NULL));
    while (wait(NULL) > 0)
        continue;
    return 0;
}
END
}

# Each sets PROGRAM and SECONDS_EACH.
prepare_tsan() {
    cmake -S "$HWROOT" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Debug -DHWCEIL_SANITIZE=thread >/dev/null
    cmake --build "$build" --parallel "$(nproc)" --target hwceil >&2
    PROGRAM=$build/hwceil SECONDS_EACH=$((BENCH_QUICK ? 1 : 3))
    build_planted -fsanitize=thread
}

prepare_valgrind() {
    command -v valgrind >/dev/null || bench_fail "valgrind is not installed"
    PROGRAM=$HW SECONDS_EACH=0.5
    # Under Valgrind 3.19, a thread that waits in io_uring for a slow drive starves all the others.
    lab_drive_rate d1 0 && lab_drive_rate d2 0
    build_planted
}

# Each sets CHECK, the words that go before a program. A launcher passes on no environment, so they
# also go at the end of --rsh. GCC 12's runtime cannot start under the widest address randomisation.
wrap_tsan() {
    CHECK=(env "TSAN_OPTIONS=log_path=$LOGS/log:exitcode=0" setarch "$(uname -m)" -R)
}

# Launchers are skipped, since each of their agents gets a Valgrind of its own.
wrap_valgrind() {
    CHECK=(valgrind --quiet "--log-file=$LOGS/log.%p" --trace-children=yes --fair-sched=yes
        '--trace-children-skip=*/launch,*/minio' --vgdb=no --error-markers=CHECKER-REPORT
        --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite)
    # A crew's thread forks each janitor, in whose copy of memory the other threads' blocks look lost.
    [[ $1 =~ ^(qualify|soak|trial)$ ]] || return 0
    printf '{\ncrew\nMemcheck:Leak\n...\nfun:%s\n}\n' crews_run work >"$LOGS/suppressions"
    CHECK+=("--suppressions=$LOGS/suppressions")
}

count_reports() {
    find "$LOGS" -name 'log.*' -exec cat {} + |
        grep -cE 'CHECKER-REPORT|(WARNING|ERROR|FATAL): ThreadSanitizer|^(--[0-9]+-- )?valgrind:' || true
}

# measured NODE EXPR ARG...: a run that measured nothing must not pass for a clean one. Under a
# checker, verdicts (status 1) mean nothing.
measured() {
    local status=0 out=$LOGS/${1/#-/local}
    lab_on "$1" timeout 300 "${CHECK[@]}" "$PROGRAM" "${@:3}" --json >"$out.json" \
        2>"$out.err" || status=$?
    ((status <= 1)) && jq -e "$2" "$out.json" >/dev/null
}

run_pair() {
    local result=0 listener
    local -x HWCEIL_TOKEN=only-for-this-lab-$RANDOM$RANDOM
    measured node2 .format net --listen 7771 --once --idle-timeout 60 &
    listener=$!
    lab_wait 60 grep -qs listening "$LOGS/node2.err" &&
        measured node1 '.net.links | length > 0' net --connect node2:7771 --bidir "$@" || result=1
    wait "$listener" && return "$result"
}

run_case() {
    local window=(--duration "${SECONDS_EACH}s") io=(--block-size 256KiB --size 16MiB)
    case $1 in
    planted) lab_run "${CHECK[@]}" "$LAB/planted" ;;
    drive-*)
        measured - '.drive[0].read.bytes > 0' drive "$LAB/mnt/d1" --engine "${1#*-}" --depth 4 \
            --pattern random --verify "${io[@]}" "${window[@]}"
        ;;
    jbod-*)
        measured - '.jbod[0].read.bytes > 0' jbod "$LAB/mnt/d{1...2}" --engine "${1#*-}" \
            --threads 4 --depth 2 "${io[@]}" "${window[@]}"
        ;;
    cpu) measured - '.cpu[0].md5.bytes > 0' cpu "${window[@]}" ;;
    net-loopback) measured node1 '.net.links | length > 0' net --streams 2 --bidir "${window[@]}" ;;
    net-pair) run_pair --streams 2 "${window[@]}" ;;
    net-mesh)
        measured - '.net.nodes | length == 3' net --hosts 'node{1...3}' --streams 2 --tolerance 99 \
            --rsh "$LAB_RSH ${CHECK[*]}" --remote-path "$PROGRAM" --duration 0.5s
        ;;
    inventory) measured - '.inventory | length == 1' inventory "$LAB/mnt/d1" ;;
    qualify)
        measured node1 '.ceiling.put.bytes_per_second > 0' qualify "$LAB/mnt/d{1...2}" --threads 4 \
            --streams 1 --count 8 "${io[@]}" --duration 0.5s
        ;;
    soak)
        measured - '.soak.nics[0].lap_end_seconds | length >= 6' qualify --soak 6s --hosts 'node{1...2}' \
            --rsh "$LAB_RSH ${CHECK[*]}" --remote-path "$PROGRAM" "$LAB/mnt/d1" --threads 2 --streams 1 \
            --count 4 --tolerance 99 "${io[@]}" --duration 0.5s
        ;;
    trial)
        measured - '.trial.runs[0].get.watch' trial "$LAB/mnt/d{1...2}" --server "$(lab_tool minio)" \
            --obj.size 256KiB --concurrent 4 --duration 2s
        ;;
    s3-mixed)
        AWS_ACCESS_KEY_ID=$LAB_S3_ACCESS_KEY AWS_SECRET_ACCESS_KEY=$LAB_S3_SECRET_KEY \
            measured - '.s3.operations | length > 0' s3 mixed --endpoint "$LAB_S3" --bucket checkers \
            --obj.size 64KiB --objects 16 --concurrent 4 --warmup 0 "${window[@]}"
        ;;
    esac
}

check_case() {
    local checker=$1 name=$2 result=clean reports started=$SECONDS
    LOGS=$build/logs/$checker/$name
    rm -rf "$LOGS" && mkdir -p "$LOGS"
    "wrap_$checker" "$name"
    echo "$checker: $name" >&2
    run_case "$name" || result='DID NOT FINISH'
    reports=$(count_reports)
    if [[ $name == planted ]]; then
        if [[ $result == clean ]] && ((reports >= 2)); then result=caught; else result=MISSED; fi
    elif ((reports)); then
        result=FAULTS
    fi
    bench_row "$checker" "$name" $((SECONDS - started)) "$reports" "$result" >>"$LAB/rows"
    bench_check "$name under $checker (see $LOGS)" "\"$result\" | . == \"clean\" or . == \"caught\""
}

lab_up
for name in d1 d2; do lab_drive "$name" rate=20M size=128M fs=ext4; done
lab_nodes 3 rate=48mbit
if [[ ${cases[*]} == *s3-mixed* ]]; then lab_minio plain; fi
for checker in "${checkers[@]}"; do
    "prepare_$checker"
    for name in "${cases[@]}"; do check_case "$checker" "$name"; done
done
bench_header checker case seconds reports result
cat "$LAB/rows"
bench_finish
