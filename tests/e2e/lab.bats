#!/usr/bin/env bats
# The rig itself, measured with other tools: the remaining tests are only as true as it is.

load helpers

teardown() {
    lab_down
}

@test "assertions fail when they should" {
    output='{"rate": 104, "findings": [{"code": "mtu", "severity": "fail"}]}' status=2 stderr=$'a\nb'
    assert_jq '.rate | near(100; 5)'
    assert_jq 'codes("fail") == ["mtu"]'
    refute assert_jq '.rate | near(100; 3)'
    refute assert_jq '.missing | near(0; 3)'
    refute assert_jq '.missing[]? | true'
    refute assert_jq 'false, true'
    output='' refute assert_jq true
    output='{} {}' refute assert_jq true
    assert_near 104 '50 * 2' 5
    refute assert_near 106 100 5
    refute assert_near '' 100 5
    refute assert_near null 0 5
    refute assert_contains abc a d
    refute refute_contains abc d a
    refute assert_status 0
    refute assert_refused
}
