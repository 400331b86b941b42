#!/usr/bin/env bats
# The rig itself, measured with other tools: the remaining tests are only as true as it is.

load helpers

teardown() {
    lab_down
}

# write_rate MEBIBYTES DRIVE...: bytes a second, of the drives together.
write_rate() {
    local start=$EPOCHREALTIME drive writers=()
    for drive in "${@:2}"; do
        lab_run dd if=/dev/zero of="$LAB/mnt/$drive/file" bs=1M count="$1" oflag=direct status=none &
        writers+=($!)
    done
    wait "${writers[@]}"
    jq -n "$1 * ($# - 1) * 1048576 / ($EPOCHREALTIME - $start)"
}

listens() {
    [[ $(lab_on "$1" ss -Hltn 'sport = :5201') ]]
}

# stream FROM TO: iperf3's summary.
stream() {
    lab_spawn_on "$2" "$(lab_tool iperf3)" --server --one-off >/dev/null
    lab_wait 10 listens "$2"
    lab_on "$1" "$(lab_tool iperf3)" --client "$2" --time 2 --json
}

assert_gone() {
    lab_wait 20 test ! -e "$1"
    assert_equal "$(find /sys/fs/cgroup -maxdepth 2 -name "${1##*/}" 2>/dev/null)" ""
    refute_contains "$(</proc/mounts)" "$1"
    lab_wait 20 refute grep -qsE "/drives/$2/data" /sys/block/loop*/loop/backing_file 2>/dev/null
}

@test "assertions fail when they should" {
    capture sh -c 'cat; printf "a\nb\n" >&2; exit 2' \
        <<<'{"rate": 104, "findings": [{"code": "mtu", "severity": "fail"}]}'
    assert_jq '.rate | near(100; 5)'
    assert_jq 'codes("fail") == ["mtu"]'
    refute assert_jq '.rate | near(100; 3)'
    refute assert_jq '.missing | near(0; 3)'
    refute assert_jq '.missing[]? | true'
    refute assert_jq 'false, true'
    output='' refute assert_jq true
    output='{} {}' refute assert_jq true
    assert_near 104 '50 * 2' 5
    refute assert_near 106 100 5
    refute assert_near '' 100 5
    refute assert_near null 0 5
    refute assert_contains abc a d
    refute refute_contains abc d a
    refute assert_status 0
    refute assert_refused
    CI=true refute unavailable "something is missing"
}

@test "drives run at their limit, and share their controller's" {
    require_lab
    lab_up
    lab_controller hba rate=14M
    lab_drive a rate=10M behind=hba
    lab_drive b rate=10M behind=hba sector=4096 fs=ext4
    assert_equal "$(blockdev --getss "$(lab_device b)")" 4096
    assert_between "$(write_rate 16 a)" 7e6 12e6
    assert_between "$(write_rate 12 a b)" 8.5e6 17e6
}

@test "a node's two directions are shaped apart, and the machine's network is untouched" {
    require_lab
    lab_up
    lab_node a tx=40mbit rx=80mbit cc=cubic
    lab_node b cc=reno
    capture stream a b
    assert_jq ".end.sum_received.bits_per_second | near(40e6 * $LAB_TCP_SHARE; 15)"
    assert_jq '.end | .sender_tcp_congestion == "cubic" and .receiver_tcp_congestion == "reno"'
    capture stream b a
    assert_jq ".end.sum_received.bits_per_second | near(80e6 * $LAB_TCP_SHARE; 15)"
    refute_contains "$(ip address; ip route)" "$(lab_address a)/" 198.18.0.0/24 "$(lab_address6 a)/"
}

@test "ssh reaches a node by an alias, inside the cgroup, and a block stops it" {
    require_lab
    lab_up
    lab_nodes 2
    lab_sshd node2
    local ssh=(lab_on node1 ssh -F "$LAB/ssh/config")
    capture "${ssh[@]}" -l tester alias-node2 'uname -n; sudo -n id -u; cat /proc/self/cgroup'
    assert_contains "$output" $'node2\n0\n' "${LAB##*/}"
    refute lab_on node1 getent hosts alias-node2
    lab_block node1 node2 reject 22
    capture "${ssh[@]}" node2 true
    assert_contains "$stderr" "Connection refused"
}

@test "a lab with stuck writers is removed even if its owner is killed" {
    require_lab
    local name=stuck$$ lab
    # shellcheck disable=SC2016  # The new shell expands these.
    run bash -ec 'source "$HWROOT/tests/lab/lab.sh"
        lab_up
        lab_drive "$0"
        lab_drive frozen
        lab_node a
        lab_drive_stall "$0"
        lab_drive_freeze frozen
        for drive in "$0" frozen; do
            lab_spawn_on a dd if=/dev/zero of="$LAB/mnt/$drive/file" bs=1M count=9 oflag=direct &>/dev/null
        done
        sleep 0.5
        echo "$LAB"
        kill -KILL $$' "$name"
    assert_status 137
    lab=${lines[0]}
    assert_contains "$lab" "$LAB_PREFIX."
    assert_gone "$lab" "$name"
}

@test "check-includes refuses a layer that reaches up" {
    local tree=$BATS_TEST_TMPDIR
    mkdir "$tree"/{core,host,report}
    echo 'hwceil_folder(report USES core PACKAGES expat)' >"$tree/report/CMakeLists.txt"
    echo '#include "core/doc.h"' >"$tree/report/a.c"
    "$HWROOT/scripts/check-includes" "$tree"
    echo '#include "host/block.h"' >>"$tree/report/a.c"
    capture "$HWROOT/scripts/check-includes" "$tree"
    assert_status 1
    assert_contains "$stderr" "report/a.c:2: host is not in the USES of report"
    printf 'hwceil_folder(report\n  USES core host)\n' >"$tree/report/CMakeLists.txt"
    capture "$HWROOT/scripts/check-includes" "$tree"
    assert_status 1
    assert_contains "$stderr" "report may not use host"
}
