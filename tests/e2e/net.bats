#!/usr/bin/env bats
# The network probe on loopback, and between a listener and a client.

load helpers
load net_helpers

setup() {
    require_lab
    lab_up
    export HWCEIL_TOKEN=secret
}

teardown() {
    lab_down
}

two_nodes() {
    lab_node a rate=80mbit "$@"
    lab_node b rate=80mbit "$@"
}

# listen ARG...: starts a listener on b. Its document and its messages go to files in $LAB.
listen() {
    lab_spawn_on b "$HW" net --json --listen "$@" >"$LAB/b.json" 2>"$LAB/b.log"
    listener=$!
    lab_wait 20 grep -q listening "$LAB/b.log"
}

connect() {
    capture lab_on a "$HW" net --json --duration 0.6 --connect "$@"
}

start_client() {
    lab_spawn_on a "$HW" net --json --duration 30 --connect b "$@" >"$LAB/a.json"
    client=$!
    lab_wait 20 has_received b 1000000
}

@test "loopback counts bytes at the receiver, and is no finding and no NIC" {
    lab_node a
    capture lab_on a "$HW" net --json --duration 0.3 --streams 1
    assert_status 0
    assert_jq '.net.links | length == 1'
    assert_jq '.net.links[0] | .loopback and .streams == 1 and .bytes > 1e6 and .rtt_ns > 0
        and .retransmits >= 0 and .cpu_seconds > 0 and .copy == null
        and (.bytes_per_second * .seconds / .bytes | near(1; 0.01))'
    assert_jq '.net.nodes == null and .ceiling == null and codes("warn") == []'
}

@test "a shaped loopback reads true: copying, reversed, over IPv6 and as an ordinary user" {
    lab_node a
    lab_on a ip link set lo mtu 1500
    lab_on a tc qdisc add dev lo root tbf rate 80mbit burst 64kb limit 16mb
    capture lab_on a setpriv --reuid=65534 --regid=65534 --clear-groups "$(public_hw)" net --json \
        --duration 0.6 --copy --reverse --data-net ::1/128
    assert_status 0
    assert_jq '.net.links[0] | .copy and (.bytes_per_second | near(9.2e6; 15))'
    capture lab_on a "$HW" net --json --duration 0.3 --bidir
    assert_jq '.net.links | length == 2 and all(.duplex and .bytes > 0)'
}

@test "bad options are refused in one line" {
    lab_node a
    while IFS='|' read -r options words; do
        # shellcheck disable=SC2086  # Several options.
        capture lab_on a "$HW" net $options </dev/null
        assert_refused "$words"
    done <<END
--streams 0|too small
--streams 129|the limit is 128
--port 70000|65535
--listen 0|not a port
--connect 7771|names no host
--connect [::1|[ADDRESS]:PORT
--connect nowhere:7771|cannot resolve 'nowhere'
--connect 127.0.0.1:7771|refused
--listen 7771 --connect a:7771|does not go with
--listen 198.18.0.99:7771|no such address
--once|need --listen
--data-net 10.0.0.0/33|neither a subnet
--data-net 10.9.0.0/16|matches none of its addresses; it has 198.18.0.1 on eth0
--congestion nonesuch|no congestion control 'nonesuch'
--connect a --token-file /nonesuch|/nonesuch
--connect a --token-file /dev/null|must hold a token
/mnt/drive|takes no paths
END
    capture lab_on a env -u HWCEIL_TOKEN "$HW" net --connect a:7771
    assert_refused HWCEIL_TOKEN
}

@test "a pair measures each direction by itself, over IPv4 and IPv6" {
    lab_node a tx=80mbit rx=40mbit
    lab_node b
    listen 7771
    connect b:7771
    assert_status 0
    assert_jq ".net.links[0] | .from == \"a\" and .to == \"b\" and .loopback == null
        and (.bytes_per_second | near($(payload 80); 10))"
    assert_jq '[.net.nodes[].interface] == ["eth0", "eth0"] and .net.paths[0].path_mtu == 1500'
    refute_contains "$output" secret
    connect "[$(lab_address6 b)]:7771" --reverse --congestion cubic
    assert_jq ".net.links[0] | .to == \"a\" and (.bytes_per_second | near($(payload 40); 10))"
    connect b --bidir
    assert_jq '[.net.links[] | select(.duplex and .bytes > 0) | .to] == ["b", "a"]'
    kill -INT "$listener"
    wait "$listener" || assert_equal $? 130
    assert_jq '.net.links | length == 4' "$LAB/b.json"
    refute port_is_open b
}

# A listener prints a fresh token, takes no other, and ends after one test with --once.
fresh_token() {
    two_nodes
    unset HWCEIL_TOKEN
    listen 7771 --once
    token=$(grep -oP 'HWCEIL_TOKEN=\K[0-9a-f]{32}' "$LAB/b.log")
    HWCEIL_TOKEN=wrong connect b
    assert_status 2
    assert_contains "$stderr" "refused the token"
    printf '\xef\xbb\xbf%s\r\n' "$token" >"$LAB/token"
    connect b --token-file "$LAB/token"
    assert_status 0
    wait "$listener"
    assert_jq '.net.links[0].from == "a"' "$LAB/b.json"
    refute grep -q "$token" "$LAB/b.json"
}

@test "a listener that nobody calls ends by itself" {
    lab_node b
    capture lab_on b "$HW" net --json --listen 7771 --idle-timeout 0.3
    assert_status 3
    assert_jq 'codes("fail") == ["unreachable"]'
}

# Junk and silence on the data port delay nobody.
junk_and_silence() {
    two_nodes
    listen 7771
    # More silent callers than the listener has room for, and some that talk nonsense.
    # shellcheck disable=SC2016  # The inner shell expands these.
    lab_spawn_on a bash -c 'trap "" PIPE
        for ((i = 0; i < 300; i++)); do exec {fd}<>/dev/tcp/b/7771; done
        printf "hwceil " >&"$fd"
        head -c 9000 /dev/urandom >/dev/tcp/b/7771
        printf "GET / HTTP/1.0\r\n\r\n" >/dev/tcp/b/7771
        touch "$LAB/called"; exec sleep 60'
    lab_wait 20 test -e "$LAB/called"
    connect b
    assert_status 0
    assert_jq ".seconds < 4.5 and (.net.links[0].bytes_per_second | near($(payload 80); 10))"
}

# Streams use odd and even ports, a second client is told to wait, and a killed one blocks nobody.
second_client() {
    two_nodes
    listen 7771
    start_client --streams 4
    ports=$(lab_on a ss -Htn state established '( dport = 7771 )' | awk '{ sub(/.*:/, "", $3); print $3 % 2 }')
    (($(grep -c 0 <<<"$ports") >= 2 && $(grep -c 1 <<<"$ports") >= 2))
    connect b
    assert_status 3
    assert_jq '.findings[0].message | contains("busy")'
    kill -KILL "$client"
    lab_wait 20 grep -q "broke off" "$LAB/b.log"
    connect b
    assert_status 0
}

@test "a listener serves its client, whoever else calls" {
    side_by_side fresh_token junk_and_silence second_client
}

# One percent of loss shows as retransmits, and is no stall.
loss() {
    two_nodes
    lab_on a ethtool -K eth0 tso off gso off
    lab_loss a b 1
    listen 7771
    connect b --duration 1
    assert_status 0
    assert_jq '.net.links[0] | .retransmits > 5 and .bytes_per_second > 1e6'
}

# A partition in mid-run ends both sides, each naming the other.
partition() {
    two_nodes
    listen 7771 --once
    start_client
    lab_block a b
    lab_block b a
    wait "$client" || assert_equal $? 3
    wait "$listener" || assert_equal $? 3
    assert_jq 'codes("fail") == ["stalled"]' "$LAB/b.json"
    assert_jq '.exit_status == 3 and [.findings[] | [.code, .peer]] == [["stalled", "b"]]
        and .net.links[0].error != null and .net.nodes == null' "$LAB/a.json"
}

# A path that drops large packets gives mtu, with both sizes.
black_hole() {
    two_nodes mtu=9000
    lab_mtu a 9000 1500
    listen 7771
    connect b
    assert_status 3
    assert_jq '.findings | length == 1 and (.[0] | .code == "mtu" and .host == "a" and .peer == "b"
        and (.message | contains("9000") and contains("1500")))'
}

@test "loss, a partition and a black hole between a pair" {
    side_by_side loss partition black_hole
}

@test "a link that outruns the CPU gives cpu-bound, and a host that calls itself is noticed" {
    lab_node a cpu=20
    lab_node b
    listen 7771
    capture lab_on a "$HW" net --json --connect b --duration 1 --streams 8 --copy
    assert_jq 'codes("warn") == ["cpu-bound"]'
    capture lab_on b "$HW" net --json --duration 0.1 --net-budget 8MiB --connect "$(lab_address b)"
    assert_status 0
    assert_jq '.net.links[0].loopback and .net.nodes == null'
}

@test "a low soft limit on descriptors is raised, and a low hard limit is named" {
    lab_node a
    capture lab_on a prlimit --nofile=40:1024 "$HW" net --json --streams 32 --net-budget 8MiB
    assert_status 0
    assert_jq '.net.links[0] | .streams == 32 and .bytes > 0 and .bytes <= 8388608'
    capture lab_on a prlimit --nofile=40:40 "$HW" net --streams 32
    assert_refused RLIMIT_NOFILE "is 40"
}

# call_in_vain COUNT: so many clients each ask the listener for 20 kB of nonsense.
call_in_vain() {
    # shellcheck disable=SC2016  # The inner shell expands these.
    lab_on b bash -c 'printf -v greeting "hwceil %s control 0 0 0 secret" "$2"
        for ((i = 0; i < $1; i++)); do
            exec 5<>/dev/tcp/127.0.0.1/7771
            printf "%-256s" "${greeting// /_}" | tr " _" "\0 " >&5
            printf "{\"congestion\": \"%020000d\"}\n" 0 >&5
            cat <&5 >/dev/null
        done' - "$1" "$("$HW" --version | awk '{ print $2; exit }')"
}

@test "a listener does not grow with the clients that it has had" {
    [[ $(ldd "$HW") != *asan* ]] || skip "the sanitizer holds on to freed memory"
    lab_node b
    listen 7771
    resident_kib() { ps -o rss= -p "$listener" --ppid "$listener" | awk '{ sum += $1 } END { print sum }'; }
    call_in_vain 20
    before=$(resident_kib)
    call_in_vain 200
    (($(grep -c "asked for no test" "$LAB/b.log") >= 219))
    echo "from $before to $(resident_kib) KiB"
    (($(resident_kib) - before < 1000))
}
