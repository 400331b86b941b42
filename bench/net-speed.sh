#!/bin/bash
# One TCP stream on loopback beside iperf3: throughput, and the CPU of both ends for each byte,
# less start-up. About 4 minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

short=1
long=$((BENCH_QUICK ? 2 : 4))

port_is_open() {
    [[ $(lab_on node ss -Hltn) ]]
}

run_ours() {
    lab_on node "$HW" net --json --streams 1 --duration "$@" 2>/dev/null
}

# The server is a child of this shell too, so that its CPU is counted.
run_theirs() {
    lab_on node iperf3 -s -1 -B 127.0.0.1 >/dev/null &
    lab_wait 20 port_is_open
    lab_on node iperf3 -c 127.0.0.1 -J -t "$@"
    wait $!
}

our_rate() {
    run_ours "$long" "$@" | jq '.net.links[0].bytes_per_second'
}

their_rate() {
    run_theirs "$long" "$@" | jq '.end.sum_received.bits_per_second / 8'
}

# Both sides' work is what the interface carried, as hwceil's document leaves out its ramp.
gigabytes_of() {
    local before
    before=$(loopback_bytes)
    "$@" >/dev/null
    echo $((($(loopback_bytes) - before) / 1000000))e-3
}

loopback_bytes() {
    lab_on node cat /proc/net/dev | awk '$1 == "lo:" { print $2 }'
}

cpu_of() {
    bench_marginal_cpu "gigabytes_of $1 $short ${*:2}" "gigabytes_of $1 $long ${*:2}"
}

lab_tool iperf3 >/dev/null
bench_machine
lab_up
lab_node node

bench_pairs_header iperf3
bench_pairs our_rate "their_rate -Z -l 1M"
bench_pairs_row "zero-copy, beside -Z -l 1M: throughput" GB/s 1e9 min 1.25
bench_pairs "cpu_of run_ours" "cpu_of run_theirs -Z -l 1M"
bench_pairs_row "zero-copy, beside -Z -l 1M: CPU" s/GB 1 max 0.5
bench_pairs "our_rate --copy" their_rate
bench_pairs_row "--copy, beside the defaults: throughput" GB/s 1e9 min 1.3
bench_pairs "cpu_of run_ours --copy" "cpu_of run_theirs"
bench_pairs_row "--copy, beside the defaults: CPU" s/GB 1 max 0.6
bench_finish
