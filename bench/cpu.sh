#!/bin/bash
# bench/cpu.sh [ceiling] [blame]: the CPU probe against a live MinIO, and against planted quotas.
#
#   ceiling   `qualify` and then MinIO on one core, with four drives in memory; the client has
#             another core. It needs 13 GB of memory and an idle machine, for two minutes.
#   blame     four nodes, ten runs each: with no quotas, with equal ones, and with one smaller.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

ceiling() {
    local op bound ceiling live share core
    lab_node node1
    lab_node client
    for drive in drive{1..4}; do lab_node_drive node1 "$drive" size=3G; done
    # A virtual machine is slow to touch memory for the first time, and that would set the pace.
    for drive in drive{1..4}; do
        lab_on node1 dd if=/dev/zero of="$LAB/data/$drive/fill" bs=4M count=700 oflag=direct status=none
        lab_on node1 rm "$LAB/data/$drive/fill"
    done
    taskset --pid --cpu-list 0 "$BASHPID" >/dev/null
    bench_findings_allowed lab_on node1 hwceil qualify "$LAB/data/drive{1...4}" --parity 2 --threads 4 \
        --count 8 --size 128MiB --duration 3s -o "$LAB/hardware.json"
    lab_spawn_on node1 env MINIO_ROOT_USER="$LAB_S3_ACCESS_KEY" MINIO_ROOT_PASSWORD="$LAB_S3_SECRET_KEY" \
        MINIO_CI_CD=1 MINIO_UPDATE=off MINIO_BROWSER=off HOME="$LAB" "$(lab_tool minio)" server \
        "$LAB/data/drive{1...4}" &>"$LAB/log/minio"
    local server=$!
    disown
    lab_wait 60 lab_on client curl --silent --fail --noproxy '*' http://node1:9000/minio/health/cluster
    taskset --pid --cpu-list 1 "$BASHPID" >/dev/null

    bench_header operation "bound by" "ceiling, MB/s" live share target "MinIO's share of its core"
    for op in put get; do
        local objects=()
        if [[ $op == get ]]; then objects=(--objects 4); fi
        WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY WARP_SECRET_KEY=$LAB_S3_SECRET_KEY \
            bench_findings_allowed lab_on client hwceil s3 "$op" --endpoint node1:9000 --obj.size 64MiB \
            --concurrent 4 "${objects[@]}" --warmup 1 --duration 8 -o "$LAB/$op.json" &
        local client=$!
        # Well under 1, something else had the core, and the live rate says little.
        sleep 3
        BENCH_ALSO=$server bench_measure sleep 4
        core=$(bench_calc "$BENCH_CPU / $BENCH_WALL" 2)
        wait "$client"
        bench_findings_allowed hwceil report "$LAB"/{hardware,"$op"}.json -o "$LAB/report.json"
        read -r bound ceiling live share < <(jq -r ".ceiling.$op | [.bound_by.resource,
            .bytes_per_second / 1e6, .achieved_bytes_per_second / 1e6, .achieved_fraction] | @tsv" \
            "$LAB/report.json")
        local target="at most 1.03"
        bench_check "${op^^}" "$share <= 1.03"
        if [[ $op == put ]]; then
            target="0.4 to 1.03, bound by cpu"
            bench_check PUT "$share >= 0.4 and \"$bound\" == \"cpu\""
        fi
        bench_row "${op^^}" "$bound" "$(bench_calc "$ceiling" 0)" "$(bench_calc "$live" 0)" \
            "$(bench_calc "$share" 2)" "$target" "$core"
    done
}

# blame_row LABEL EXPECTED PERCENT...
blame_row() {
    local run runs=$((BENCH_QUICK ? 1 : 10)) right=0 node=0 percent named
    for percent in "${@:3}"; do lab_cpu "node$((++node))" "$percent"; done
    for ((run = 0; run < runs; run++)); do
        bench_findings_allowed hwceil cpu --hosts 'node{1...4}' --rsh "$LAB_RSH" --duration 1s \
            -o "$LAB/cpu.json"
        named=$(jq -r '[.findings[]? | select(.severity != "info") | "\(.code) \(.host)"] | join(", ")' \
            "$LAB/cpu.json")
        if [[ $named == "$2" ]]; then right=$((right + 1)); else echo "$1: '$named'" >&2; fi
    done
    bench_check "$1" "$right == $runs"
    bench_row "$1" "${2:-nothing}" "$right of $runs"
}

blame() {
    lab_nodes 4
    bench_header "quotas, % of a core" "should name" right
    blame_row none '' 0 0 0 0
    blame_row "40 each" '' 40 40 40 40
    blame_row "40, and one at 20" 'slow-cpu node3' 40 40 20 40
}

if (($# == 0)); then set -- blame ceiling; fi
bench_machine
for part; do
    [[ $part == ceiling || $part == blame ]] || bench_fail "no part '$part'"
    lab_up
    "$part"
    lab_down
done
bench_finish
