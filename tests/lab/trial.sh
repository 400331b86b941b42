# shellcheck shell=bash
# Kills the parts of `hwceil trial`. For tests/e2e/trial.bats and bench/trial-kills.sh.
#
#   trial_setup NODES DRIVES       after lab_up: nodes whose drives hold a user's files, and a client.
#                                  Exports $TRIAL_VOLUMES, and $TRIAL_WRAPPER, a script that runs
#                                  MinIO as its child, in a session of its own
#   trial_spawn ARG...             starts a trial from the client; $! is its controller
#   trial_kill controller|agent|server NODE CONTROLLER
#                                  false if there is no such process just now
#   trial_left                     waits for the nodes to be idle, and prints what is left or changed

_trial_listing() {
    find "$LAB"/mnt/node* -mindepth 1 -printf '%p %y %s %i %l %T@\n' 2>/dev/null | sort
    cat "$LAB"/mnt/node*/data/file
}

trial_setup() {
    local node number drive file
    for node in $(seq -f node%g "$1"); do
        lab_node "$node" rate=100mbit || return
        for number in $(seq "$2"); do lab_node_drive "$node" "drive$number" rate=10M || return; done
    done
    lab_node client || return
    for drive in "$LAB"/mnt/node*; do
        mkdir "$drive"/{data,.hwceil-scratch-0123456789abcdef01234567} || return
        for file in "$drive"/{data,.hwceil-scratch-0123456789abcdef01234567}/{file,made-by-hwceil}; do
            echo precious >"$file"
        done
    done
    _trial_listing >"$LAB/before"
    export TRIAL_VOLUMES="http://node{1...$1}:9000$LAB/data/drive{1...$2}" TRIAL_WRAPPER=$LAB/wrapper
    printf '#!/bin/sh\nsetsid "%s" "$@"\nexit\n' "$(lab_tool minio)" >"$TRIAL_WRAPPER"
    chmod +x "$TRIAL_WRAPPER"
}

trial_spawn() {
    lab_spawn_on client "$HW" trial "$TRIAL_VOLUMES" --rsh "$LAB_RSH" --obj.size 1MiB --concurrent 2 "$@"
}

trial_kill() {
    local pid name=hwceil
    if [[ $1 == controller ]]; then kill -KILL "$3" && return; fi
    if [[ $1 == server ]]; then name=minio; fi
    for pid in $(lab_node_pids "$2"); do
        if [[ $(<"/proc/$pid/comm") == "$name" ]]; then kill -KILL "$pid" && return; fi
    done 2>/dev/null
    return 1
}

_trial_processes() {
    local node
    for node in "$LAB"/nodes/*; do lab_node_pids "${node##*/}"; done 2>/dev/null
}

_trial_idle() {
    [[ -z $(_trial_processes) ]]
}

trial_left() {
    lab_wait 60 _trial_idle || _trial_processes | xargs -r ps -o args= -p
    diff "$LAB/before" <(_trial_listing) | head -n 5
}
