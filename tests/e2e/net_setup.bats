#!/usr/bin/env bats
# The network test over a cluster that is set up in a way that could mislead it.

load helpers
load net_helpers

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

# A host whose firewall refuses the port is named once, and another port gets through.
refusing_firewall() {
    lab_nodes 4 rate=48mbit
    lab_block any node2 reject 7771
    gentle_mesh 4
    assert_status 3
    assert_blames '["unreachable node2"]'
    assert_jq '.findings[0].message | contains("refused")'
    gentle_mesh 4 --port 7900
    assert_status 0
}

# A switch port that drops jumbo frames is put down to its host, with both sizes.
jumbo_frames_dropped() {
    lab_nodes 3 rate=48mbit mtu=9000
    lab_mtu node3 9000 1500
    gentle_mesh 3
    assert_status 3
    assert_blames '["mtu node3"]'
    assert_jq '.findings[0].message | contains("9000") and contains("1500")'
}

# A host with another MTU than its peers is named, and still measured.
odd_mtu() {
    lab_nodes 3 rate=48mbit
    lab_mtu node2 9000
    gentle_mesh 3
    assert_status 1
    assert_blames '["mtu node2"]'
    assert_jq '(.findings[0].message | contains("9000") and contains("1500")) and (.net.nodes | length == 3)'
}

@test "a firewall or an MTU that is wrong on one host is put down to it" {
    side_by_side refusing_firewall jumbo_frames_dropped odd_mtu
}

# The network is the one that the names lead to, or --data-net, and never docker0's.
choice_of_network() {
    lab_nodes 2 rate=48mbit
    lab_management node1 node2
    for node in node1 node2; do
        lab_on "$node" ip link add docker0 up type bridge
        lab_on "$node" ip address add 198.18.128.1/24 dev docker0
    done
    gentle_mesh 2 --data-net 198.19.0.0/16
    assert_jq '[.net.nodes[].interface] == ["eth1", "eth1"]'
    gentle_mesh 2 --data-net fd18::/64
    assert_jq '[.net.nodes[].address] == ["fd18::1", "fd18::2"]'
    gentle_mesh 2
    assert_jq '[.net.nodes[].address] == ["198.18.0.1", "198.18.0.2"]'
    mesh 2 --data-net docker0
    assert_status 2
    assert_contains "$stderr" node1 "its own alone"
    mesh 2 --data-net eth7
    assert_status 2
    assert_contains "$stderr" "eth7 matches none"
}

@test "aliases that resolve nowhere work over ssh, and one host under two names is refused" {
    lab_nodes 2 rate=48mbit
    lab_management node1 node2
    lab_sshd node1 node2
    capture lab_on node1 "$HW" net --json --rsh "$LAB_SSH" --hosts alias-node1,alias-node2 \
        --net-budget 1MiB --tolerance 99
    assert_status 0
    assert_jq '[.net.nodes[] | .host + " " + .interface] == ["alias-node1 eth0", "alias-node2 eth0"]'
    capture lab_on node1 "$HW" net --rsh "$LAB_SSH" --hosts node1,node2,alias-node1
    assert_refused "node1 and alias-node1 are the same host"
}

@test "the network that ssh came in on is chosen with --sudo too" {
    lab_nodes 2 rate=48mbit
    lab_management node1 node2
    lab_sshd node1 node2
    printf 'Host mgmt%s\n HostName 198.19.0.%s\n' 1 1 2 2 >>"$LAB/ssh/config"
    for options in '' --sudo "--sudo --remote-path $HW"; do
        # shellcheck disable=SC2086  # Several words.
        capture lab_on node1 "$HW" net --json --dry-run --rsh "$LAB_SSH -l tester" --hosts mgmt1,mgmt2 $options
        assert_status 0
        assert_jq '[.plan.items[].action | contains("eth1")] == [true, true]'
    done
}

@test "an agent that is confined to a few of its host's CPUs says so before the load" {
    (($(nproc) > 1)) || skip "it needs two CPUs"
    lab_nodes 2
    hw net --dry-run --hosts node1,node2 --rsh "taskset -c 0 $LAB_RSH"
    assert_status 0
    assert_contains "$stderr" node2 "may use only 1 of the host's" --cpu-bind=none
}

# Bytes that leave by another interface than the address's are noticed.
other_interface() {
    lab_nodes 2 rate=48mbit
    lab_management node1 node2
    lab_on node1 ip route add 198.18.0.2 via 198.19.0.2
    lab_on node2 ip route add 198.18.0.1 via 198.19.0.1
    gentle_mesh 2 --data-net eth0
    assert_jq '[.net.nodes[].interface] == ["eth1", "eth1"]'
    assert_jq '[.findings[] | select(.code == "other-interface").host] == ["node1", "node2"]'
}

# A host's own name may lead to 127.0.1.1, as on Debian.
own_name_on_loopback() {
    lab_nodes 2 rate=48mbit
    lab_management node1 node2
    for node in node1 node2; do
        sed "s/.* $node-mgmt\$/127.0.1.1 $node-mgmt/" "$LAB/etc/hosts" >"$LAB/etc/hosts.$node"
        lab_on "$node" mount --bind "$LAB/etc/hosts.$node" /etc/hosts
        ln -s "$node" "$LAB/nodes/$node-mgmt"
    done
    hw net --json --rsh "$LAB_RSH" --hosts node1-mgmt,node2-mgmt --net-budget 1MiB --tolerance 99
    assert_jq '[.net.nodes[].interface] == ["eth1", "eth1"]'
}

# Hosts without IPv4 are measured, and a bond's bytes are given for each member.
ipv6_and_bond() {
    lab_nodes 2 rate=48mbit
    lab_on node1 ip -4 address flush dev eth0
    # Not every kernel has bonding, so a bridge stands in, with a bond's files laid over its own.
    lab_on node2 sh -e <<END
ip address flush dev eth0
ip link add bond0 up type bridge mcast_snooping 0
ip link add idle type veth peer name spare
ip link set eth0 master bond0
ip address add fd18::2/64 dev bond0 nodad
mkdir -p "$LAB/bond/bonding"
cat /sys/class/net/bond0/ifindex >"$LAB/bond/ifindex"
echo eth0 idle >"$LAB/bond/bonding/slaves"
mount --bind "$LAB/bond" /sys/class/net/bond0/
END
    gentle_mesh 2
    assert_status 0
    assert_jq '[.net.nodes[] | .address, .interface] == ["fd18::1", "eth0", "fd18::2", "bond0"]'
    assert_jq '.net.nodes[1].members | map(.interface) == ["eth0", "idle"]
        and (.[0] | .tx_bytes > 8e5 and .rx_bytes > 8e5) and .[1].tx_bytes == 0'
}

@test "the right network is chosen, and the interface that carried the bytes is named" {
    side_by_side choice_of_network other_interface own_name_on_loopback ipv6_and_bond
}

@test "a port in use is found before any load" {
    lab_nodes 2
    lab_spawn_on node2 "$HW" net --listen 7771 >/dev/null 2>&1
    lab_wait 20 port_is_open node2
    capture "$HW" net --rsh "$LAB_RSH" --hosts node1,node2
    assert_refused node2 "7771" "in use"
    refute has_received node1 20000
}
