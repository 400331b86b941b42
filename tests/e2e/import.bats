#!/usr/bin/env bats
# The output of the real dd, fio and iperf3. Other versions' forms are in unit/import_test.c.

load helpers
load import

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    lab_down
}

# dd_rate FILE: the rate in the last line, worked out from its seconds, for 8 MiB.
dd_rate() {
    echo "8388608 / $(tail -1 "$1" | grep -oP '[0-9.,]+(e-[0-9]+)?(?=\W*s\b)' | head -1 | tr , .)"
}

one_drive() {
    require_lab
    lab_up
    lab_drive d1 read=40M write=20M
    drive=$LAB/mnt/d1
}

@test "dd in German, French and Chinese" {
    local name words
    for name in de_DE:kopiert fr_FR:copiés zh_CN:已复制; do
        words=${name#*:} name=${name%:*}
        # Only the language and the decimal mark matter, and whole locales are slow to build.
        printf 'LC_NUMERIC\ncopy "%s"\nEND LC_NUMERIC\n' "$name" >source
        localedef -i "$PWD/source" -f ANSI_X3.4-1968 -c --quiet "$PWD/$name" || (($? == 1))
        env -i LOCPATH="$PWD:/usr/lib/locale" LANG=C.utf8 LANGUAGE="$name" LC_NUMERIC="$name" \
            dd if=/dev/zero of=data bs=1M count=8 conv=fsync status=progress 2>dd.txt
        grep -q "$words" dd.txt || unavailable "dd's translations are not installed"
        [[ $name == zh_CN ]] || assert_matches "$(<dd.txt)" '8,4 MB'
        assert_imports dd.txt ".drive[0].write.bytes_per_second | near($(dd_rate dd.txt); 1e-6)" \
            --host n1 --path /mnt/d1 --direction write
    done
}

@test "BusyBox's dd, with or without a summary, reads a drive's known rate" {
    one_drive
    local command=(busybox dd if=/dev/zero "of=$drive/test" bs=1M count=40 oflag=direct)
    echo "root@n1:~# time ${command[*]}" >dd.txt
    lab_run busybox time "${command[@]}" 2>>dd.txt
    assert_imports dd.txt ".drive[0] | .host == \"n1\" and .path == \"$drive\" and
        .write.bytes == 41943040 and (.write.bytes_per_second | . > 10e6 and . < 23e6)"
}

@test "32 dd files from 4 hosts make a ceiling in one command, and show the slow drive" {
    local node disk
    for node in node{1..4}; do
        mkdir "$node"
        for disk in drive{1..4}; do
            echo "1000000000 bytes (1.0 GB, 954 MiB) copied, 2.5 s, 400 MB/s" >"$node/$disk-write.txt"
            echo "1000000000 bytes (1.0 GB, 954 MiB) copied, 1.25 s, 800 MB/s" >"$node/$disk-read.txt"
        done
    done
    hw report --json node*/*.txt
    assert_status 2
    assert_contains "$stderr" node1/drive1-read.txt --host --path --direction --name-pattern

    hw report --json --parity 4 --name-pattern '{host}/{path}-{direction}.txt' node*/*.txt
    assert_status 0
    assert_jq '(.drive | length == 16 and all(.imported == "dd")) and .ceiling.estimate'
    assert_jq '.ceiling.put.bytes_per_second | near(16 * 400e6 * 12 / 16; 0.1)'

    echo "1000000000 bytes (1.0 GB, 954 MiB) copied, 12.5 s, 80.0 MB/s" >slow.txt
    rm node3/drive2-write.txt
    hw report --json --parity 4 --name-pattern '{host}/{path}-{direction}.txt' node*/*.txt \
        host=node3,path=drive2,direction=write:slow.txt
    assert_jq '.ceiling.put.bound_by | .host == "node3" and .path == "drive2"'
    assert_jq '.ceiling.put.bytes_per_second | near(16 * 80e6 * 12 / 16; 0.1)'
}

@test "a dd that failed, or whose output was not kept, gives no figure" {
    LC_ALL=C refute dd if=/dev/zero of=/dev/full bs=1M count=8 >empty.txt 2>dd.txt
    hw report --json host=n1,path=/mnt/d1,direction=write:dd.txt
    assert_status 3
    assert_jq 'codes("fail") == ["io-error"] and .ceiling == null'
    hw report empty.txt
    assert_refused empty.txt "standard error"
}

@test "fio's JSON gives fio's own rates, and a buffered run is refused" {
    one_drive
    local common=(--output-format=json "--directory=$drive" --size=8M --bs=1M --iodepth=2)
    lab_run fio "${common[@]}" --direct=1 --numjobs=2 --group_reporting \
        --name=w --rw=write --name=r --rw=read --stonewall >fio.json
    local rates
    rates=$(sed -n '/^{/,$p' fio.json | jq -c '[.jobs[0].write.bw_bytes, .jobs[1].read.bw_bytes]')
    assert_imports fio.json ".drive[0] | .path == \"$drive\" and .write.bytes == 16777216 and
        (.write.bytes_per_second | near(${rates}[0]; 0.01)) and
        (.read.bytes_per_second | near(${rates}[1]; 0.01))" --host n1

    fio "${common[@]}" --name=w --rw=write >buffered.json
    hw report --host n1 buffered.json
    assert_refused buffered.json --direct=1
}

@test "fio on two drives at once is a JBOD window, however it is grouped" {
    one_drive
    lab_drive d2 write=10M
    local common=(--output-format=json --size=4M --bs=1M --direct=1 --rw=write)
    local jobs=(--name=a "--directory=$drive" --name=b "--directory=$LAB/mnt/d2")
    lab_run fio "${common[@]}" "${jobs[@]}" >apart.json
    hw report --json --host n1 apart.json
    assert_jq '.drive == null and (.jbod[0] | .write.bytes == 8388608 and (.drives | length == 2))'
    lab_run fio "${common[@]}" --time_based=1 --runtime=3 "${jobs[@]}" --new_group >groups.json
    hw report --json --host n1 groups.json
    assert_jq '.drive == null and (.jbod[0].drives | length == 2)'
    lab_run fio "${common[@]}" --group_reporting "${jobs[@]}" >grouped.json
    hw report --json --host n1 grouped.json
    assert_jq '.drive == null and (.jbod[0] | .write.bytes == 8388608 and .drives == null)'
}

listening() {
    [[ $(lab_on node2 ss -Hltn 'sport = :5201') ]]
}

@test "iperf3 one way, reversed, both ways, on loopback, over UDP and refused" {
    require_lab
    local iperf3 name
    iperf3=$(lab_tool iperf3) || unavailable "iperf3 is missing"
    lab_up
    lab_node node1 tx=80mbit rx=40mbit
    lab_node node2 rate=200mbit
    run lab_on node1 "$iperf3" -J -c node2
    echo "$output" >refused.json
    lab_spawn_on node2 "$iperf3" -s >/dev/null
    for name in forward: reverse:-R both:--bidir udp:-u; do
        lab_wait 10 listening
        lab_on node1 "$iperf3" -J -c node2 -t 1 ${name#*:} >"${name%:*}.json"
        sleep 0.3
    done
    lab_on node2 "$iperf3" -J -c 127.0.0.1 -t 1 -b 20M >loopback.json

    local forward reverse
    forward=$(jq '.end.sum_received.bits_per_second / 8' forward.json)
    reverse=$(jq '.end.sum_received.bits_per_second / 8' reverse.json)
    assert_imports forward.json ".net.links | length == 1 and (.[0] | .from == \"node1\" and
        .to == \"node2\" and (.bytes_per_second | near($forward; 0.01)))"
    hw report --json forward.json reverse.json
    assert_jq ".net.links[] | select(.from == \"node2\") | .bytes_per_second | near($reverse; 0.01)"
    assert_imports both.json '.net.duplex | length == 2'
    hw report --json both.json
    assert_jq '.ceiling == null'
    assert_imports loopback.json '.net.links[0].loopback and .net.nodes == null and .ceiling == null'
    hw report udp.json
    assert_refused udp.json UDP
    hw report refused.json
    assert_refused refused.json "Connection refused"
}

@test "a slow node in mc's duplex mesh fails, and warp's log merges with dd's output" {
    jq '.network.servers = [range(1; 5) | {endpoint: "node\(.):9000", perf: {tx: 1e9, rx: 1e9}}] |
        .network.servers[2].perf = {tx: 4e8, rx: 4e8} | {network}' -n >mc.json
    hw report --json --parity 4 --drives 4 mc.json
    assert_status 1
    assert_jq 'codes("fail") == ["slow-nic"] and .ceiling.estimate'
    hw report --parity 4 --drives 4 mc.json
    assert_contains "$output" "every node sending at once"

    hw report --json "$HWROOT"/tests/samples/import/{dd.txt,warp.csv}
    assert_jq '.s3.operations[] | select(.op == "PUT") | .bytes_per_second == 32e6 and .errors == 1'
}
