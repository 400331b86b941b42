#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# Reaching hosts through real sshd, and every way that one can let a run down.

load helpers

setup_file() {
    require_lab
    lab_up
    lab_nodes 3 rate=100mbit
    lab_node bare
    lab_node noisy
    lab_node off
    for node in node1 node2 node3 bare; do lab_node_drive "$node" d rate=20M size=400M; done
    lab_node ctl
    lab_sshd node1 node2 node3 bare noisy
    lab_banner noisy 'Welcome to the rack'
}

teardown_file() {
    lab_down
}

over_ssh() {
    capture lab_on ctl "$HW" "$1" --rsh "$LAB_SSH" "${@:2}"
}

agent_on() {
    local pid
    for pid in $(lab_node_pids "$1"); do
        if [[ /proc/$pid/exe -ef $HW ]]; then echo "$pid" && return; fi
    done
    return 1
}

node_is_idle() {
    [[ -z $(lab_node_pids "$1") ]]
}

# start_until STEP ARG...: starts hwceil as $controller, and returns once that step has begun.
start_until() {
    lab_spawn_on ctl "$HW" "$2" --rsh "$LAB_SSH" --json "${@:3}" \
        >"$BATS_TEST_TMPDIR/out.json" 2>"$BATS_TEST_TMPDIR/err"
    controller=$!
    lab_wait 30 grep -q "^  .*$1" "$BATS_TEST_TMPDIR/err"
}

@test "hosts that are down, noisy or lack a path are named before any load" {
    over_ssh jbod --hosts node1,off,noisy "$LAB/data/d"
    assert_refused 'off: cannot start the agent' 'Connection refused' "noisy: printed 'Welcome to the rack'"
    refute_contains "$stderr" node1
    over_ssh jbod --hosts node1,ctl.invalid --json "$LAB/data/d"
    assert_refused ctl.invalid
    assert_jq '.exit_status == 2 and (.error.message | contains("ctl.invalid"))'
    lab_on node1 mkdir -p "$LAB/data/d/only-here"
    over_ssh jbod --hosts node1,node2 "$LAB/data/d/only-here"
    assert_refused node2 only-here
}

@test "another version is named with both versions" {
    printf '#!/bin/sh\necho hwceil-agent 0.9.0\n' >"$BATS_TEST_TMPDIR/old hwceil"
    chmod +x "$BATS_TEST_TMPDIR/old hwceil"
    over_ssh net --hosts node1,node2 --remote-path "$BATS_TEST_TMPDIR/old hwceil"
    assert_refused 'node1, node2' 0.9.0 "$("$HW" --version | cut -d' ' -f2)"
}

@test "a hosts file that cannot be meant is named" {
    local file=$BATS_TEST_TMPDIR/hosts
    printf '198.18.0.1 node1\n198.18.0.2 node2\n' >"$file"
    over_ssh jbod --hosts "@$file" "$LAB/data/d"
    assert_refused "$file has '198.18.0.1' and 'node1' on one line"
    printf '[minio]\nnode1\n' >"$file"
    over_ssh jbod --hosts "@$file" "$LAB/data/d"
    assert_refused "$file: '[minio]' is not a host name"
    over_ssh jbod --hosts "$file" "$LAB/data/d"
    assert_refused @FILE
}

@test "a reply that is JSON but makes no sense does not pass" {
    local filter='s/"capacity_bytes":[0-9]*/"capacity_bytes":"big"/'
    over_ssh inventory --hosts node1 "$LAB/data/d" \
        --rsh "sh -c '\"\$@\" | sed -u \"\$0\"' '$filter' $LAB_RSH"
    assert_status 3
    assert_contains "$output" 'io-error  node1' 'makes no sense' capacity_bytes
}

@test "an unknown host key stops the run" {
    capture lab_on ctl "$HW" inventory --hosts node1 --rsh "$LAB_SSH -o UserKnownHostsFile=/dev/null"
    assert_refused node1 'Host key verification failed'
}

@test "a path reaches the host as text, with a launcher that is not ssh too" {
    local path="$LAB/data/d/it's \$(touch x); a \"path\""
    lab_on node1 mkdir "$path"
    for launcher in "$LAB_SSH" "$LAB_RSH"; do
        capture lab_on ctl "$HW" drive --hosts node1 --rsh "$launcher" --count 1 --block-size 1M \
            --json "$path"
        assert_status 0
        assert_equal "$(jq -r '.drive[0] | .host + .path' <<<"$output")" "node1$path"
    done
}

@test "a node without hwceil or its libraries is qualified with --deploy and --sudo" {
    local folder=$LAB/data/home/tester
    cd / # the build folder is about to vanish from that node
    lab_strip bare "$HW"
    capture lab_on ctl "$HW" jbod --rsh "$LAB_SSH -l tester" --hosts bare "$LAB/data/d"
    assert_refused 'bare: ' 'not installed' --deploy
    capture lab_on ctl "$HW" jbod --rsh "$LAB_SSH -l guest" --hosts bare --deploy --sudo "$LAB/data/d"
    assert_refused 'bare: ' sudo
    lab_on bare mount --mkdir -t tmpfs -o noexec,mode=1777 noexec "$LAB/data/noexec"
    over_ssh jbod --hosts bare --deploy-dir "$LAB/data/noexec" "$LAB/data/d"
    assert_refused noexec --deploy-dir

    lab_on bare chmod 700 "$LAB/data/d"
    capture lab_on ctl "$HW" qualify --rsh "$LAB_SSH -l tester" --hosts bare --deploy --sudo \
        --deploy-dir \~/. --duration 0.5s --json "$LAB/data/d"
    assert_status 0
    assert_jq '.jbod[0].host == "bare" and (.jbod[0].read.bytes_per_second | near(20e6; 40))'
    assert_equal "$(lab_on bare find "$folder" "$LAB/data/noexec" -name 'hwceil*')" ''
}

@test "a node that dies and one that freezes are named, and the third one's results are kept" {
    start_until write jbod --hosts 'node{1...3}' --duration 2s --host-timeout 3s "$LAB/data/d"
    local frozen status=0
    frozen=$(agent_on node2)
    kill -KILL "$(agent_on node1)"
    kill -STOP "$frozen"
    wait "$controller" || status=$?
    kill -CONT "$frozen" || true
    assert_status 3
    assert_jq '[.findings[] | select(.severity == "fail") | [.host, .code]] | sort ==
        [["node1", "unreachable"], ["node2", "stalled"]]' "$BATS_TEST_TMPDIR/out.json"
    assert_jq '.ceiling == null and .incomplete and
        (.jbod[] | select(.host == "node3").read.bytes_per_second | near(20e6; 25))' \
        "$BATS_TEST_TMPDIR/out.json"
    lab_wait 15 node_is_idle node2
}

@test "killing the controller leaves no process, port or file on any node" {
    local folder=$LAB/data/home/root node
    start_until '' net --hosts 'node{1...3}' --duration 30s --deploy-dir "$folder"
    assert_contains "$(lab_on node1 ls "$folder")" hwceil.
    assert_contains "$(lab_on node1 ss -Hltn)" :7771
    kill -KILL "$controller"
    for node in node1 node2 node3; do
        lab_wait 15 node_is_idle "$node"
        refute_contains "$(lab_on "$node" ss -Hltn)" :7771
        assert_equal "$(lab_on "$node" ls "$folder")" ''
    done
}
