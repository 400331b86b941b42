# shellcheck shell=bash
# shellcheck disable=SC2034  # The results are variables for the script that sources this.
# What the benchmarks share. A machine's speed drifts, so comparisons are ratios of runs made in
# turn. Sourcing this installs the packages they need, and gives
# $HW, $HWBUILD, hwceil on PATH, and tests/lab/lab.sh.
#
#   bench_pairs OURS THEIRS        runs the two in turn $BENCH_PAIRS times (default 5). Each is a
#                                  command line that prints one number. Sets BENCH_OURS and
#                                  BENCH_THEIRS (medians), and BENCH_RATIO, BENCH_LOW and
#                                  BENCH_HIGH (the median, least and greatest of ours / theirs)
#   bench_pairs_row LABEL UNIT DIVISOR [min|max TARGET]
#                                  the last bench_pairs as a row under bench_pairs_header PEER
#   bench_measure CMD...           runs CMD; sets BENCH_WALL and BENCH_CPU, the seconds of its whole
#                                  process tree. $BENCH_ALSO names other processes to count
#   bench_peak_bytes CMD...        prints the largest resident size of any process in the tree
#   bench_marginal_cpu SHORT LONG  prints CPU seconds for each unit of work, less start-up. Both
#                                  are command lines that print how much work they did
#   bench_header CELL..., bench_row CELL...      a Markdown table
#   bench_check WHAT CONDITION     a jq condition; bench_finish exits 1 if any was false
#   bench_findings_allowed CMD...  runs hwceil quietly, and takes status 1, a finding, for success
#   bench_median NUMBER..., bench_calc EXPR [DECIMALS], bench_machine
#
# Tables go to standard output and progress to standard error. BENCH_QUICK=1 asks a script for a
# short trial of itself, whose figures mean nothing, and makes one pair the default.

HWROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
HWBUILD=${HWBUILD:-$HWROOT/build}
HW=$HWBUILD/hwceil
PATH=$HWBUILD:$HWBUILD/tools:$PATH
export HWROOT HWBUILD HW PATH LC_NUMERIC=C
BENCH_QUICK=${BENCH_QUICK:-}
BENCH_PAIRS=${BENCH_PAIRS:-$((BENCH_QUICK ? 1 : 5))}
BENCH_MISSED=()

# shellcheck source=tests/lab/lab.sh
source "$HWROOT/tests/lab/lab.sh"

(
    # shellcheck source=scripts/lib.sh
    source "$HWROOT/scripts/lib.sh"
    install_packages test bench
)

bench_fail() {
    echo "bench: $*" >&2
    return 1
}

bench_findings_allowed() {
    "$@" --quiet >/dev/null || (($? == 1))
}

bench_calc() {
    local value
    value=$(jq -n "$1") || return
    if (($# > 1)); then printf '%.*f\n' "$2" "$value"; else echo "$value"; fi
}

bench_median() {
    printf '%s\n' "$@" | jq -s 'sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2'
}

# A run that failed, or printed nothing, must not pass for a slow one.
_bench_number() {
    local value
    value=$(eval "$1") || bench_fail "failed: $1" || return
    jq -se 'select(length == 1)[0] | numbers | select(. > 0)' <<<"$value" 2>/dev/null ||
        bench_fail "'$value' is not a positive number, from: $1"
}

bench_pairs() {
    local _pair _ours _theirs _all_ours=() _all_theirs=() _ratios=()
    for ((_pair = 1; _pair <= BENCH_PAIRS; _pair++)); do
        # Each goes first in turn, so neither always inherits what the other left in the caches.
        if ((_pair % 2)); then
            _ours=$(_bench_number "$1") && _theirs=$(_bench_number "$2") || return
        else
            _theirs=$(_bench_number "$2") && _ours=$(_bench_number "$1") || return
        fi
        echo "pair $_pair of $BENCH_PAIRS: $_ours and $_theirs" >&2
        _all_ours+=("$_ours") _all_theirs+=("$_theirs") _ratios+=("$(bench_calc "$_ours / $_theirs")")
    done
    BENCH_OURS=$(bench_median "${_all_ours[@]}")
    BENCH_THEIRS=$(bench_median "${_all_theirs[@]}")
    BENCH_RATIO=$(bench_median "${_ratios[@]}")
    BENCH_LOW=$(printf '%s\n' "${_ratios[@]}" | jq -s min)
    BENCH_HIGH=$(printf '%s\n' "${_ratios[@]}" | jq -s max)
}

bench_row() {
    printf '| %s ' "${@//|/\\|}"
    printf '|\n'
}

bench_header() {
    echo
    bench_row "$@"
    bench_row "${@/*/---}"
}

bench_pairs_header() {
    bench_header case hwceil "$1" ratio "range of $BENCH_PAIRS" target
}

bench_pairs_row() {
    local target=''
    case ${4:-} in
    min) target="at least $5" && bench_check "$1" "$BENCH_RATIO >= $5" ;;
    max) target="at most $5" && bench_check "$1" "$BENCH_RATIO <= $5" ;;
    esac
    bench_row "$1" "$(printf '%.4g' "$(bench_calc "$BENCH_OURS / $3")") $2" \
        "$(printf '%.4g' "$(bench_calc "$BENCH_THEIRS / $3")") $2" "$(printf %.2f "$BENCH_RATIO")" \
        "$(printf '%.2f to %.2f' "$BENCH_LOW" "$BENCH_HIGH")" "$target"
}

bench_check() {
    jq -ne "$2" >/dev/null || BENCH_MISSED+=("$1: $2")
}

bench_finish() {
    ((${#BENCH_MISSED[@]})) || exit 0
    printf 'bench: missed %s\n' "${BENCH_MISSED[@]}" >&2
    exit 1
}

_bench_other_ticks() {
    local pid stat fields total=0
    for pid in ${BENCH_ALSO:-}; do
        read -r stat <"/proc/$pid/stat" || return
        read -ra fields <<<"${stat##*) }"
        total=$((total + fields[11] + fields[12] + fields[13] + fields[14]))
    done
    echo "$total"
}

# The shell's clock misses a process that nobody waited for, and a cgroup misses one that moved to
# another. Neither counts too much, so the greater of the two is taken.
bench_measure() {
    local _group _times _before _after _result=0 _group_us=0 _user _system
    _group=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) || true
    if [[ -w $_group ]]; then _group=$(mktemp -d "$_group/hwceil-bench.XXXXXX"); else _group=''; fi
    _times=$(mktemp) && _before=$(_bench_other_ticks) || return
    (
        if [[ $_group ]]; then echo "$BASHPID" >"$_group/cgroup.procs"; fi
        TIMEFORMAT='%3R %3U %3S'
        { time "$@" 2>&"$_stderr"; } {_stderr}>&2 2>"$_times"
    ) || _result=$?
    _after=$(_bench_other_ticks) || _result=1
    if [[ $_group ]]; then
        _group_us=$(awk '$1 == "usage_usec" { print $2 }' "$_group/cpu.stat")
        rmdir "$_group" || bench_fail "left a process running: $*" || _result=1
    fi
    read -r BENCH_WALL _user _system < <(tail -n 1 "$_times")
    rm -f "$_times"
    BENCH_CPU=$(bench_calc "([$_user + $_system, $_group_us / 1e6] | max) +
        ($_after - $_before) / $(getconf CLK_TCK)")
    return "$_result"
}

bench_peak_bytes() {
    local report result=0
    report=$(mktemp) || return
    "$(type -P time)" --format %M --output "$report" "$@" >/dev/null || result=$?
    echo $(($(tail -n 1 "$report") * 1024))
    rm -f "$report"
    return "$result"
}

bench_marginal_cpu() {
    local _line _out _cpu=() _work=()
    _out=$(mktemp) || return
    for _line in "$1" "$2"; do
        bench_measure eval "$_line" >"$_out" || break
        _work+=("$(_bench_number "cat $_out")") || break
        _cpu+=("$BENCH_CPU")
    done
    rm -f "$_out"
    ((${#_cpu[@]} == 2)) || bench_fail "failed: $_line" || return
    bench_calc "(${_cpu[1]} - ${_cpu[0]}) / (${_work[1]} - ${_work[0]})"
}

bench_machine() {
    local model
    model=$(awk -F': ' '/^model name/ { print $2; exit }' /proc/cpuinfo)
    echo "${model:-$(uname -m)}, $(nproc) cores, Linux $(uname -r), $("$HW" --version)"
}
