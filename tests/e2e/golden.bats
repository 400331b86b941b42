#!/usr/bin/env bats
# Every output format, byte for byte, for the documents of tests/golden.

load helpers

@test "every output is the recorded one" {
    "$HWROOT/tests/golden/run"
}

@test "a changed output is a failure, with a diff" {
    printf '#!/bin/bash\n"%s" "$@" | sed s/PASS/FINE/\n' "$HW" >"$BATS_TEST_TMPDIR/changed"
    chmod +x "$BATS_TEST_TMPDIR/changed"
    capture env TMPDIR="$BATS_TEST_TMPDIR" HW="$BATS_TEST_TMPDIR/changed" "$HWROOT/tests/golden/run" healthy
    assert_status 1
    assert_matches "$output" $'\n-[^\n]*PASS[^\n]*\n\\+[^\n]*FINE'
}

@test "the cases show every finding that the manual lists" {
    local listed shown
    # shellcheck disable=SC2016  # The backticks are Markdown's.
    listed=$(awk -F'|' '$3 ~ /^ (fail|warn|info)/ { print $2 }' "$HWROOT"/docs/*.md |
        grep -o '`[a-z0-9-]*`' | tr -d '`' | sort -u)
    assert_contains "$listed" slow-drive no-valid-run
    shown=$(jq -r '.[".findings[]"].code // empty' "$HWROOT"/tests/golden/expected/*.jsonl | sort -u)
    assert_equal "$(comm -23 <(echo "$listed") <(echo "$shown"))" ''
}
