#!/usr/bin/env bats
# A script written against 1.0.0 keeps working, and what 1.0.0 stored opens whole.
# The lists in tests/data/1.0.0 were made from that release. Nothing is ever taken out of them.

load helpers

setup() {
    OLD=$HWROOT/tests/data/1.0.0
    STORED=$HWROOT/tests/data/format-1
    export HWCEIL_STATE_DIR=$BATS_TEST_TMPDIR/state
    unset "${!AWS_@}"
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    lab_down
}

# assert_keeps LIST: standard input has every line of that list.
assert_keeps() {
    local lost
    [[ -s $OLD/$1 ]] || fail "there is no list $1" || return
    lost=$(comm -13 <(sort -u) <(sort -u "$OLD/$1"))
    [[ -z $lost ]] || fail "lost from $1:" "$lost"
}

# Prints the path and type of every value, such as `.jbod[].host string`.
fields() {
    jq -r 'paths as $path | (getpath($path) | type) as $type | select($type != "object" and $type != "array")
        | ($path | map(if type == "number" then "[]" else "." + . end) | add) + " " + $type' "$@"
}

# assert_writes NAME: the run in $output finished, with every field of the list NAME.fields. Those
# lists leave out what depends on the machine or on the rates.
assert_writes() {
    ((status <= 1)) || fail "exit status $status: $stderr" || return
    fields <<<"$output" | assert_keeps "$1.fields"
}

# Prints each value in the STORED file that the document on standard input has lost or changed.
lost_values() {
    jq -r --slurpfile stored "$1" '
        def kept: del(.ceiling, .no_ceiling, .what_if, .verdict) | .findings |= [.[]? | select(.derived | not)];
        kept as $now | $stored[0] | kept
        | paths(type != "object" and type != "array") as $path
        | select(getpath($path) != ($now | getpath($path))) | $path | map(tostring) | join(".")'
}

# rows_of COMMAND: its rows of the list of options.
rows_of() {
    grep -E "[|,]$1(,[^|]*)?\$" "$OLD/options"
}

commands() {
    grep -v '^#' "$OLD/options" | cut -d'|' -f4 | tr , '\n' | sort -u
}

# Prints FLAG=VALUE for every spelling and value in those rows.
spell_flags() {
    awk -F'|' '{
        flag_count = split($1, flags, " "); value_count = split($3, values, " ")
        for (f = 1; f <= flag_count; f++) {
            if (!value_count) print flags[f]
            for (v = 1; v <= value_count; v++) print flags[f] "=" values[v]
        }
    }'
}

@test "every command takes every flag, alias and choice that it took" {
    local command flags
    assert_equal "$(commands | wc -l)" 12
    while read -r command; do
        mapfile -t flags < <(rows_of "$command" | spell_flags)
        # Flags are read in order, so this one is reached only if all the others were taken.
        # shellcheck disable=SC2086  # A command may be two words.
        hw $command "${flags[@]}" --the-last-flag
        assert_refused 'unknown option --the-last-flag'
    done < <(commands)
    hw --version
    assert_matches "$output" '^hwceil [0-9]+\.[0-9]+\.[0-9]+'
}

@test "every command reads every variable that it read" {
    local command variable said
    while read -r command; do
        for variable in $(rows_of "$command" | cut -d'|' -f2); do
            # No option takes this byte. The output file stops a command that did not look.
            # shellcheck disable=SC2086  # A command may be two words.
            said=$(env HWCEIL_OUTPUT=no.format "$variable="$'\xff' "$HW" $command 2>&1 </dev/null) || true
            [[ $said == "hwceil: $variable: "* ]] || fail "$command ignores $variable: $said"
        done
    done < <(commands)
}

# golden.bats holds the program to these files; this keeps a new recording from losing a name.
@test "the golden outputs have every field, metric, label and column" {
    cd "$HWROOT/tests/golden/expected"
    fields ./*.jsonl | sed 's/^\.\././' | assert_keeps golden.fields
    awk '/^hwceil_/ {
        name = $0; sub(/[{ ].*/, "", name); print name
        for (rest = $0; match(rest, /[{,][a-z_]+="/); rest = substr(rest, RSTART + RLENGTH))
            print name, substr(rest, RSTART + 1, RLENGTH - 3)
    }' ./*.prom | assert_keeps metrics
    awk -F, 'FNR == 1 { for (i = 1; i <= NF; i++) print i, $i }' ./*.csv | tr -d '\r' | assert_keeps csv-columns
}

@test "every stored result opens whole" {
    local sample
    for sample in "$STORED"/*.json "$STORED"/baseline/*.json; do
        hw report --json "$sample"
        assert_status "$(jq .exit_status "$sample")"
        assert_equal "$sample: $(lost_values "$sample" <<<"$output")" "$sample: "
    done
    assert_equal "$(jq '.jbod[0].depth = 9' <<<"$output" | lost_values "$sample")" jbod.0.depth
}

@test "the inventory of a server has the values that it had" {
    source "$HWROOT/tests/lab/servers.sh"
    (trap - DEBUG && server_nvme "$PWD/nvme" && server_sas "$PWD/sas")
    # shellcheck disable=SC2016  # This is jq's variable.
    local as_stored='(.. | objects | select(has("host")).host) = "node1" | .topology.pools[]?.hosts = ["node1"]
        | . + ($stored[0] | {version, started, seconds})'
    hw inventory --json --sysroot nvme
    output=$(jq --slurpfile stored "$STORED/inventory-nvme.json" "$as_stored" <<<"$output")
    assert_equal "$(lost_values "$STORED/inventory-nvme.json" <<<"$output")" ''
    hw inventory --json --sysroot sas / /mnt/drive{1,31,57}
    output=$(jq --slurpfile stored "$STORED/inventory-sas.json" "$as_stored" <<<"$output")
    assert_equal "$(lost_values "$STORED/inventory-sas.json" <<<"$output")" ''
}

@test "probes of a folder and of loopback write every field" {
    local short=(--json --duration 0.3s --size 4MiB --block-size 64KiB)
    hw net --json --duration 0.3s --streams 1
    assert_writes loopback
    hw jbod "${short[@]}" --threads 2 .
    assert_writes jbod
    hw drive "${short[@]}" .
    assert_writes drive
    hw baseline run "${short[@]}" --threads 1 --write-budget 16MiB --max-busy 100 .
    assert_writes baseline-run
    fields "$HWCEIL_STATE_DIR"/run-*.json | assert_keeps baseline-store.fields
}

@test "a result echoes options under their old names, in their old units" {
    hw qualify --json --dry-run --profile acceptance --duration 1m --parity EC:1 --set-size 4 \
        --clients separate --nodes 4 --nic 10Gbit --client-bandwidth 1GB/s --require-put 1MB/s \
        --require-get 2MB/s --require-drive-read 3MB/s --require-drive-write 4MB/s --require-nic 1Gbit \
        --tolerance 15% --fail-on warn --block-size 64KiB --depth 2 --engine libaio --pattern random \
        --size 4MiB --write-limit 1GiB --verify --steady --steady-limit 2m --sweep --stall-timeout 9s \
        --count 8 --threads 2 --streams 3 --bidir --pairs --copy --port 7000 .
    assert_writes dry-run
    jq -r '.options | to_entries[] | "\(.key) \(.value | (numbers += 0))"' <<<"$output" | assert_keeps dry-run.options
}

@test "an acceptance run on two nodes writes every field" {
    require_lab
    lab_up
    lab_nodes 2 rate=100mbit
    local node
    for node in node{1..2}; do lab_node_drive "$node" d1 rate=20M size=400M; done
    hw qualify --json --profile acceptance --rsh "$LAB_RSH" --hosts 'node{1...2}' --duration 0.3s \
        --steady-limit 0.6s --block-size 64KiB --threads 2 --count 0 --bidir --tolerance 99 "$LAB/data/d1"
    assert_writes acceptance
}

@test "S3 runs write every field, and find the server by every variable" {
    require_lab
    lab_up
    lab_minio plain
    local short=(--json --obj.size 2KiB --concurrent 2 --duration 0.3s --warmup 0)
    WARP_HOST=$LAB_S3 WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY WARP_SECRET_KEY=$LAB_S3_SECRET_KEY \
        hw s3 get "${short[@]}" --objects 4 --verify
    assert_writes s3-get
    AWS_ENDPOINT_URL_S3=$LAB_S3 AWS_ACCESS_KEY_ID=$LAB_S3_ACCESS_KEY AWS_SECRET_ACCESS_KEY=$LAB_S3_SECRET_KEY \
        hw s3 speedtest "${short[@]}" --max-concurrent 2
    assert_writes s3-speedtest
    AWS_ENDPOINT_URL=$LAB_S3 AWS_ACCESS_KEY=$LAB_S3_ACCESS_KEY AWS_SECRET_KEY=$LAB_S3_SECRET_KEY \
        hw s3 put "${short[@]}" --dry-run
    assert_writes s3-dry-run
}
