#!/usr/bin/env bats
# `plan` and `report`, which measure nothing.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

plan_32() {
    hw plan --nodes 32 --drives 8 --drive-read 2.3GB/s --drive-write 1.1GB/s --nic 100Gbit "$@"
}

@test "plan gives the published cluster's ceilings" {
    plan_32 --parity 4 --clients builtin
    assert_status 0
    assert_contains "$output" '211.1 GB/s' '412.7 GB/s'
    plan_32 --parity EC:4 --clients builtin --json
    assert_jq '.ceiling | .put.bound_by.resource == "drive" and .get.bound_by.resource == "nic"'
    assert_jq '.drive == null and .jbod == null'
}

@test "plan fails a requirement, and says how many nodes would meet it" {
    plan_32 --clients builtin --require-put 250GB/s --json
    assert_status 1
    assert_jq 'codes("fail") == ["requirement"] and .what_if.fewest_nodes == 42'
}

@test "plan refuses what cannot be built, and writes nothing" {
    plan_32 --parity 9 -o plan.json
    assert_refused --parity EC:4
    plan_32 --nodes 17 --drives 1 -o plan.json
    assert_refused 'would refuse 17 drives'
    plan_32 --set-size 4 --parity 3 -o plan.json
    assert_refused 'at most 2'
    plan_32 --nodes 4096 --drives 17 -o plan.json
    assert_refused 65536
    hw plan --nodes 4 -o plan.json
    assert_refused --drives
    refute test -e plan.json
}

@test "a saved report reproduces itself, options and exit status included" {
    gendoc 4 4 controller >run.json
    hw report run.json --parity 2 --clients colocated --fail-on warn -o first.json
    assert_status 1
    local table=$output
    hw report first.json -o second.json
    assert_status 1
    assert_equal "$output" "$table"
    cmp first.json second.json
    hw report first.json --parity 3 --fail-on fail --json
    assert_status 0
    assert_jq '.ceiling | .parity == 3 and .clients == "colocated"'

    plan_32 -o plan.json
    table=$output
    hw report plan.json
    assert_equal "$output" "$table"
}

@test "a run split into files, in any order, gives the same answer" {
    gendoc 4 4 slow-drive slow-nic >run.json
    local node answer='{ceiling, what_if, findings, verdict}'
    for node in 1 2 3 4; do
        jq --arg host "node$node" 'del(.net, .topology) |
            (.drive, .jbod, .inventory) |= map(select(.host == $host))' run.json >"node$node.json"
    done
    jq '{format, net}' run.json >net.json
    hw report run.json --json
    local whole
    whole=$(jq "$answer" <<<"$output")
    hw report node4.json net.json node2.json - node3.json node2.json --json <node1.json
    assert_status 1
    assert_equal "$(jq "$answer" <<<"$output")" "$whole"
    assert_jq 'codes("fail") == ["slow-drive", "slow-nic"]'
}

@test "a document saved on Windows reads the same" {
    gendoc 2 2 >run.json
    sed 's/$/\r/' run.json | iconv -t UTF-16 >windows.json
    hw report run.json --json
    local clean=$output
    hw report windows.json run.json --json
    assert_status 0
    assert_equal "$output" "$clean"
}

@test "a bad file is refused by name, and the output file is left alone" {
    gendoc 2 2 >run.json
    echo kept >out.json
    head -c 5000 run.json >cut.json
    jq '.format = 2' run.json >future.json
    echo '{"name": "some package"}' >foreign.json
    truncate --size 2G huge.json
    hw report run.json cut.json -o out.json
    assert_refused cut.json 'cut short'
    hw report future.json -o out.json
    assert_refused future.json 'format 2'
    local file
    for file in foreign.json huge.json absent.json .; do
        hw report "$file" -o out.json
        assert_refused "$file"
    done
    hw report
    assert_refused FILE
    assert_equal "$(cat out.json)" kept
}

@test "an incomplete run keeps its figures, has no ceiling, and exits 3" {
    gendoc 2 2 slow-drive | jq '.incomplete = true' >run.json
    hw report run.json --json
    assert_status 3
    assert_jq '.ceiling == null and (.no_ceiling | length > 0) and (.drive | length == 4)'
}

@test "--compare judges each side by itself" {
    gendoc 4 2 slow-drive >before.json
    gendoc 4 2 >after.json
    hw report --compare before.json after.json --parity 2 --json
    assert_status 0
    assert_jq '.compare | .names == ["before.json", "after.json"] and .a.verdict == "fail" and
        .b.verdict == "pass" and .b.ceiling.parity == 2 and
        (.a.ceiling.put.bytes_per_second / .b.ceiling.put.bytes_per_second | near(0.4; 5))'
    hw report --compare after.json before.json
    assert_status 1
    hw report --compare before.json
    assert_refused 'two files'
}

@test "the stored sample of format 1 opens whole" {
    local sample=$HWROOT/tests/data/format-1/qualify.json
    local measured='del(.ceiling, .what_if, .findings, .sign_off)'
    hw report "$sample" --json
    assert_status 1
    assert_equal "$(jq -S "$measured" <<<"$output")" "$(jq -S "$measured" "$sample")"
    local answer='[.ceiling.put, .ceiling.get | .bytes_per_second, .bound_by]'
    assert_equal "$(jq "$answer" <<<"$output")" "$(jq "$answer" "$sample")"
    assert_jq 'codes("fail") == ["slow-drive"] and (codes("warn") | index("slow-link"))'
}

@test "the fio command of a slow drive runs, and leaves the folder as it was" {
    command -v fio >/dev/null || unavailable 'fio is not installed'
    local folder="$PWD/it's a:drive; touch oops"
    mkdir "$folder"
    echo mine >"$folder/data"
    jq -n --arg path "$folder" '{format: 1, drive: [
        {host: "a", path: "/other", block_size: 65536, write: {bytes_per_second: 9e5}},
        {host: "a", path: $path, block_size: 65536, write: {bytes_per_second: 1e5}}]}' >run.json
    hw report run.json --json
    # One pass without O_DIRECT, which the folder for temporary files may not allow.
    capture sh -c "$(jq -r '.findings[0].reproduce' <<<"$output") --time_based=0 --direct=0"
    assert_status 0
    assert_contains "$output" 'WRITE: bw='
    assert_equal "$(ls -A "$folder"; cat "$folder/data")" $'data\nmine'
    refute test -e oops
}

@test "a saved plan keeps its question, and a later option replaces it" {
    local plan=(plan --nodes 8 --drives 4 --drive-read 1GB/s --drive-write 1GB/s --drive-iops 5000)
    "$HW" "${plan[@]}" --nic 2x25Gbit --obj.size 1MiB --down 1node --erasure 6+2 -o plan.json
    HWCEIL_OBJ_SIZE=1KiB,2KiB "$HW" report plan.json -o again.json
    [[ $(jq -c .ceiling plan.json) == "$(jq -c .ceiling again.json)" ]]
    jq -e '.options.nic == 6.25e9 and (.ceiling | .object_bytes == 1048576 and .down == "1 node")' again.json
    "$HW" report plan.json --parity 3 --down none -o other.json
    "$HW" report other.json --json | jq -e '.ceiling | .parity == 3 and .set_size == 16 and .down == null'
    local bad
    for bad in '--nic 0x25Gbit' '--erasure 4' '--get-share 101' '--obj.size 6TiB' '--down 4nodes' \
        '--store garage --obj.size 1MiB'; do
        # shellcheck disable=SC2086  # Each is several words.
        run -2 "$HW" "${plan[@]}" $bad
        ((${#lines[@]} == 1))
    done
}
