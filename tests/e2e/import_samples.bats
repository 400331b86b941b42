#!/usr/bin/env bats
# Output as people have it, through to the findings and the ceiling. Rates are good to 1%.

load helpers
load import

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$HWROOT"/tests/samples/import/* .
}

# reads FILE EXPR [OPTION...]: assert_imports, where is(RATE) holds of a figure and op(NAME) is one.
reads() {
    assert_imports "$1" "def is(\$rate): .bytes_per_second | near(\$rate; 0.01);
        def op(\$name): .s3.operations[] | select(.op == \$name);
        def found: [.findings[]?.code] | unique; $2" "${@:3}"
}

# one_link FILE FROM TO STREAMS RATE: the hosts are in 192.0.2.0/24.
one_link() {
    reads "$1" ".net.links | length == 1 and (.[0] | .from == \"192.0.2.$2\" and
        .to == \"192.0.2.$3\" and .streams == $4 and is($5))"
}

@test "iperf's text is a link, at the receiver's rate" {
    one_link iperf3-text.txt 11 12 1 1160000000
    assert_jq '.net.links[0] | [.low_bytes_per_second, .high_bytes_per_second] == [1159375000, 1160625000]'
    one_link iperf3-parallel.txt 11 12 2 2887500000
    one_link iperf3-reverse.txt 12 11 1 777500000
    one_link iperf2.txt 11 12 1 1170000000
}

@test "warp's text gives each operation's average" {
    reads warp-old.txt 'op("PUT") | is(1932735283) and .object_size == 10485760'
    reads warp-new.txt 'op("PUT") | is(2317940163) and .concurrency == 32'
    reads warp-mixed.txt '(op("GET") | is(3207803699)) and (op("PUT") | is(1069044204)) and
        .s3.workload == "mixed" and [.s3.operations[].op] == ["DELETE", "GET", "PUT", "STAT"]'
}

@test "mc's tables and its archive are read as its JSON is" {
    reads mc-perf.txt '(.net.nodes[0] | .host == "node1" and (.rx | is(2899102925))) and
        (.jbod[0].drives[0] | .path == "/mnt/drive1" and (.write | is(1027604480))) and
        (op("PUT") | is(1610612736)) and (op("GET") | is(4187593114)) and .ceiling.drives == 4' --parity 2
    reads mc-speedtest.txt '.s3.clients == "builtin" and .s3.object_size == 67108864 and
        (op("PUT") | is(3328599654) and .objects_per_second == 49) and
        (op("GET") | is(6871947674) and .objects_per_second == 102)'
    hw report --json --parity 2 mc-zip.zip
    assert_jq '[.s3.operations[].bytes_per_second] == [1700000000, 4200000000] and
        (.ceiling.put.bytes_per_second | near(2199865731; 0.01))'
}

@test "the text of fio, iozone and elbencho" {
    reads fio-text.txt '.drive[0] | .host == "node1" and .path == "/mnt/drive1" and (.write | is(1342177280))'
    reads iozone.txt '.jbod[0] | (.write | is(4096000000)) and (.read | is(8704000000))' --host node1
    reads elbencho.txt '.jbod[0] | .host == "node1" and (.write | is(4294967296)) and (.read | is(8589934592))'
}

@test "a run that failed is named and left out" {
    reads failed-dd.txt 'found == ["left-out"] and (.findings[0].message | contains("Permission denied")) and
        (.drive[0] | .path == "/mnt/drive1" and (.write | is(1048576000)) and (.read | is(2097152000)))'
    reads failed-iperf3.json 'found == ["left-out"] and (.findings[0].message | contains("busy")) and
        [.net.links[].bytes_per_second] == [1175000000, 1150000000]'
}

@test "a single file needs no --host, and two do" {
    reads nohost-dd.txt '.drive[0] | .host == "unnamed" and .path == "/mnt/drive1" and (.write | is(858993459))'
    reads nohost-dperf.txt '.jbod[0] | (.drives | length == 2) and (.write | is(1048576000)) and (.read | is(1073741824))'
    reads nohost-fio.json '.drive[0].read | is(2147483648)'
    hw report nohost-dd.txt nohost-fio.json
    assert_refused nohost-dd.txt --host
}

@test "dd's direction and host come from the command line and the prompt" {
    reads dd-direction.txt '.drive[0] | .path == "/mnt/drive1" and (.write | is(671088640))'
    reads dd-subshell.txt '.drive[0] | .path == "/mnt/drive1" and (.read | is(1677721600))'
    reads dd-two-hosts.txt '[.drive[] | .host, .write.bytes_per_second] == ["node1", 524288000, "node2", 1048576000] and
        [.findings[] | .code, .host] == ["slow-drive", "node1"]' --host node1
}

@test "fio's jobs count as they really ran" {
    reads fio-old.json '.drive[0] | (.write | is(209715200)) and (.read | is(262144000))' --host node1 --path /mnt/drive1
    reads fio-fixed-size.json '[.findings[] | .code, .path] == ["slow-drive", "/mnt/drive3"] and
        .ceiling.put.bound_by.path == "/mnt/drive3" and (.jbod[0].drives[2].write | is(671088640))' --host node1
    reads fio-startdelay.json '.jbod == null and [.drive[].write.bytes_per_second] == [1048576000, 1006632960]' --host node1
    reads fio-unified.json 'found == [] and (.drive[0].write | is(1073741824))' --host node1
}

@test "a NIC counts for no more than its link's speed" {
    reads above-link.json 'found == ["above-link-speed"] and
        (.ceiling | (.put | is(1249961854)) and (.get | is(1666632759)))' --parity 2 above-link.inventory.json
}

@test "warp's log on standard input is not held in memory" {
    local row=$'1\t0\tPUT\t1000000\t\t2024-01-01T00:00:00Z\t2024-01-01T00:00:10Z\t1\t'
    row+=$(printf '%0400d' 0)
    {
        printf 'idx\tthread\top\tbytes\terror\tstart\tend\tduration_ns\tfile\r\n'
        yes "$row" | head -100000
    } | command time -o peak -f %M "$HW" report --json - >out.json
    [[ $(jq '.s3.operations[0].bytes_per_second' out.json) == 10000000000 ]]
    command time -o small -f %M "$HW" report warp.csv >/dev/null
    # The log is 47 MB. A sanitizer keeps what was freed, so only a plain build can tell.
    [[ $(ldd "$HW") == *san* ]] || (($(<peak) - $(<small) < 20000))
}
