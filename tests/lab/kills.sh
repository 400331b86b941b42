# shellcheck shell=bash
# Kills `hwceil objects` at random moments. For tests/e2e/objects.bats and bench/objects-kills.sh.
#
#   kills_setup                    after lab_up: two drives with data, a link and a folder that look
#                                  like scratch folders
#   kills_try COUNT                prints a line for each try after which the drives differ, and
#                                  sets $KILLS_CAUGHT to the tries that found a scratch folder there

_kills_listing() {
    find "$LAB"/mnt/d[12] -mindepth 1 -printf '%p %y %s %i %l %T@\n' 2>/dev/null | sort
    cat "$LAB"/mnt/d[12]/data/file
}

_kills_unchanged() {
    [[ $(_kills_listing) == "$(<"$LAB/before")" ]]
}

_kills_spawn() {
    lab_spawn "$HW" objects "$LAB/mnt/d{1...2}" --duration 0.2s --size 64MiB &>/dev/null
}

_kills_folder_on() {
    compgen -G "$LAB/mnt/$1/.hwceil-scratch-*/kept"
}

kills_setup() {
    local drive name file
    lab_drive d1 rate=200M && lab_drive d2 rate=200M fs=ext4 || return
    # The link takes a name that a run did use, so that only its kind gives it away.
    _kills_spawn
    name=$(lab_wait 20 _kills_folder_on d1) && name=${name%/kept} || return
    wait "$!" || true
    for drive in "$LAB"/mnt/d[12]; do
        mkdir "$drive"/{data,.hwceil-scratch-0123456789abcdef01234567} || return
        for file in "$drive"/{data,.hwceil-scratch-0123456789abcdef01234567}/{file,made-by-hwceil}; do
            echo precious >"$file"
        done
        ln -s data "$drive/${name##*/}" || return
    done
    _kills_listing >"$LAB/before"
}

kills_try() {
    local try ms controller agent
    KILLS_CAUGHT=0
    for ((try = 0; try < $1; try++)); do
        ms=$((RANDOM % 700))
        _kills_spawn
        controller=$!
        sleep "0.$(printf %03d $ms)"
        if _kills_folder_on d1 >/dev/null; then KILLS_CAUGHT=$((KILLS_CAUGHT + 1)); fi
        # The agent leads a group of its own. On odd tries it is left to notice by itself.
        agent=$(ps -o pid= --ppid "$controller" | tr -d ' ' | head -n 1) || true
        if ((try % 2)); then agent=''; fi
        kill -KILL -- "-$controller" ${agent:+"-$agent"} || true
        wait "$controller" || true
        lab_wait 30 _kills_nothing_runs && _kills_unchanged ||
            echo "after SIGKILL at $ms ms: $(diff "$LAB/before" <(_kills_listing) | head -n 5)"
    done 2>/dev/null
}

_kills_nothing_runs() {
    [[ -z $(<"$LAB_CGROUP/cgroup.procs") ]]
}
