# shellcheck shell=bash
# Nodes: network, host-name and mount namespaces joined by a switch. The machine's own network
# gets no interface, address or route, so whatever talks to a node must run on a node.
#
#   lab_node NAME [rate=RATE] [tx=RATE] [rx=RATE] [mtu=1500] [rack=1] [cc=cubic|bbr] [cpu=PERCENT]
#                                  the Nth node has eth0 with 198.18.0.N and fd18::N
#   lab_nodes COUNT [SETTING...]   node1 ... nodeCOUNT
#   lab_node_drive NODE NAME [lab_drive's settings]
#                                  the drive NODE-NAME, which that node sees as $LAB/data/NAME
#   lab_on NODE CMD...             runs CMD there, in the current folder and environment
#   lab_spawn_on NODE CMD...       the same in the background; $! is CMD itself
#   --rsh "$LAB_RSH"               a quick launcher that needs no sshd and works from anywhere
#   lab_address NODE, lab_address6 NODE
#   lab_node_pids NODE             the processes on it, one a line; none when it is idle
#
#   lab_node_rate NODE TX [RX]     also in mid-run
#   lab_pair_rate FROM TO RATE     slows that one direction of one pair; after lab_node_rate
#   lab_uplink RATE                joins racks 1 and 2
#   lab_mtu NODE MTU [PORT_MTU]    with a smaller PORT_MTU the switch drops the large frames
#   lab_congestion NODE NAME       the default for its connections to other nodes
#   lab_management NODE...         adds an unshaped eth1 with 198.19.0.N, named NODE-mgmt
#   lab_management_rate NODE TX [RX]               shapes it, as for a network of clients
#   lab_block FROM TO [drop|reject] [TCP_PORT]     what FROM sends to TO; FROM may be `any`
#   lab_loss FROM TO PERCENT [FLOWS]               with FLOWS, a power of 2: on one in so many ports
#   lab_unblock TO                 ends the blocks and losses on the way to TO
#   lab_delay NODE MS              each way; once a node, and before lab_node_rate changes it
#   lab_flap NODE DOWN UP          from now on its link is down and up for so many seconds in turn
#   lab_traffic FROM TO RATE       others' traffic, as UDP, for 5 minutes; RATE is such as 40M
#
# Queues are deep. With LAB_LATENCY=5ms, those that are shaped from then on hold only that much.
# A RATE is as tc spells it (200mbit), or 0 for no limit. At MTU 1500, TCP over IPv4 carries
# LAB_TCP_SHARE of it. Node names resolve on the nodes, and no other name does.

# 1448 bytes of payload in a frame of 1514.
export LAB_TCP_SHARE=0.9564

# _lab_in NODE CMD...: only the network namespace, which is all that ip, tc and nft need.
_lab_in() {
    [[ -s $LAB/nodes/$1/pid ]] || lab_fail "no node named $1" || return
    nsenter --target "$(<"$LAB/nodes/$1/pid")" --net "${@:2}"
}

_lab_index() {
    echo "$(<"$LAB/nodes/$1/index")"
}

lab_address() {
    echo "198.18.0.$(<"$LAB/nodes/$1/index")"
}

lab_address6() {
    echo "fd18::$(<"$LAB/nodes/$1/index")"
}

lab_on() {
    "$LAB_SOURCE/enter" "$LAB" "$@"
}

lab_spawn_on() {
    lab_spawn "$LAB_SOURCE/enter" "$LAB" "$@"
}

lab_node_pids() {
    local pid holder pids=()
    read -r holder <"$LAB/nodes/$1/pid" || return
    mapfile -t pids <"$LAB_CGROUP/cgroup.procs"
    for pid in "${pids[@]}"; do
        if [[ /proc/$pid/ns/net -ef /proc/$holder/ns/net && $pid != "$holder" ]]; then
            grep -qsx "$pid" "$LAB/nodes/$1/sshd.pid" || echo "$pid"
        fi
    done
}

# The namespaces last as long as one sleeping process, so they have no names to clash or leak.
_lab_boot() {
    mkdir "$LAB/nodes/$1" || return
    _lab_daemon "$LAB/log/$1" "$LAB_SOURCE/enter" "$LAB" - \
        unshare --net --uts --mount --propagation slave "$LAB_SOURCE/boot" "$LAB" "$1"
    lab_wait 20 test -s "$LAB/nodes/$1/pid" || lab_fail "$(<"$LAB/log/$1")"
}

_lab_switch() {
    [[ ! -d $LAB/nodes/switch ]] || return 0
    printf '127.0.0.1 localhost\n::1 localhost\n' >"$LAB/etc/hosts"
    printf '%s: files\n' passwd group shadow hosts services protocols >"$LAB/etc/nsswitch.conf"
    _lab_boot switch || return
    printf 'link add %s up type bridge mcast_snooping 0\n' rack1 rack2 management |
        _lab_in switch ip -batch -
}

# _lab_cable NODE INTERFACE PORT BRIDGE
_lab_cable() {
    _lab_in switch ip -batch - <<END
link add $3 type veth peer name $2 netns $(<"$LAB/nodes/$1/pid")
link set $3 master $4 up
END
}

_lab_shape() {
    local queue=(burst "${LAB_BURST:-256kb}" limit "${LAB_QUEUE:-16mb}")
    if [[ ${LAB_LATENCY:-} ]]; then queue=(burst 64kb latency "$LAB_LATENCY"); fi
    if [[ $3 == 0 ]]; then
        _lab_in "$1" tc qdisc del dev "$2" root 2>/dev/null || true
    else
        _lab_in "$1" tc qdisc replace dev "$2" root handle 1: tbf rate "$3" "${queue[@]}"
    fi
}

lab_node() {
    local name=$1 rate=0 tx='' rx='' mtu=1500 rack=1 cc='' cpu=''
    _lab_settings "rate tx rx mtu rack cc cpu" "${@:2}" && _lab_switch || return
    local known=("$LAB"/nodes/*)
    local index=${#known[@]}
    _lab_boot "$name" || return
    echo "$index" >"$LAB/nodes/$name/index"
    echo "198.18.0.$index $name" >>"$LAB/etc/hosts"
    echo "fd18::$index $name-v6" >>"$LAB/etc/hosts"
    _lab_cable "$name" eth0 "port$index" "rack$rack" || return
    _lab_in "$name" ip -batch - <<END || return
link set lo up
address add 198.18.0.$index/24 dev eth0
address add fd18::$index/64 dev eth0 nodad
link set eth0 up
END
    if [[ $rate$tx$rx != 0 ]]; then lab_node_rate "$name" "${tx:-$rate}" "${rx:-$rate}" || return; fi
    if ((mtu != 1500)); then lab_mtu "$name" "$mtu" || return; fi
    if [[ $cpu ]]; then lab_cpu "$name" "$cpu" || return; fi
    if [[ $cc ]]; then lab_congestion "$name" "$cc"; fi
}

lab_nodes() {
    local number
    for ((number = 1; number <= $1; number++)); do
        lab_node "node$number" "${@:2}" || return
    done
}

lab_node_drive() {
    lab_drive "$1-$2" "${@:3}" &&
        lab_on "$1" mount --mkdir --bind "$LAB/mnt/$1-$2" "$LAB/data/$2"
}

lab_node_rate() {
    _lab_shape "$1" eth0 "$2" && _lab_shape switch "port$(_lab_index "$1")" "${3:-$2}"
}

# A classifier goes under the port's own limit, or at its root if it has none.
lab_pair_rate() {
    local port where=root
    port=port$(_lab_index "$2") || return
    if [[ $(_lab_in switch tc qdisc show dev "$port") == *tbf* ]]; then where="parent 1:1"; fi
    _lab_in switch tc -batch - <<END
qdisc replace dev $port $where handle 2: htb direct_qlen 10000
class replace dev $port parent 2: classid 2:1 htb rate $3 burst 64kb cburst 64kb quantum 65536
filter add dev $port parent 2: protocol ip prio 1 u32 match ip src $(lab_address "$1") flowid 2:1
filter add dev $port parent 2: protocol ipv6 prio 2 u32 match ip6 src $(lab_address6 "$1") flowid 2:1
END
}

lab_uplink() {
    _lab_switch || return
    if ! _lab_in switch ip link show uplink1 >/dev/null 2>&1; then
        _lab_in switch ip -batch - <<END || return
link add uplink1 mtu 9216 type veth peer name uplink2 mtu 9216
link set uplink1 master rack1 up
link set uplink2 master rack2 up
END
    fi
    _lab_shape switch uplink1 "$1" && _lab_shape switch uplink2 "$1"
}

lab_mtu() {
    _lab_in "$1" ip link set eth0 mtu "$2" &&
        _lab_in switch ip link set "port$(_lab_index "$1")" mtu "${3:-$2}" || return
    # A veth checks no MTU on a packet that is still to be segmented.
    if (($2 > ${3:-$2})); then _lab_in "$1" ethtool -K eth0 tso off gso off >/dev/null; fi
}

# Set on the routes: a namespace's sysctl takes only what the machine allows to ordinary users.
lab_congestion() {
    _lab_in "$1" ip -batch - <<END
route replace 198.18.0.0/24 dev eth0 congctl $2
route replace fd18::/64 dev eth0 metric 1 congctl $2
END
}

lab_management() {
    local name index
    for name; do
        index=$(_lab_index "$name") && _lab_cable "$name" eth1 "mgmt$index" management || return
        printf 'address add 198.19.0.%s/24 dev eth1\nlink set eth1 up\n' "$index" |
            _lab_in "$name" ip -batch - || return
        echo "198.19.0.$index $name-mgmt" >>"$LAB/etc/hosts"
    done
}

lab_management_rate() {
    _lab_shape "$1" eth1 "$2" && _lab_shape switch "mgmt$(_lab_index "$1")" "${3:-$2}"
}

# _lab_filter FROM TO RULE: at the receiver, because a sender is told of its own drops.
_lab_filter() {
    local from4=198.18.0.0/24 from6=fd18::/64
    if [[ $1 != any ]]; then from4=$(lab_address "$1") from6=$(lab_address6 "$1"); fi
    _lab_in "$2" nft -f - <<END
add table inet lab
add chain inet lab input { type filter hook input priority 0; }
add rule inet lab input ip saddr $from4 $3
add rule inet lab input ip6 saddr $from6 $3
END
}

lab_block() {
    local verdict=${3:-drop}
    if [[ $verdict == reject ]]; then verdict="meta l4proto tcp reject with tcp reset"; fi
    _lab_filter "$1" "$2" "${4:+tcp dport $4} $verdict"
}

lab_loss() {
    _lab_filter "$1" "$2" "${4:+tcp sport & $(($4 - 1)) == 0} numgen random mod 100 < $3 drop"
}

lab_unblock() {
    _lab_in "$1" nft flush ruleset
}

# Not every kernel has netem, so the cable goes through two taps with a wirefilter between them.
lab_delay() {
    local index rack
    index=$(_lab_index "$1") || return
    rack=$(_lab_in switch ip -json link show "port$index" | jq -r '.[0].master')
    _lab_in switch ip -batch - <<END || return
link add far$index up type bridge mcast_snooping 0
tuntap add outer$index mode tap
tuntap add inner$index mode tap
link set outer$index master far$index up
link set inner$index master $rack up
link set port$index master far$index
END
    local hub=$LAB/nodes/$1/hub
    lab_on switch vde_switch --daemon --hub --tap "outer$index" --sock "$hub" \
        </dev/null >>"$LAB/log/$1" 2>&1 3>&- || return
    # shellcheck disable=SC2016  # The new shell's arguments.
    _lab_daemon "$LAB/log/$1" "$LAB_SOURCE/enter" "$LAB" switch \
        sh -c 'sleep infinity | wirefilter -v "$0" -d "$1"' "$hub:tap://inner$index" "$2"
    lab_wait 10 _lab_forwards "inner$index"
}

_lab_forwards() {
    [[ $(_lab_in switch bridge link show dev "$1") == *forwarding* ]]
}

lab_flap() {
    # shellcheck disable=SC2016  # The new shell's arguments.
    _lab_daemon "$LAB/log/$1" "$LAB_SOURCE/enter" "$LAB" switch \
        sh -c 'while sleep "$2" && ip link set "$0" down; do sleep "$1"; ip link set "$0" up; done' \
        "port$(_lab_index "$1")" "$2" "$3"
}

_lab_listens() {
    [[ $(lab_on "$1" ss -Hltn 'sport = 5201') ]]
}

lab_traffic() {
    local iperf3
    iperf3=$(lab_tool iperf3) || return
    _lab_daemon "$LAB/log/$2" "$LAB_SOURCE/enter" "$LAB" "$2" "$iperf3" --server --one-off
    lab_wait 10 _lab_listens "$2" || return
    _lab_daemon "$LAB/log/$1" "$LAB_SOURCE/enter" "$LAB" "$1" \
        "$iperf3" --client "$2" --udp --bitrate "$3" --length 16000 --time 300
}
