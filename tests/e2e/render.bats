#!/usr/bin/env bats
# The report on a terminal, its files, --redact and --compare. render_html.bats has the browser.

load helpers

setup_file() {
    export FOUR=$BATS_FILE_TMPDIR/four.json
    gendoc 4 8 slow-drive slow-nic s3 >"$FOUR"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# renamed OLD NEW: the four nodes' document, with a name changed in every field that is just that.
renamed() {
    jq --arg old "$1" --arg new "$2" 'walk(if . == $old then $new else . end)' "$FOUR"
}

on_terminal() {
    script -qec "$*" /dev/null </dev/null
}

@test "the report opens with the answer, and fits 100 columns" {
    hw plan --nodes 32 --drives 8 --drive-read 2.3GB/s --drive-write 1.1GB/s --nic 100Gbit \
        --parity 4 --clients builtin
    assert_status 0
    assert_equal "${lines[1]}" "  PUT ceiling   211.1 GB/s   bound by the drives"
    assert_equal "${lines[2]}" "  GET ceiling   412.7 GB/s   bound by the NICs (sending)"
    assert_contains "${lines[3]}" Verdict PASS

    renamed /mnt/drive8 "/mnt/$(printf '存储%.0s' {1..60})" >wide.json
    for locale in C C.UTF-8; do
        LC_ALL=$locale hw report wide.json
        assert_status 1
        assert_contains "$output" "slow-drive  node1" 存储
        assert_between "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" 90 100
    done
}

@test "colour is for terminals, unless NO_COLOR is set" {
    export TERM=xterm NO_COLOR=
    capture on_terminal hwceil report "$FOUR"
    assert_contains "$output" $'\e[1;31mFAIL\e[0m'
    NO_COLOR=1 capture on_terminal hwceil report "$FOUR"
    assert_contains "$output" FAIL
    refute_contains "$output" $'\e'
    hw report "$FOUR"
    refute_contains "$output" $'\e'
}

@test "a folded command gives a shell the same words" {
    local path
    path="/mnt/it's $(printf 'long "name" 存%.0s' {1..15})"
    renamed /mnt/drive8 "$path" >long.json
    hw report long.json -o out.json
    whole=$(jq -r '.findings[] | select(.code == "slow-drive").reproduce' out.json)
    folded=$(sed -n '/Reproduce   fio/,/^$/{s/Reproduce//p;t;p}' <<<"$output")
    assert_between "$(wc -l <<<"$folded")" 5 12
    # shellcheck disable=SC2317  # eval calls it.
    fio() { printf '%s\n' "$@"; }
    assert_equal "$(eval "$folded")" "$(eval "$whole")"
    assert_contains "$(eval "$folded")" "--directory=$path"
}

@test "-o writes each format by its extension, and refuses another before writing any" {
    hw report "$FOUR" -o r.json -o r.txt
    assert_refused r.txt ".json, .html, .md, .csv or .prom"
    refute test -e r.json

    hw report "$FOUR" -o r.json -o r.HTML -o r.md -o r.csv -o r.prom
    assert_status 1
    put=$(jq '.ceiling.put.bytes_per_second | round' r.json)
    shown=$(grep -o 'PUT ceiling *[0-9.]* GB/s' <<<"$output" | grep -o '[0-9.]* GB/s')
    assert_near "${shown% *}e9" "$put" 0.5
    assert_contains "$(<r.HTML)" "<!DOCTYPE html>" ">$shown<"
    assert_contains "$(<r.md)" "- PUT ceiling: **$shown**"
    assert_contains "$(<r.prom)" "hwceil_ceiling_bytes_per_second{operation=\"put\"} $put"
    assert_contains "$(<r.csv)" "ceiling_bytes_per_second,$put,"
    assert_equal "$(grep -c '^jbod_drive_bytes_per_second,.*,EX000' r.csv)" 64
    assert_equal "$(sed 's/"[^"]*"//g' r.csv | awk -F, '{print NF}' | sort -u | wc -l)" 1
}

@test "promtool accepts the metrics, whatever the names" {
    promtool=$(lab_tool promtool) || unavailable promtool
    renamed /mnt/drive8 $'/a"b\\c\nd{e="f"}' >odd.json
    hw report odd.json -o one.prom
    hw report --compare odd.json "$FOUR" -o two.prom
    for file in one.prom two.prom; do
        "$promtool" check metrics <"$file"
        assert_contains "$(<"$file")" 'path="/a\"b\\c d{e=\"f\"}"'
        assert_equal "$(grep -v '^#' "$file" | sed 's/ [^ ]*$//' | sort | uniq -d)" ""
    done
}

@test "every metric is in the manual" {
    names=$(grep -rhoE '\(metrics, "[a-z0-9_]+"' "$HWROOT"/report/render/sections | cut -d'"' -f2)
    assert_between "$(wc -l <<<"$names")" 50 500
    for name in $names; do
        grep -qE "\`(hwceil_)?$name\`" "$HWROOT"/docs/*.md || fail "$name is not documented"
    done
}

@test "names stay text in Markdown" {
    command -v cmark-gfm >/dev/null || unavailable cmark-gfm
    elements() {
        cmark-gfm --unsafe -e table -e autolink -e strikethrough "$1" | grep -oE '<[a-z0-9]+'
    }
    # shellcheck disable=SC2016  # The backticks are Markdown's.
    renamed /mnt/drive8 '/<b>x</b> | *y* _z_ [a](b) ![c](d) ``` ~~e~~ &lt; http://f.example www.g.example' >odd.json
    hw report odd.json -o odd.md
    hw report "$FOUR" -o plain.md
    assert_equal "$(elements odd.md)" "$(elements plain.md)"
    assert_contains "$(cmark-gfm -e table odd.md)" "<td>/&lt;b&gt;x&lt;/b&gt; | *y* _z_ [a](b) ![c](d)"
}

@test "--redact hides names in every output, and the result reads back the same" {
    hw report "$FOUR" -o clear.json
    hw report "$FOUR" --redact -o r.json -o r.html -o r.md -o r.csv -o r.prom
    assert_status 1
    assert_contains "$output" "slow-drive  host1 /path8" "--directory=/path8" "iperf3 -c host"
    assert_equal "$(grep -lE 'node[0-9]|/mnt|EX000|CH000' - r.* <<<"$output")" ""

    hw report r.json --redact -o again.json
    assert_status 1
    figures='[.ceiling, .what_if, .jbod, .drive, .net | .. | numbers | . * 1000 | round / 1000 | tostring[:9]]'
    assert_equal "$(jq -c "$figures" again.json)" "$(jq -c "$figures" clear.json)"
    assert_equal "$(jq -c '[.findings[] | [.code, .host, .path]]' again.json)" \
        "$(jq -c '[.findings[] | [.code, .host, .path]]' r.json)"
}

@test "--redact covers a real run, a dry run and a refusal" {
    mkdir payroll
    for extra in --dry-run --read-only=false; do
        hw drive "$PWD/payroll" --count 1 --block-size 1MiB --redact --json "$extra"
        assert_jq '.redacted and ([.. | .host? // empty] | unique == ["host1"])'
        refute_contains "$output" payroll "$BATS_TEST_TMPDIR" "\"$(hostname)\""
    done
    hw drive payroll/absent --redact --json
    assert_status 2
    assert_jq '.error.message | length > 10'
    refute_contains "$output" payroll
}

@test "--dry-run says what would be written where" {
    mkdir d1 d2 d3
    hw drive 'd{1...3}' --dry-run
    assert_status 0
    assert_contains "$output" "Would take about" "Dry run" "d{1...3}" "1 GiB on each"
    refute_contains "$output" Verdict
}

@test "--compare shows both sides in every format" {
    gendoc 4 8 >well.json
    hw report --compare "$FOUR" well.json -o c.html -o c.md -o c.csv -o c.prom -o c.json
    gain=$(jq '.compare | (.b.ceiling.put.bytes_per_second / .a.ceiling.put.bytes_per_second - 1) * 100 | round' c.json)
    assert_between "$gain" 10 200
    for text in "$output" "$(<c.html)" "$(<c.md)"; do
        assert_contains "$text" "+$gain%" "B: well.json" "Drive in JBOD, write, slowest" slow-drive
    done
    assert_contains "$(<c.prom)" 'hwceil_verdict{run="a",state="fail"} 1' 'hwceil_verdict{run="b",state="pass"} 1'
    assert_equal "$(grep '^ceiling_bytes_per_second,' c.csv | cut -d, -f3 | xargs)" "a a b b"
}

@test "a large cluster is summarised" {
    gendoc 300 4 slow-drive >large.json
    hw report large.json -o large.html -o large.csv
    assert_contains "$output" "node{1...300}" "slow-drive  node1 /mnt/drive4" "of 1,200 drives"
    assert_between "${#lines[@]}" 50 150
    assert_between "$(wc -c <large.html)" 50e3 500e3
    assert_contains "$(<large.html)" "the 256 of 300 nodes" "<title>node1, /mnt/drive4: "
    assert_equal "$(grep -c '^drive_info,' large.csv)" 1200
}
