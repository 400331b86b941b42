# shellcheck shell=bash
# Sends signals to hwceil at random moments. For tests/e2e/signals.bats and bench/signals.sh.
#
#   signals_setup                  after lab_up: a drive, two nodes, MinIO and a stored document
#   signals_try COMMAND COUNT      prints a line for each try that went wrong, and nothing else
#
# A try is right when hwceil ends within 20 s with 128 + the signal (or its usual status, if it had
# finished), prints one JSON document unless it was killed, and leaves nothing behind.

export SIGNALS_COMMANDS='qualify drive jbod cpu net cluster inventory report plan s3 baseline'

signals_setup() {
    lab_drive d rate=200M size=400M && lab_nodes 2 rate=100mbit && lab_minio || return
    lab_mc mb lab/signals >/dev/null || return
    gendoc 100 24 >"$LAB/large.json"
}

_signals_arguments() {
    local small="--duration 0.2s --block-size 256KiB --size 8MiB $LAB/mnt/d"
    case $1 in
    qualify) echo "qualify --threads 4 --streams 1 $small" ;;
    drive | jbod) echo "$1 $small" ;;
    cpu) echo "cpu --duration 0.3s" ;;
    net) echo "net --duration 0.3s --streams 1" ;;
    cluster) echo "net --duration 0.2s --hosts node1,node2 --rsh RSH" ;;
    inventory) echo inventory ;;
    report) echo "report $LAB/large.json" ;;
    plan) echo "plan --nodes 4096 --drives 16 --drive-read 1GB/s --drive-write 1GB/s --nic 100Gbit" ;;
    s3) echo "s3 mixed --endpoint $LAB_S3 --bucket signals --duration 0.5s --obj.size 4KiB" \
        "--objects 8 --concurrent 2" ;;
    baseline) echo "baseline run --state-dir $LAB/state --min-effect 90 --max-busy 100 $small" ;;
    esac
}

# Until it catches SIGTERM, a new process is still the shell or the loader.
_signals_is_ready() {
    local mask
    [[ -e /proc/$1/exe ]] || return 0
    [[ /proc/$1/exe -ef $HW ]] && mask=$(sed -n 's/^SigCgt:\s*//p' "/proc/$1/status" 2>/dev/null) &&
        ((0x${mask:-0} & 1 << 14))
}

_signals_nothing_runs() {
    local pid
    while read -r pid; do
        [[ ! /proc/$pid/exe -ef $HW ]] || return 1
    done <"$LAB_CGROUP/cgroup.procs"
}

_signals_leftovers() {
    lab_wait 15 _signals_nothing_runs || echo "a process"
    ls -A "$LAB/mnt/d"
    if [[ $1 == s3 ]]; then
        # A killed controller leaves its agent to clean up, so this holds for SIGKILL too.
        lab_mc ls --recursive lab/signals
    fi
}

# _signals_once COMMAND SIGNAL MILLISECONDS: with no signal, lets it finish.
_signals_once() {
    local words pid status=0 number wrong
    read -ra words <<<"$(_signals_arguments "$1")"
    AWS_ACCESS_KEY_ID=$LAB_S3_ACCESS_KEY AWS_SECRET_ACCESS_KEY=$LAB_S3_SECRET_KEY \
        lab_spawn "$HW" "${words[@]/#RSH/$LAB_RSH}" --json >"$LAB/out" 2>"$LAB/err"
    pid=$!
    if [[ $2 ]]; then
        until _signals_is_ready "$pid"; do sleep 0.002; done
        sleep "$(($3 / 1000)).$(printf %03d $(($3 % 1000)))"
        kill "-$2" "$pid" 2>/dev/null || true
        number=$(kill -l "$2")
    fi
    if ! lab_wait 20 test ! -e "/proc/$pid/exe"; then
        echo "$1 hung after SIG$2 at $3 ms"
        kill -KILL "$pid"
    fi
    wait "$pid" 2>/dev/null || status=$?
    if ((status > 1 && status != 128 + ${number:-0})); then wrong="status $status"; fi
    if ((status != 137)) && ! jq -se 'length == 1 and .[0].format == 1' "$LAB/out" >/dev/null; then
        wrong="no document"
    fi
    wrong=${wrong:-$(_signals_leftovers "$1")}
    [[ -z $wrong ]] || echo "$1 after SIG$2 at $3 ms: $wrong; $(tail -n 1 "$LAB/err")"
}

signals_try() {
    local signals=(INT TERM INT HUP KILL) started=${EPOCHREALTIME/./} try
    _signals_once "$1" '' 0
    local ms=$(((${EPOCHREALTIME/./} - started) * 9 / 10000 + 1))
    for ((try = 0; try < $2; try++)); do
        _signals_once "$1" "${signals[RANDOM % 5]}" $((RANDOM % ms))
    done 2>/dev/null
}
