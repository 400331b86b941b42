#!/usr/bin/env bats
# The .deb and its units, in a booted minimal Debian. The tests are steps of one story.

load helpers

SERVICE=hwceil-baseline.service
TIMER=hwceil-baseline.timer

setup_file() {
    require_lab
    command -v mmdebstrap >/dev/null || unavailable "this needs a Debian system, and mmdebstrap"
    export BATS_NO_PARALLELIZE_WITHIN_FILE=true
    lab_up
    lab_root
    lab_drive drive1 rate=40M
    lab_drive drive2 rate=40M
    cpack --config "$HWBUILD/CPackConfig.cmake" -G DEB -B "$LAB/packages" >/dev/null
    cp "$LAB"/packages/hwceil_*.deb "$LAB/root/root/hwceil.deb"
    # The container has no network, so the declared dependencies are fetched before it boots.
    local fetch=(lab_chroot apt-get -qq install --download-only --no-install-recommends /root/hwceil.deb)
    "${fetch[@]}" || { lab_chroot apt-get -qq update && "${fetch[@]}"; }
    lab_container --bind "$LAB/mnt/drive1:/mnt/drive1" --bind "$LAB/mnt/drive2:/mnt/drive2"
}

teardown_file() {
    lab_down
}

inside() {
    lab_in_container "$@"
}

journal() {
    inside journalctl --sync
    inside journalctl --unit "$SERVICE" --output cat
}

has_run() {
    [[ $(inside systemctl show --value --property ExecMainExitTimestamp "$SERVICE") == *:* ]]
}

stored_runs() {
    find "$LAB/root/var/lib/hwceil" -name '*.json' -exec grep -l '"bytes_per_second"' {} + | sort
}

@test "the package installs with its declared dependencies, and enables nothing" {
    inside apt-get -qq install --no-install-recommends /root/hwceil.deb >/dev/null
    assert_equal "$(inside hwceil --version)" "$(hwceil --version)"
    assert_equal "$(inside systemctl is-enabled "$TIMER")" disabled
    assert_equal "$(inside systemctl is-active "$TIMER")" inactive
    run inside systemd-analyze verify --man=no "$SERVICE" "$TIMER"
    assert_status 0
    assert_equal "$output" ""
    inside systemd-analyze security --threshold=35 "$SERVICE" >/dev/null
}

@test "the sandbox does not change how a drive is measured" {
    local probe='drive --duration 1s --block-size 1MiB --quiet --json /mnt/drive1' free sandboxed
    local method='.drive[0] | with_entries(select(.value | type == "string" or type == "boolean"))'
    # shellcheck disable=SC2086  # One word for each argument.
    free=$(inside hwceil $probe)
    sed "s|baseline run|$probe\nStandardOutput=file:/var/lib/sandboxed.json|" \
        "$LAB/root/usr/lib/systemd/system/$SERVICE" >"$LAB/root/etc/systemd/system/sandboxed.service"
    inside systemctl start sandboxed.service || fail "$(inside journalctl --unit sandboxed.service)"
    sandboxed=$(<"$LAB/root/var/lib/sandboxed.json")
    assert_equal "$(jq "$method" <<<"$sandboxed")" "$(jq "$method" <<<"$free")"
    assert_equal "$(jq '[.findings[]?.code]' <<<"$sandboxed")" "$(jq '[.findings[]?.code]' <<<"$free")"
    output=$sandboxed assert_jq '.drive[0].read.bytes_per_second | near(40e6; 25)'
}

@test "the timer fires, and a result and metrics appear" {
    printf '%s\n' 'HWCEIL_PATHS="/mnt/drive{1...2}"' HWCEIL_DURATION=1s >>"$LAB/root/etc/default/hwceil"
    mkdir "$LAB/root/etc/systemd/system/$TIMER.d"
    printf '%s\n' '[Timer]' OnCalendar= OnActiveSec=1 RandomizedDelaySec=0 AccuracySec=1ms \
        >"$LAB/root/etc/systemd/system/$TIMER.d/soon.conf"
    inside systemctl daemon-reload
    inside systemctl enable --quiet --now "$TIMER"
    lab_wait 90 has_run
    [[ $(inside systemctl show --value --property Result "$SERVICE") == success ]] || fail "$(journal)"
    assert_matches "$(stored_runs)" '\.json'
    # node_exporter runs under an account of its own.
    assert_contains "$(inside runuser -u nobody cat /var/lib/hwceil/hwceil.prom)" /mnt/drive1 /mnt/drive2
}

@test "a drive that slows down fails the unit, and the journal names it" {
    lab_drive_rate drive2 12M
    refute inside systemctl start "$SERVICE"
    inside systemctl is-failed --quiet "$SERVICE"
    assert_equal "$(inside systemctl show --value --property ExecMainStatus "$SERVICE")" 1
    local blame
    blame=$(journal | grep -i regression)
    assert_contains "$blame" /mnt/drive2
    refute_contains "$blame" /mnt/drive1
}

@test "purging the package turns the timer off and keeps the results" {
    inside systemctl enable --quiet --now "$TIMER"
    echo kept >"$LAB/root/var/lib/hwceil/note"
    local before
    before=$(find "$LAB/root/var/lib/hwceil" -type f -exec cksum {} +)
    inside dpkg --purge hwceil >/dev/null
    assert_equal "$(find "$LAB/root/var/lib/hwceil" -type f -exec cksum {} +)" "$before"
    assert_equal "$(inside systemctl is-active "$TIMER")" inactive
    assert_equal "$(find "$LAB/root"/{etc/default,usr/bin,etc/systemd/system/*.wants} -name 'hwceil*')" ""
}
