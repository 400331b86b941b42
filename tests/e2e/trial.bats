#!/usr/bin/env bats
# A real MinIO on scratch folders of two nodes, beside a user's files.

load helpers
load ../lab/trial.sh

setup_file() {
    require_lab
    lab_up
    trial_setup 2 2
    MINIO=$(lab_tool minio)
    export MINIO
}

teardown_file() {
    lab_down
}

teardown() {
    assert_equal "$(trial_left)" ''
}

trial() {
    capture lab_on client hwceil trial "$TRIAL_VOLUMES" --rsh "$LAB_RSH" --obj.size 1MiB \
        --concurrent 2 "$@"
}

# script LINE...: prints the path of a server that is this shell script.
script() {
    printf '%s\n' '#!/bin/sh' "$@" >"$BATS_TEST_TMPDIR/server"
    chmod +x "$BATS_TEST_TMPDIR/server"
    echo "$BATS_TEST_TMPDIR/server"
}

has_objects() {
    compgen -G "$LAB/mnt/*/.hwceil-scratch-*/drive/hwceil-benchmark/hwceil-*/0/1" >/dev/null
}

@test "each parity is tried, and stands beside its own ceiling" {
    local seen=$BATS_TEST_TMPDIR/seen result=$BATS_TEST_TMPDIR/trial.json key
    hwceil plan --nodes 2 --drives 2 --drive-read 10MB/s --drive-write 10MB/s --nic 100Mbit \
        -o "$BATS_TEST_TMPDIR/hardware.json" >/dev/null
    # The launcher passes the environment on, as a local run would.
    MINIO_AUDIT_WEBHOOK_ENABLE=on trial --parity 1,2 --duration 2s -o "$result" \
        --rsh "$LAB_SOURCE/enter $LAB" --hardware "$BATS_TEST_TMPDIR/hardware.json" \
        --server "$(script "{ env; echo ARGS \"\$@\"; } >>$seen" "exec $MINIO \"\$@\"")"
    assert_status 0
    assert_contains "$output" 'EC:1 with 1 MiB' Ceiling 'each loading'
    assert_jq '[.trial.runs[] | [.parity, .object_bytes]] == [[1, 1048576], [2, 1048576]]' "$result"
    assert_jq '[.trial.runs[] | .put, .get | .errors == 0 and .achieved_fraction > 0.1 and
        .achieved_fraction < 1.25] | all' "$result"
    assert_jq '.trial.runs | .[0].put.ceiling.bytes_per_second > .[1].put.ceiling.bytes_per_second' "$result"
    assert_jq '[.trial.runs[] | .put, .get | .watch | .summary and (.traffic | length == 4)] | all' "$result"
    assert_jq '[.findings[]? | select(.code == "page-cache")] == []' "$result"

    assert_contains "$(<"$seen")" STANDARD=EC:1 STANDARD=EC:2 MINIO_UPDATE=off MINIO_BROWSER=off \
        "--address $(lab_address node2):9000"
    refute grep -q MINIO_AUDIT "$seen"
    for key in $(sed -n 's/^MINIO_ROOT_[A-Z]*=//p' "$seen" | sort -u | paste -s); do
        assert_matches "$key" '^[0-9a-f]{20,}$'
        refute_contains "$(grep ^ARGS "$seen")$(<"$result")$output$stderr" "$key"
    done
}

@test "PUT stays within half of the free space, with a deployed server and a generator of its own" {
    local drive=$LAB/mnt/node1-drive1
    fallocate --length $(($(df --output=avail -B1 "$drive" | tail -n 1) - (48 << 20))) "$drive/full"
    trial --server "$(script "exec $MINIO \"\$@\"")" --deploy-dir "$BATS_TEST_TMPDIR" \
        --generators client --parity 2 --duration 60s --warmup 0 --json
    rm "$drive/full"
    assert_status 0
    assert_jq '.trial.runs[0] | .generators == ["client"] and .load_on_servers == false and
        .put.bytes > 4e6 and .put.bytes / .data < 24 * 1048576 and .get.bytes == .put.bytes'
    assert_jq 'codes("info") | index("s3-limited")'
    refute compgen -G "$BATS_TEST_TMPDIR/hwceil.*"
}

@test "a drive that goes offline under the load is named, and its figures do not count" {
    local volume
    trial_spawn --server "$MINIO" --parity 1,2 --duration 2s --warmup 0 --json >"$BATS_TEST_TMPDIR/out" 2>/dev/null
    lab_wait 60 has_objects
    volume=$(compgen -G "$LAB/mnt/node2-drive2/.hwceil-scratch-*/drive")
    mv "$volume" "$volume.gone" && touch "$volume"
    wait $! && status=0 || status=$?
    assert_status 3
    assert_jq "[.findings[] | select(.code == \"offline\") | [.host, .path]] ==
        [[\"node2\", \"$LAB/data/drive2\"]]" "$BATS_TEST_TMPDIR/out"
    assert_jq '.trial.runs | length == 1 and .[0].put.error' "$BATS_TEST_TMPDIR/out"
}

@test "a server that does not start shows the end of its log, as text and without the keys" {
    trial --server "$(script 'seq 5000' 'env | grep ROOT_PASS' 'printf "\033[31mno \033]0;x\alicence\n"' 'exit 7')"
    assert_status 3
    assert_contains "$output" server-failed 'exited with status 7' 5000 licence "the trial's keys"
    refute_contains "$output" $'\033' ROOT_PASS

    trial --server "$(script 'echo thinking' 'setsid sleep 300')" --start-timeout 1s
    assert_status 3
    assert_contains "$output" 'was not ready after 1 s' thinking
}

@test "what cannot work is refused before anything starts" {
    local server started=$BATS_TEST_TMPDIR/started mark
    server=$(script "touch $started")
    trial --server "$server" --parity 1,3
    assert_refused 'parity 3 in sets of 4'
    trial --server "$server" --obj.size 1,5MiB
    assert_refused 'give each size its unit'
    trial --server "$server" --obj.size 1GiB
    assert_refused 'half of what is free'
    trial --server no-such-minio
    assert_refused no-such-minio 'downloads nothing'
    for mark in .minio.sys minio/.minio.sys; do
        mkdir -p "$LAB/mnt/node2-drive1/other/$mark"
        trial --server "$server"
        rm -r "$LAB/mnt/node2-drive1/other"
        assert_refused node2 'MinIO already uses this drive'
    done
    mkdir "$LAB"/mnt/node1-drive1/{.minio.sys,bucket,'a#b'}
    capture hwceil trial "$LAB/mnt/node1-drive1/bucket" --server "$server"
    assert_refused 'MinIO already uses this drive'
    capture hwceil trial "$LAB/mnt/node1-drive1/a#b" --server "$server"
    assert_refused 'cannot be given a path'
    rmdir "$LAB"/mnt/node1-drive1/{.minio.sys,bucket,'a#b'}

    lab_spawn_on node2 hwceil net --listen 9000 --idle-timeout 60s &>/dev/null
    lab_wait 20 lab_on node2 sh -c 'ss -Hltn | grep -q :9000'
    trial --server "$server" --port 9000
    assert_refused node2 9000
    trial --server "$server" --dry-run
    kill $!
    assert_status 0
    assert_contains "$stderr" 'port 9000 is not free'
    assert_contains "$output" 'EC:2 with 1 MiB' 'Bytes that would be written'
    refute test -e "$started"
}

@test "a server under a script dies with its agent, and Ctrl-C reports what was measured" {
    trial_spawn --server "$TRIAL_WRAPPER" --duration 60s &>/dev/null
    lab_wait 60 has_objects
    trial_kill agent node1
    assert_equal "$(trial_left)" ''

    trial_spawn --server "$TRIAL_WRAPPER" --duration 60s --warmup 0 --json >"$BATS_TEST_TMPDIR/out" 2>/dev/null
    lab_wait 60 has_objects
    sleep 1
    kill -INT $!
    wait $! || assert_equal $? 130
    assert_jq '.interrupted == 2 and .trial.runs[0].put.bytes > 0' "$BATS_TEST_TMPDIR/out"
}

@test "a server that never stops writing leaves nothing, even if its keeper is killed too" {
    local server pid victims=()
    # shellcheck disable=SC2016  # The script's own variables.
    server=$(script 'for volume; do :; done' \
        '(i=0; while mkdir -p "$volume/$((i += 1))"; do sleep 0.01; done) &' wait)
    lab_spawn_on node1 hwceil trial "$LAB/data/drive1" --server "$server" --obj.size 1MiB &>/dev/null
    lab_wait 30 compgen -G "$LAB/mnt/node1-drive1/.hwceil-scratch-*/drive/5"
    for pid in $(lab_node_pids node1); do
        if grep -qsx 'hwceil.*\|server-keeper' "/proc/$pid/comm"; then victims+=("$pid"); fi
    done
    assert_equal "${#victims[@]}" 3
    kill -STOP "${victims[@]}"
    kill -KILL "${victims[@]}"
}
