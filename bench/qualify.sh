#!/usr/bin/env bash
# bench/qualify.sh [CASE...]: `qualify` over real sshd, on clusters whose true ceilings are known.
# The cases are healthy, slow-drive, uplink, pools and scale. All of them take about 13 minutes.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

window=$((BENCH_QUICK ? 1 : 4))

# add_nodes 'NAME...' 'NODE SETTINGS' 'DRIVE...' 'DRIVE SETTINGS'
add_nodes() {
    local node drive
    for node in $1; do
        # shellcheck disable=SC2086  # The settings are lists of words.
        lab_node "$node" $2
        # shellcheck disable=SC2086
        for drive in $3; do lab_node_drive "$node" "$drive" $4; done
        lab_sshd "$node"
    done
}

qualify() {
    lab_node ctl
    lab_on ctl "$HW" qualify --rsh "$LAB_SSH" --quiet --json --duration "${window}s" \
        --block-size 512KiB --count 4 "$@" >"$LAB/result.json" || (($? == 1))
}

# row LABEL put|get KNOWN_BYTES_PER_SECOND RESOURCE PERCENT EXPECTED_FINDINGS
row() {
    local rate bound found
    rate=$(jq ".ceiling.$2.bytes_per_second" "$LAB/result.json")
    bound=$(jq -r ".ceiling.$2.bound_by.resource" "$LAB/result.json")
    found=$(jq -r '[.findings[] | select(.severity != "info") |
        [.code, .host, (.path // "" | split("/")[-1])] | map(strings) | join(" ")] | join(", ")' \
        "$LAB/result.json")
    bench_row "$1" "${2^^}" "$(bench_calc "($3) / 1e6" 1)" "$(bench_calc "$rate / 1e6" 1)" \
        "$(bench_calc "$rate / ($3)" 3)" "$bound" "${found:-none}"
    bench_check "$1, $2 within $5%" "($rate / ($3) - 1 | fabs) <= $5 / 100"
    bench_check "$1, $2 bound by $4, findings '$6'" "\"$bound $found\" == \"$4 $6\""
}

link="25e6 * $LAB_TCP_SHARE"
four_nodes() {
    add_nodes "$(echo node{1..4})" rate=200mbit 'd1 d2' 'write=6M read=20M size=400M'
}

# 6+2: a PUT stores 8/6 of each byte; for a GET the nodes send 1 to clients and 3/4 to each other.
case_healthy() {
    four_nodes
    qualify --parity 2 "http://node{1...4}$LAB/data/d{1...2}"
    row "4 nodes of 2 drives" put "8 * 6e6 * 6 / 8" drive 5 ''
    row "4 nodes of 2 drives" get "4 * $link / 1.75" nic 5 ''
}

case_slow-drive() {
    four_nodes
    lab_drive_rate node3-d2 20M 3M
    qualify --parity 2 "http://node{1...4}$LAB/data/d{1...2}"
    row "one drive at half speed" put "8 * 3e6 * 6 / 8" drive 5 'slow-drive node3 d2'
}

# Four of the twelve flows cross each way, so a node gets 3/4 of the uplink. 4+4 sends 2 * 3/4.
case_uplink() {
    add_nodes 'node1 node2' 'rate=400mbit rack=1' 'd1 d2' 'rate=20M size=400M'
    add_nodes 'node3 node4' 'rate=400mbit rack=2' 'd1 d2' 'rate=20M size=400M'
    lab_uplink 100mbit
    qualify --clients builtin "http://node{1...4}$LAB/data/d{1...2}"
    row "2 racks, thin uplink" put "4 * 0.75 * $link / 2 / 1.5" fabric 10 fabric
}

# Both pools are 2+2, so each drive takes half of its pool's bytes. The large, slow pool gets 3/4
# of them (XFS keeps about 5% of the small drives, and 2% of the large), and binds.
case_pools() {
    add_nodes 'a1 a2' rate=400mbit 'd1 d2' 'rate=9M size=2G'
    add_nodes 'b1 b2' rate=400mbit 'd1 d2' 'rate=6M size=6G'
    local small large
    small=$(df --output=avail "$LAB/mnt/a1-d1" | tail -n 1)
    large=$(df --output=avail "$LAB/mnt/b1-d1" | tail -n 1)
    qualify "http://a{1...2}$LAB/data/d{1...2}" "http://b{1...2}$LAB/data/d{1...2}"
    row "2 unlike pools" put "6e6 * 2 * ($small + $large) / $large" drive 5 ''
}

seconds_for() {
    lab_on ctl "$HW" qualify --rsh "$LAB_SSH" --quiet --json --duration "$((window / 2 + 1))s" \
        --block-size 256KiB --count 4 "http://node{1...$1}$LAB/data/d" | jq 'select(.ceiling).seconds'
}

case_scale() {
    add_nodes "$(echo node{1..32})" rate=20mbit d 'rate=3M size=300M'
    lab_node ctl
    local BENCH_PAIRS=$((BENCH_PAIRS < 3 ? BENCH_PAIRS : 3))
    bench_pairs 'seconds_for 32' 'seconds_for 4'
    bench_pairs_header '4 nodes'
    bench_pairs_row '32 nodes, time taken' s 1 max 1.5
}

(($#)) || set -- healthy slow-drive uplink pools scale
bench_machine
if [[ $1 != scale ]]; then
    bench_header cluster '' 'known, MB/s' 'found, MB/s' ratio 'bound by' 'warnings and failures'
fi
for name; do
    lab_up
    "case_$name"
    lab_down
done
bench_finish
