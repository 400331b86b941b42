#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats' `run` sets status, output and stderr.
# The commands of docs/delivery.md, on two nodes. From the timer on, node1 is a booted minimal
# Debian with the .deb. The tests are steps of one story.

load helpers

SERVICE=hwceil-baseline.service
TIMER=hwceil-baseline.timer
METRICS=/var/lib/prometheus/node-exporter
SHORT=HWCEIL_DURATION=0.5s

setup_file() {
    require_lab
    command -v mmdebstrap >/dev/null || unavailable "this needs a Debian system, and mmdebstrap"
    export BATS_NO_PARALLELIZE_WITHIN_FILE=true
    lab_up
    lab_root
    lab_nodes 2 rate=200mbit
    for node in node1 node2; do
        lab_on "$node" mount -t tmpfs mnt /mnt
        for drive in drive1 drive2; do
            lab_drive "$node-$drive" rate=40M
            lab_on "$node" mount --mkdir --bind "$LAB/mnt/$node-$drive" "/mnt/$drive"
        done
    done
    cpack --config "$HWBUILD/CPackConfig.cmake" -G DEB -B "$LAB/packages" >/dev/null
    cp "$LAB"/packages/hwceil_*.deb "$LAB/root/root/hwceil.deb"
    # The container has no network, so the declared dependencies are fetched before it boots.
    local fetch=(lab_chroot apt-get -qq install --download-only --no-install-recommends /root/hwceil.deb)
    "${fetch[@]}" || { lab_chroot apt-get -qq update && "${fetch[@]}"; }
    echo node1 >"$LAB/root/etc/hostname"
    lab_container --bind "$LAB/mnt/node1-drive1:/mnt/drive1" --bind "$LAB/mnt/node1-drive2:/mnt/drive2" \
        --bind-ro "$(readlink -f "$(lab_tool promtool)"):/usr/bin/promtool"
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

# Prints the commands under the page's heading with that number, for the lab's sizes and rates.
commands() {
    awk -v step="$1." '/^## / { here = $2 == step } /^```/ { code = !code; next } here && code' \
        "$HWROOT/docs/delivery.md" |
        sed -E 's/\{1\.\.\.[0-9]+\}/{1...2}/g; s/drives 12/drives 2/; s|0GB/s|MB/s|g' | grep .
}

# Steps 1 to 4 share a shell, so each gets the first one's variable. Their folder is node1's /root.
on_controller() {
    local script
    script=$(commands 1 | grep '^VOLUMES=' && commands "$1")
    capture lab_on node2 env --chdir "$LAB/root/root" "$SHORT" HWCEIL_STEADY_LIMIT=1s \
        HWCEIL_BLOCK_SIZE=256KiB HWCEIL_THREADS=4 HWCEIL_COUNT=16 HWCEIL_RSH="$LAB_RSH" sh -ec "$script"
}

on_node() {
    local script
    script=$(commands "$1")
    capture inside env --chdir /root "$SHORT" sh -ec "$script"
}

# prometheus PATH [CURL-OPTION...]: it listens on node2's own loopback.
prometheus() {
    lab_on node2 curl --silent --fail --noproxy '*' "http://127.0.0.1:9090/api/v1/$1" "${@:2}"
}

alerts_are() {
    local firing
    firing=$(prometheus alerts | jq -r '.data.alerts[] | select(.state == "firing") |
        "\(.labels.alertname): \(.annotations.summary)"' | sort)
    echo "$firing" >"$LAB/firing"
    [[ $firing == "$1" ]]
}

@test "the page has no step that is left out here" {
    assert_equal "$(grep -o '^## [0-9]*' "$HWROOT/docs/delivery.md" | tr -d '#\n')" ' 1 2 3 4 5 6 7'
}

@test "steps 1 to 3: a slow drive fails, is named, and is cleared once it is mended" {
    lab_drive_rate node2-drive1 40M 10M
    on_controller 1
    assert_status 1
    on_controller 2
    assert_status 1
    assert_contains "$output" slow-drive 'node2 /mnt/drive1'
    lab_drive_rate node2-drive1 40M
    on_controller 3
    assert_status 0
    assert_jq 'any(.retest.cleared[]; .host == "node2" and .path == "/mnt/drive1")' "$LAB/root/root/after.json"
}

@test "step 4: the requirements are met" {
    on_controller 4
    assert_status 0
    assert_jq '[.sign_off.requirements[].verdict] == ["pass", "pass", "pass"]' "$LAB/root/root/signed.json"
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

@test "steps 5 and 6: the baseline starts from the sign-off, and the timer runs it" {
    on_node 5
    assert_status 0
    assert_contains "$output" '4 of 4 figures'
    echo "$SHORT" >>"$LAB/root/etc/default/hwceil"
    on_node 6
    assert_status 0
    assert_equal "$(inside systemctl is-active "$TIMER")" active
    # node_exporter runs under an account of its own.
    assert_contains "$(inside runuser -u nobody cat "$METRICS/hwceil.prom")" \
        'qualified_bytes_per_second{host="node1",path="/mnt/drive'{1,2} 'hwceil_baseline_regressions 0'
}

@test "the timer fires, a drive that has slowed fails the unit, and the journal names it" {
    lab_drive_rate node1-drive2 12M 40M
    mkdir "$LAB/root/etc/systemd/system/$TIMER.d"
    printf '%s\n' '[Timer]' OnCalendar= OnActiveSec=1 RandomizedDelaySec=0 AccuracySec=1ms \
        >"$LAB/root/etc/systemd/system/$TIMER.d/soon.conf"
    inside systemctl daemon-reload
    inside systemctl restart "$TIMER"
    lab_wait 90 inside systemctl is-failed --quiet "$SERVICE"
    assert_equal "$(inside systemctl show --value --property ExecMainStatus "$SERVICE")" 1
    local blame
    blame=$(journal | grep 'hwceil: regression')
    assert_contains "$blame" /mnt/drive2
    refute_contains "$blame" /mnt/drive1
}

@test "step 7: Prometheus names the drive and a node that is down, and every panel has data" {
    mkdir "$LAB/root/etc/prometheus" "$LAB/cluster"
    on_node 7
    assert_status 0
    # A second timer watches the cluster and its links, from a retest's result. It has lost a node.
    lab_drive_rate node1-drive2 40M
    capture lab_run env "$SHORT" "$HW" baseline run --state-dir "$LAB/cluster" --rsh "$LAB_RSH" \
        --reference "$LAB/root/root/after.json" --hosts 'node{1...3}' --net-budget 32MiB '/mnt/drive{1...2}'
    assert_status 1
    assert_contains "$(<"$LAB/cluster/hwceil.prom")" \
        'qualified_bytes_per_second{host="node'{1,2}'",'{path=\"/mnt/drive{1,2},peer=}

    local exporter=("$(lab_tool prometheus-node-exporter)" --collector.disable-defaults --collector.textfile)
    jq -n --arg rules "$LAB/root/etc/prometheus/hwceil-alerts.yml" '{rule_files: [$rules],
        global: {scrape_interval: "500ms", evaluation_interval: "500ms"}, scrape_configs: [{job_name: "node",
        static_configs: [{targets: ["127.0.0.1:9100", "127.0.0.1:9101"]}]}]}' >"$LAB/prometheus.yml"
    {
        lab_spawn_on node2 "${exporter[@]}" --web.listen-address 127.0.0.1:9100 \
            --collector.textfile.directory "$LAB/root$METRICS"
        lab_spawn_on node2 "${exporter[@]}" --web.listen-address 127.0.0.1:9101 \
            --collector.textfile.directory "$LAB/cluster"
        lab_spawn_on node2 "$(lab_tool prometheus)" --web.listen-address 127.0.0.1:9090 \
            --config.file "$LAB/prometheus.yml" --storage.tsdb.path "$LAB/tsdb"
    } >"$LAB/log/prometheus" 2>&1 3>&-
    lab_wait 60 alerts_are "HwceilHostUnreachable: node3 could not be reached, so it was not measured
HwceilRegression: $(grep -o 'node1 .* has vanished' "$HWROOT/docs/delivery.md")" ||
        fail "$(cat "$LAB/firing" "$LAB/log/prometheus")"
    output=$(prometheus rules) assert_jq '.data.groups[].rules[].health == "ok"'

    local dashboard=$LAB/root/usr/share/hwceil/hwceil-dashboard.json queries query
    mapfile -t queries < <(jq -r '(.panels[].targets[].expr, (.templating.list[].query |
        capture("^label_values\\((?<of>.*), (?<by>\\w+)\\)$") | "count(\(.of)) by (\(.by))")) |
        gsub("\\$(instance|host)"; ".*")' "$dashboard")
    assert_jq "(.panels + .templating.list | length) - 1 == ${#queries[@]}" "$dashboard"
    for query in "${queries[@]}"; do
        output=$(prometheus query --data-urlencode "query=$query") assert_jq '.data.result | length > 0' ||
            fail "no data: $query"
    done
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
