#!/bin/bash
# bench/trial.sh [drives|links]...: `trial` beside MinIO started by hand and loaded by s5cmd.
#
# Each set-up has four nodes of two drives and a client, and takes about 5 minutes. One `trial`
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

compare() {
    local node number parity op ours
    local -A theirs
    choose "$1"
    lab_up
    for node in node{1..4}; do
        lab_node "$node" "rate=$link"
        for number in 1 2; do lab_node_drive "$node" "drive$number" "rate=$drive"; done
    done
    lab_node client
    head -c "$size" /dev/urandom >"$LAB/object"
    echo "$1: trial" >&2
    lab_on client hwceil trial "http://node{1...4}:9000$LAB/data/drive{1...2}" --parity 2,3,4 \
        --server "$minio" --rsh "$LAB_RSH" --obj.size "$size" --concurrent "$at_once" \
        --duration "$window" --quiet -o "$LAB/trial.json" >&2
    for parity in 2 3 4; do
        echo "$1: EC:$parity by hand" >&2
        by_hand "$parity"
        for op in put get; do
            ours=$(jq ".trial.runs[] | select(.parity == $parity).$op.bytes_per_second" "$LAB/trial.json")
            bench_check "$1 EC:$parity ${op^^}" "$ours / ${theirs[$op]} | . >= 0.9 and . <= 1.1"
            bench_row "$what" "EC:$parity" "${op^^}" "$(bench_calc "$ours / 1e6" 1)" \
                "$(bench_calc "${theirs[$op]} / 1e6" 1)" "$(bench_calc "$ours / ${theirs[$op]}" 2)" \
                "0.90 to 1.10"
        done
    done
    lab_down
}

if (($# == 0)); then set -- drives links; fi
for name; do choose "$name"; done
bench_machine
bench_header limit parity operation "trial, MB/s" "by hand" ratio target
for name; do compare "$name"; done
bench_finish
