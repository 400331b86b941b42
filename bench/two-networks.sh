#!/bin/bash
# bench/two-networks.sh [SET-UP...]: the ceiling against a live MinIO whose clients are on a second
# network.
#
# For each set-up it builds four nodes of two drives, with one shaped network between them and
# another to a client, runs `qualify --client-net`, starts MinIO, runs `s3 put` and `s3 get` over
# the second network, and lets `report` compare them. One takes 2 to 3 minutes.
# Set-ups, by the network that binds: data client. BENCH_KEEP=FOLDER keeps the results.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

least=0.80 most=1.03

# With all traffic on the data network, the ceilings would be 0.43 to 0.50 of these in the first
# set-up, and 2.0 to 2.3 times them in the second: neither could pass by that model.
choose() {
    case $1 in
    data) data_link=100mbit client_link=400mbit resource=nic ;;
    client) data_link=400mbit client_link=100mbit resource=client-nic ;;
    *) bench_fail "no set-up '$1'" ;;
    esac
}

build_lab() {
    local node number
    for node in node{1..4}; do
        lab_node "$node" "rate=$data_link"
        lab_management "$node"
        lab_management_rate "$node" "$client_link"
        for number in 1 2; do lab_node_drive "$node" "drive$number" rate=20M; done
    done
    lab_node client
    lab_management client
}

# live SET-UP WORKLOAD [OPTION...]
live() {
    WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY WARP_SECRET_KEY=$LAB_S3_SECRET_KEY \
        lab_on client hwceil s3 "$2" --endpoint 'node{1...4}-mgmt:9000' --obj.size 3MiB \
        --concurrent 32 "${@:3}" --warmup $((BENCH_QUICK ? 1 : 6)) \
        --duration $((BENCH_QUICK ? 3 : 20)) --quiet -o "$results/$1-$2.json" >/dev/null
}

measure() {
    lab_up
    trap lab_down EXIT
    build_lab
    echo "$1: qualify" >&2
    bench_findings_allowed lab_on client hwceil qualify "http://node{1...4}:9000$LAB/data/drive{1...2}" \
        --rsh "$LAB_RSH" --client-net 198.19.0.0/24 --parity 2 --threads 8 --block-size 1MiB \
        --count 4 --duration $((BENCH_QUICK ? 1 : 2))s -o "$results/$1-hardware.json"
    echo "$1: MinIO" >&2
    lab_minio_cluster 2 'node{1...4}' 'drive{1...2}'
    live "$1" put
    lab_spawn uncache "$LAB"/mnt/node*-drive* &>/dev/null
    disown
    live "$1" get --objects 64
}

row() {
    local op report=$results/report.json cells=("$data_link" "$client_link") bound ceiling live share
    for op in put get; do
        bench_findings_allowed hwceil report "$results/$1-"{hardware,"$op"}.json -o "$report"
        read -r bound ceiling live share < <(jq -r ".ceiling.$op | [.bound_by.resource,
            (.achieved_ceiling_bytes_per_second // .bytes_per_second) / 1e6,
            .achieved_bytes_per_second / 1e6, .achieved_fraction] | @tsv" "$report")
        bench_check "$1 ${op^^}" "$share >= $least and $share <= $most"
        bench_check "$1 ${op^^} names the network" "\"$bound\" == \"$resource\""
        cells+=("$bound" "$(bench_calc "$ceiling" 1)" "$(bench_calc "$live" 1)")
        cells+=("$(bench_calc "$share" 2)")
    done
    bench_row "${cells[@]}" "$least to $most"
}

if (($# == 0)); then set -- data client; fi
for name; do choose "$name"; done
results=${BENCH_KEEP:-$(mktemp -d)}
mkdir -p "$results"
trap 'jobs -pr | xargs -r kill; wait; [[ ${BENCH_KEEP:-} ]] || rm -rf "$results"' EXIT

bench_machine
bench_header "data links" "client links" "PUT bound by" "ceiling, MB/s" live share \
    "GET bound by" "ceiling, MB/s" live share target
for name; do
    choose "$name"
    measure "$name" &
    if wait $!; then row "$name"; else bench_check "$name ran to its end" false; fi
done
bench_finish
