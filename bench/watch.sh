#!/usr/bin/env bash
# bench/watch.sh [RUNS] [CASE...]: whether `s3 --watch` names what holds a live MinIO back, with no
# hardware result, and what the watching costs a server. The cases are disk, nic, cpu, client,
# concurrency and cost. A run is right when it names that part and no other. About 10 minutes.
# With BENCH_KEEP=DIR, the results stay there.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

runs=$((BENCH_QUICK ? 2 : 10))
if [[ ${1:-} =~ ^[0-9]+$ ]]; then runs=$1 && shift; fi
(($#)) || set -- disk nic cpu client concurrency cost
export AWS_ACCESS_KEY_ID=$LAB_S3_ACCESS_KEY AWS_SECRET_ACCESS_KEY=$LAB_S3_SECRET_KEY
LINK=400mbit SLOW_LINK=40mbit cluster=''
trap lab_down EXIT

# Four nodes at EC:1. With `disks` they all seek, and node3's is the slow one.
need_cluster() {
    local node speed
    [[ $cluster != "$1" ]] || return 0
    if [[ $cluster ]]; then lab_down; fi
    cluster=$1
    lab_up
    lab_nodes 4 rate=$LINK
    lab_node client rate=$LINK
    for node in node{1..4}; do
        lab_cpu "$node" 0
        if [[ $cluster == disks ]]; then
            speed=(rate=160M seek=1 flush=1)
            if [[ $node == node3 ]]; then speed=(rate=20M seek=8 flush=2); fi
            lab_disk "$node-drive1" "${speed[@]}"
            lab_on "$node" mount --mkdir --bind "$LAB/mnt/$node-drive1" "$LAB/data/drive1"
        else
            lab_node_drive "$node" drive1
        fi
    done
    lab_minio_cluster 1 'node{1...4}' drive1
    rm "$LAB"/cpu-node? # from here on, an agent is outside its server's quota
}

set_quota() {
    lab_cpu "$1" "$2" && rm "$LAB/cpu-$1"
}

# load WORKLOAD [OPTION...]. It is told only what every link is meant to do.
load() {
    local objects=()
    if [[ $1 == get ]]; then objects=(--objects 16); fi
    bench_findings_allowed lab_on client hwceil s3 "$1" --endpoint 'node{1...4}:9000' \
        --watch "$LAB_S3_VOLUMES" --rsh "$LAB_RSH" --nic $LINK --obj.size 1MiB --concurrent 16 \
        --warmup 1s --duration 3s "${objects[@]}" -o "$LAB/result.json" "${@:2}"
}

# The limit, and then every part that is named as full.
answer() {
    jq -r '[.s3.operations[0].watch.limit, (.findings[] | select(.code == "saturated") |
        .host, (.path // .interface // "cpu" | sub(".*/"; "")))] | join(" ")' "$LAB/result.json"
}

# one_run CASE NUMBER: sets $expected. PUTs and GETs take turns, and the fault moves from node to
# node. The disk gets only PUTs, since the page cache would hold what is read.
one_run() {
    local node=node$((1 + $2 / 2 % 4)) workload=put
    if (($2 % 2)); then workload='get'; fi
    case $1 in
    disk) expected='drive node3 drive1' && load put ;;
    nic)
        expected="nic $node eth0"
        lab_node_rate "$node" $SLOW_LINK && load $workload && lab_node_rate "$node" $LINK
        ;;
    cpu)
        expected="cpu $node cpu"
        set_quota "$node" 5 && load $workload && set_quota "$node" 0
        ;;
    client)
        expected='generator-nic client eth0'
        lab_node_rate client $SLOW_LINK && load $workload && lab_node_rate client $LINK
        ;;
    concurrency) expected=concurrency && load $workload --concurrent 1 --obj.size 64KiB ;;
    *) bench_fail "no case named $1" ;;
    esac
}

count_right() {
    local run right=0 expected got
    for ((run = 0; run < runs; run++)); do
        one_run "$1" "$run" || bench_fail "$1: run $run did not finish"
        got=$(answer)
        echo "$1 $run: $got" >&2
        if [[ $got == "$expected" ]]; then right=$((right + 1)); fi
        if [[ ${BENCH_KEEP:-} ]]; then cp "$LAB/result.json" "$BENCH_KEEP/$1-$run.json"; fi
    done
    bench_row "$1" "$right of $runs right" '9 in 10'
    bench_check "$1" "$right >= 0.9 * $runs"
}

# The whole life of each agent, its start included, against the window alone.
measure_cost() {
    local seconds=$((BENCH_QUICK ? 5 : 30)) percent
    cat >"$LAB/timed-rsh" <<END
TIMEFORMAT='%3U %3S'
{ time ${LAB_RSH% \{host\}*} "\$@" 2>&3; } 3>&2 2>>"$LAB/agent-times"
END
    lab_node_rate client 100mbit # so that the objects fit on the drives
    load put --duration "${seconds}s" --concurrent 32 --rsh "bash $LAB/timed-rsh"
    lab_node_rate client $LINK
    percent=$(awk -v s="$seconds" '$1 + $2 > most { most = $1 + $2 }
        END { if (NR == 4) printf "%.2f", 100 * most / s }' "$LAB/agent-times")
    bench_row "the costliest agent, over $seconds s" "$percent% of a core" 'under 1%'
    bench_check cost "$percent < 1"
}

bench_machine
bench_header case result target
for case in "$@"; do
    if [[ $case == disk ]]; then need_cluster disks; else need_cluster memory; fi
    if [[ $case == cost ]]; then measure_cost; else count_right "$case"; fi
done
bench_finish
