#!/bin/bash
# bench/trial.sh [drives|links]...: `trial` beside MinIO started by hand and loaded by s5cmd.
#
# Each set-up has four nodes of two drives and a client. A pair takes about 5 minutes: one `trial`
# tries EC:2, 3 and 4, with the load on the nodes. Then MinIO is started on the drives themselves at
# each parity. On the client, one s5cmd for each node uploads objects for about as long, the objects
# are dropped from the page cache, and it downloads each once. Its rates are bytes over whole time.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

size=$((6 << 20)) at_once=6 window=$((BENCH_QUICK ? 3 : 16))
minio=$(lab_tool minio) s5cmd=$(lab_tool s5cmd)

# Sets `what`, the limits, and `each`: the objects for each node that about fill a window.
choose() {
    case $1 in
    drives) what="drives 6 MB/s" link=500mbit drive=6M each=24 ;;
    links) what="links 150 Mbit" link=150mbit drive=20M each=24 ;;
    *) bench_fail "no set-up '$1'" ;;
    esac
    if ((BENCH_QUICK)); then each=$at_once; fi
}

# peer COMMAND: runs it for each object, with %g as its number and NODE as its node. Prints the rate.
peer() {
    local node pid pids=() start=$EPOCHREALTIME
    for node in node{1..4}; do
        seq -f "${1//NODE/$node}" "$each" |
            lab_on client env -i AWS_ACCESS_KEY_ID="$LAB_S3_ACCESS_KEY" AWS_REGION=us-east-1 \
                AWS_SECRET_ACCESS_KEY="$LAB_S3_SECRET_KEY" AWS_EC2_METADATA_DISABLED=true \
                "$s5cmd" --endpoint-url "http://$node:9000" --numworkers "$at_once" --log error \
                run >/dev/null &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid" || return; done
    bench_calc "4 * $each * $size / ($EPOCHREALTIME - $start)"
}

# by_hand PARITY: sets `theirs`.
by_hand() {
    lab_minio_cluster "$1" 'node{1...4}' 'drive{1...2}'
    lab_mc mb --quiet lab/peer >/dev/null
    theirs[put]=$(peer "cp $LAB/object s3://peer/NODE/%g")
    find "$LAB"/mnt/*/peer -type f -exec dd if={} iflag=nocache count=0 status=none \;
    theirs[get]=$(peer "cat --concurrency 1 s3://peer/NODE/%g")
    cat "$LAB"/minio-node?.pid | xargs kill -KILL
    lab_wait 30 idle
    rm -rf "$LAB"/mnt/*/{peer,.minio.sys}
}

idle() {
    [[ -z $(for node in node{1..4}; do lab_node_pids "$node"; done) ]]
}

# one_pair NAME: adds a line of JSON to $LAB/pairs for each parity and operation.
one_pair() {
    local parity op
    local -A theirs
    echo "$1: trial" >&2
    lab_on client hwceil trial "http://node{1...4}:9000$LAB/data/drive{1...2}" --parity 2,3,4 \
        --server "$minio" --rsh "$LAB_RSH" --obj.size "$size" --concurrent "$at_once" \
        --duration "$window" --quiet -o "$LAB/trial.json" >&2
    for parity in 2 3 4; do
        echo "$1: EC:$parity by hand" >&2
        by_hand "$parity"
        for op in put get; do
            jq -c ".trial.runs[] | select(.parity == $parity) | {parity, op: \"$op\",
                ours: .$op.bytes_per_second, theirs: ${theirs[$op]}}" "$LAB/trial.json" >>"$LAB/pairs"
        done
    done
}

# row NAME PARITY OPERATION
row() {
    local ours theirs ratios ratio pairs="select(.parity == $2 and .op == \"$3\")"
    mapfile -t ours < <(jq "$pairs.ours / 1e6" "$LAB/pairs")
    mapfile -t theirs < <(jq "$pairs.theirs / 1e6" "$LAB/pairs")
    mapfile -t ratios < <(jq "$pairs | .ours / .theirs" "$LAB/pairs" | sort -g)
    ratio=$(bench_median "${ratios[@]}")
    bench_check "$1 EC:$2 ${3^^}" "$ratio | . >= 0.9 and . <= 1.1"
    bench_row "$what" "EC:$2" "${3^^}" "$(bench_calc "$(bench_median "${ours[@]}")" 1)" \
        "$(bench_calc "$(bench_median "${theirs[@]}")" 1)" \
        "$(printf '%.2f (%.2f to %.2f)' "$ratio" "${ratios[0]}" "${ratios[-1]}")" "0.90 to 1.10"
}

compare() {
    local node number pair parity op
    choose "$1"
    lab_up
    for node in node{1..4}; do
        lab_node "$node" "rate=$link"
        for number in 1 2; do lab_node_drive "$node" "drive$number" "rate=$drive"; done
    done
    lab_node client
    head -c "$size" /dev/urandom >"$LAB/object"
    for ((pair = 0; pair < BENCH_PAIRS; pair++)); do one_pair "$1"; done
    for parity in 2 3 4; do
        for op in put get; do row "$1" "$parity" "$op"; done
    done
    lab_down
}

if (($# == 0)); then set -- drives links; fi
for name; do choose "$name"; done
bench_machine
bench_header limit parity operation "trial, MB/s" "by hand" ratio target
for name; do compare "$name"; done
bench_finish
