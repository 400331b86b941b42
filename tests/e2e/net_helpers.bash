# shellcheck shell=bash
# What the tests of the network probe share.

# payload MBIT: the bytes a second that TCP carries over a link shaped to that.
payload() {
    echo "($1 * 1e6 / 8 * $LAB_TCP_SHARE)"
}

received_bytes() {
    lab_on "$1" ip -json -stats link show "${2:-eth0}" | jq '.[0].stats64.rx.bytes'
}

has_received() {
    (($(received_bytes "$1") >= $2))
}

port_is_open() {
    [[ $(lab_on "$1" ss -Hltn) ]]
}

# mesh COUNT ARG...: tests node1 to nodeCOUNT, with short windows.
mesh() {
    hw net --json --rsh "$LAB_RSH" --hosts "node{1...$1}" --duration 0.3 "${@:2}"
}

# assert_blames JSON [FILE]: the warnings and failures are these, as "code host peer direction".
assert_blames() {
    assert_jq "[.findings[]? | select(.severity != \"info\")
        | [.code, .host, .peer, .direction] | map(values) | join(\" \")] | sort == ($1 | sort)" "${@:2}" ||
        fail "$(jq -c '.findings[]? | [.code, .host, .peer, .message]' "${@:2}" <<<"${output:-}")"
}

# Quick, for tests that are about something other than rates.
gentle_mesh() {
    mesh "$@" --net-budget 1MiB --tolerance 99
}

# side_by_side CASE...: runs those functions at once, each in a lab of its own. They spend their
# time waiting for windows and timeouts, so together they take little longer than the longest.
side_by_side() {
    local name failed=()
    local -A case_pids
    for name; do
        (
            trap - DEBUG
            trap 'echo "failed at line $LINENO: $BASH_COMMAND"' ERR
            trap lab_down EXIT
            unset LAB
            lab_up
            "$name"
        ) >"$BATS_TEST_TMPDIR/$name.log" 2>&1 3>&- &
        case_pids[$name]=$!
    done
    for name; do
        wait "${case_pids[$name]}" || failed+=("$name: $(<"$BATS_TEST_TMPDIR/$name.log")")
    done
    ((${#failed[@]} == 0)) || fail "${failed[@]}"
}
