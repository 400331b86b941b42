#!/usr/bin/env bats
# A few signals to each command; bench/signals.sh sends 200.

load helpers

# shellcheck source=tests/lab/signals.sh
source "$HWROOT/tests/lab/signals.sh"

teardown() {
    lab_down
}

@test "a signal at any moment leaves one document and nothing else" {
    require_lab
    lab_up
    signals_setup
    for command in $SIGNALS_COMMANDS; do
        assert_equal "$(RANDOM=1 signals_try "$command" 2)" ''
    done
}
