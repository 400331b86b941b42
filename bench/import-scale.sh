#!/usr/bin/env bash
# bench/import-scale.sh: the CPU time and memory that `report` takes for each tool's text, at one
# size and at ten times that, for warp's log on standard input, and for MinIO's settings in `plan`.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

runs=$((BENCH_QUICK ? 20 : 400)) rows=$((BENCH_QUICK ? 3000 : 300000))
samples=$HWROOT/tests/samples/import
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# repeated SAMPLE COUNT: each copy is of other hosts.
repeated() {
    awk -v count="$2" '{ lines[NR] = $0 } END {
        for (copy = 1; copy <= count; copy++)
            for (i = 1; i <= NR; i++) {
                line = lines[i]
                gsub(/node1/, "node" copy "a", line)
                gsub(/192\.0\.2\.12/, "10.1." int(copy / 250) "." copy % 250, line)
                print line
            }
    }' "$samples/$1"
}

warp_log() {
    awk -v count="$1" 'BEGIN {
        print "idx\tthread\top\tclient_id\tn_objects\tbytes\tendpoint\tfile\terror\tstart\tfirst_byte\tend\tduration_ns"
        for (i = 0; i < count; i++)
            printf "%d\t%d\tPUT\tc\t1\t1048576\thttp://node%d:9000\t%064d\t\t2024-01-01T00:00:00Z\t\t2024-01-01T00:00:01Z\t1\n", i, i % 32, i % 4, i
    }'
}

# minio_settings FORM COUNT: as many nodes, with 16 endpoints each, listed one by one.
minio_settings() {
    awk -v form="$1" -v count="$2" 'BEGIN {
        printf form == "yaml" ? "version: v2\npools:\n- args:\n" : "MINIO_VOLUMES=\""
        for (i = 0; i < 16 * count; i++)
            printf "  %s http://node%d:9000/mnt/disk%d\n", form == "yaml" ? "-" : "", i / 16, i % 16
        print form == "yaml" ? "" : "\""
    }'
}

# cost COMMAND...: the CPU seconds and the peak MB of reading what COMMAND prints.
cost() {
    "$@" | command time -q -o "$scratch/cost" -f '%U %S %M' hwceil "${reader[@]}" --json >/dev/null ||
        (($? == 1)) || bench_fail "$* was not read"
    awk '{ printf "%.2f %.1f\n", $1 + $2, $3 / 1000 }' "$scratch/cost"
}

# row LABEL MOST-MEMORY-GROWTH COUNT COMMAND...: COMMAND takes the count last.
row() {
    local small large
    small=$(cost "${@:4}" "$3") large=$(cost "${@:4}" $((10 * $3)))
    bench_row "$1" "$3" "${small% *}, ${large% *}" "${small#* }, ${large#* }"
    # Time is counted in hundredths of a second, and a square would be a hundred times as much.
    bench_check "$1 takes time in proportion" "${large% *} <= 15 * (${small% *} + 0.01)"
    bench_check "$1 takes memory in proportion" "${large#* } <= $2 * ${small#* }"
}

bench_header input "runs or rows" "CPU seconds, at that and ten times" "peak MB"
reader=(report -)
for sample in iperf3-parallel iperf2 fio-text warp-mixed mc-perf iozone elbencho; do
    row "$sample" 10 "$runs" repeated "$sample.txt"
done
row "warp's log" 1.2 "$rows" warp_log
reader=(plan --drive-read 2GB/s --drive-write 1GB/s --minio-config -)
for form in env yaml; do
    row "MinIO's $form" 10 "$runs" minio_settings "$form"
done
bench_finish
