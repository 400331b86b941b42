# shellcheck shell=bash
# What the tests of drive and jbod share.

# Sets SECTORS to what the drive has written. It starts no process, so it is cheap to poll.
count_written() {
    local device fields
    read -r device <"$LAB/drives/$1/device"
    read -ra fields <"/sys/block/${device##*/}/stat"
    SECTORS=${fields[6]}
}

written_sectors() {
    count_written "$1" && echo "$SECTORS"
}

has_written() {
    count_written "$1" && ((SECTORS >= $2))
}

# background NAME ARG...: hwceil in the lab, with its document in $LAB/NAME.json. Throttled runs
# mostly wait, so several go at once.
background() {
    lab_spawn hwceil "${@:2}" --json >"$LAB/$1.json" 2>"$LAB/$1.err"
}

# finish NAME PID: waits for that run, and keeps its exit status.
finish() {
    local code=0
    wait "$2" || code=$?
    echo "$code" >"$LAB/$1.status"
}

# recall NAME: sets $status, $output and $stderr from a finished run.
# shellcheck disable=SC2034
recall() {
    status=$(<"$LAB/$1.status") output=$(<"$LAB/$1.json") stderr=$(<"$LAB/$1.err")
}
