# shellcheck shell=bash
# What every end-to-end test gets from `load helpers`, together with tests/lab/lab.sh.
#
#   $HW, $HWBUILD, $HWROOT         the binary, the build folder, the source tree. `hwceil` and the
#                                  programs of tests/tools are on PATH
#   hw ARG...                      runs hwceil and sets $status, $output and $stderr
#   capture CMD...                 the same for any command: capture lab_run hwceil drive ...
#   assert_status N
#   assert_jq EXPR [FILE]          EXPR is true of $output, or FILE, which is one JSON document;
#                                  it may use near(EXPECTED; PERCENT) and codes(SEVERITY)
#   assert_near ACTUAL EXPECTED PERCENT
#   assert_between ACTUAL LOW HIGH
#   assert_equal ACTUAL EXPECTED
#   assert_contains TEXT PART..., refute_contains TEXT PART..., assert_matches TEXT REGEX
#   assert_refused [PART...]       status 2 and one line on standard error, holding each PART
#   refute CMD...                  CMD fails (`! CMD` cannot fail a bats test)
#   require_lab                    skips where no lab can be built, but fails if CI=true
#   unavailable REASON             the same for anything else that a test needs
#   public_hw                      prints the path of a copy of hwceil that any user can run
#   as_nobody CMD...

bats_require_minimum_version 1.5.0

HWROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
HWBUILD=${HWBUILD:-$HWROOT/build}
HW=$HWBUILD/hwceil
PATH=$HWBUILD:$HWBUILD/tools:$PATH
export HWROOT HWBUILD HW PATH

# hwceil reads these as options, so the caller's must not reach it.
if [[ -z ${HWTEST_CLEAN:-} ]]; then unset "${!HWCEIL_@}" "${!WARP_@}"; fi
export HWTEST_CLEAN=1

# shellcheck source=tests/lab/lab.sh
source "$HWROOT/tests/lab/lab.sh"

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

capture() {
    run --separate-stderr "$@"
}

hw() {
    capture "$HW" "$@"
}

assert_status() {
    [[ $status == "$1" ]] || fail "exit status $status, expected $1" \
        "$(jq -c '.findings[] | select(.severity == "fail")' <<<"${output:-}" 2>/dev/null)" \
        "stderr: ${stderr:-}"
}

assert_jq() {
    # shellcheck disable=SC2016  # These are jq's variables.
    local program='
        def near($expected; $percent):
            type == "number" and ((. - $expected) | fabs) <= ($expected | fabs) * $percent / 100;
        def codes($severity): [.findings[]? | select(.severity == $severity).code] | unique;
        length == 1 and ([.[0] | ('"$1"')] | length > 0 and all)'
    if (($# > 1)); then
        jq --slurp --exit-status "$program" "$2" >/dev/null || fail "not true of $2: $1"
    else
        jq --slurp --exit-status "$program" <<<"$output" >/dev/null || fail "not true: $1"
    fi
}

# The arguments are jq expressions, so EXPECTED may be "200e6 / 8 * $LAB_TCP_SHARE".
assert_between() {
    jq -ne "($1) | type == \"number\" and . >= ($2) and . <= ($3)" >/dev/null ||
        fail "'$1' is not between $2 and $3"
}

assert_near() {
    assert_between "$1" "($2) * (1 - $3 / 100)" "($2) * (1 + $3 / 100)" 2>/dev/null ||
        fail "'$1' is not within $3% of $2"
}

assert_equal() {
    [[ $1 == "$2" ]] || fail "got:      $1" "expected: $2"
}

assert_contains() {
    local part
    for part in "${2?}" "${@:3}"; do
        [[ $1 == *"$part"* ]] || fail "'$part' is missing from:" "$1" || return
    done
}

refute_contains() {
    local part
    for part in "${2?}" "${@:3}"; do
        [[ $1 != *"$part"* ]] || fail "'$part' should not be in:" "$1" || return
    done
}

assert_matches() {
    [[ $1 =~ $2 ]] || fail "/$2/ does not match:" "$1"
}

assert_refused() {
    assert_status 2 || return
    [[ ${stderr:-} && $stderr != *$'\n'* ]] ||
        fail "expected one line on standard error (use hw or capture), got:" "${stderr:-}" || return
    if (($#)); then assert_contains "$stderr" "$@"; fi
}

refute() {
    if "$@"; then fail "should have failed: $*"; fi
}

unavailable() {
    [[ ${CI:-} != true ]] || fail "$1, and CI may not skip tests" || return
    # Bats 1.8 cannot skip from setup_file, so there ctest is told instead.
    [[ " ${FUNCNAME[*]} " != *" setup_file "* ]] || fail "whole file skipped: $1" || return
    skip "$1"
}

require_lab() {
    local reason
    reason=$(lab_missing)
    [[ -z $reason ]] || unavailable "$reason"
}

# The build folder may be under a home that other users cannot enter.
public_hw() {
    chmod a+x "$BATS_RUN_TMPDIR" "${BATS_FILE_TMPDIR%/*}" "$BATS_FILE_TMPDIR" &&
        install -m 755 "$HW" "$BATS_FILE_TMPDIR/hwceil" && echo "$BATS_FILE_TMPDIR/hwceil"
}

as_nobody() {
    setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}
