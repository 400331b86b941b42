#!/usr/bin/env bash
# shellcheck disable=SC2317  # The runs are called through bench_pairs.
# bench/drive-speed.sh [DIRECTORY [CASE...]]
#
# drive and jbod beside dd and tuned fio, on a fast disk (default /var/tmp) with 10 GiB free.
# The cases are dd, deep, jbod and random; together they take about ten minutes.
#
# CPU is that of the whole process tree, and is the difference between a long run and a short one
# over files of the same size, so start-up and clean-up cancel. hwceil always writes and then reads:
# its read runs differ only in --duration, and its write runs only in --write-limit, with the CPU
# of the read window taken off both. Throughput is that of the same long runs.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

WORK=$(mktemp -d "${1:-/var/tmp}/hwceil-bench.XXXXXX")
NOTES=$(mktemp -d)
trap 'rm -rf "$WORK" "$NOTES"' EXIT
CASES=("${@:2}")
((${#CASES[@]})) || CASES=(dd deep jbod random)
LONG=$((BENCH_QUICK ? 2 : 4)) SHORT=1

# A run only saves its output, so that reading it is not counted as the run's CPU.
ours() {
    hwceil "$@" "$WORK" --json 2>/dev/null >"$NOTES/run"
}

theirs() {
    GLIBC_TUNABLES=glibc.malloc.hugetlb=1 fio --name=peer --directory="$WORK" --direct=1 --thread \
        --group_reporting --output-format=json --output="$NOTES/run" "$@"
}

# cost SIDE BYTES_JQ RATE_JQ SHORT LONG [OTHER_CPU_JQ]: prints CPU seconds a GB, and notes the long
# run's rate.
cost() {
    local short point="{cpu: (\$cpu - (${6:-0})), bytes: ($2)}"
    bench_measure eval "$4" && short=$(jq --argjson cpu "$BENCH_CPU" "$point" "$NOTES/run") || return
    bench_measure eval "$5" && jq -e "$3" "$NOTES/run" >>"$NOTES/$1.rates" || return
    jq --argjson cpu "$BENCH_CPU" --argjson short "$short" \
        "$point"' | (.cpu - $short.cpu) / (.bytes - $short.bytes) * 1e9' "$NOTES/run"
}

# our_cost DIRECTION SIZE ARGUMENT...
our_cost() {
    local run="ours ${*:3} --size $2" short long other=0
    if [[ $1 == write ]]; then
        other='(.drive // .jbod)[0].read.cpu_seconds'
        short="$run --duration $LONG --write-limit $2" long="$run --duration $LONG"
    else
        short="$run --write-limit $2 --duration $SHORT" long="$run --write-limit $2 --duration $LONG"
    fi
    cost ours "(.drive // .jbod[0].drives)[0].$1.total_bytes" \
        "(.drive // .jbod)[0].$1.bytes_per_second" "$short" "$long" "$other"
}

# fio_cost read|write OPTION...: writes go to fresh files, as ours do, and reads to written ones.
fio_cost() {
    local run="theirs ${*:2}" short long
    if [[ $1 == write ]]; then
        short="$run --unlink=1 --end_fsync=1" long="$short --time_based --runtime=$LONG"
    else
        short="$run --time_based --runtime=$SHORT" long="$run --time_based --runtime=$LONG"
    fi
    cost theirs ".jobs[0].$1.io_bytes" ".jobs[0].$1.bw_bytes" "$short" "$long"
}

next_noted() {
    head -n 1 "$NOTES/$1" && sed -i 1d "$NOTES/$1"
}

# compare LABEL LEAST_THROUGHPUT MOST_CPU OURS THEIRS
compare() {
    bench_pairs "$4" "$5"
    bench_pairs_row "$1: CPU" s/GB 1 max "$3"
    bench_pairs "next_noted ours.rates" "next_noted theirs.rates" 2>/dev/null
    bench_pairs_row "$1: throughput" GB/s 1e9 min "$2"
    rm -f "$WORK"/*
}

# dd_run COUNT: writes, flushes and reads as hwceil does, and saves the two summaries.
dd_run() {
    {
        LC_ALL=C dd if=/dev/zero of="$WORK/dd" bs=16M count="$1" oflag=direct conv=fdatasync &&
            LC_ALL=C dd if="$WORK/dd" of=/dev/null bs=16M iflag=direct
    } 2>"$NOTES/dd" && rm "$WORK/dd"
}

# The rates are those of 64 blocks. CPU, for writing and reading together, is from 256 less 64.
our_dd_cost() {
    local cpu
    bench_measure ours drive && cpu=$BENCH_CPU || return
    jq -e '.drive[0].write.bytes_per_second' "$NOTES/run" >>"$NOTES/ours.write"
    jq -e '.drive[0].read.bytes_per_second' "$NOTES/run" >>"$NOTES/ours.read"
    bench_measure ours drive --count 256 --duration 10m || return
    bench_calc "($BENCH_CPU - $cpu) / (2 * 192 * 16777216) * 1e9"
}

dd_cost() {
    local cpu
    bench_measure dd_run 64 && cpu=$BENCH_CPU || return
    awk -v notes="$NOTES" '/copied/ {
        printf "%.0f\n", $1 / $(NF - 3) >>(notes "/theirs." (seen++ ? "read" : "write")) }' "$NOTES/dd"
    bench_measure dd_run 256 || return
    bench_calc "($BENCH_CPU - $cpu) / (2 * 192 * 16777216) * 1e9"
}

case_dd() {
    local direction
    bench_pairs our_dd_cost dd_cost
    bench_pairs_row "drive, 16 MiB x 64, beside dd: CPU" s/GB 1 max 0.5
    for direction in write read; do
        bench_pairs "next_noted ours.$direction" "next_noted theirs.$direction" 2>/dev/null
        bench_pairs_row "drive, 16 MiB x 64, beside dd, $direction: throughput" GB/s 1e9 min 1.0
    done
}

# both_ways LABEL OUR_ARGUMENTS FIO_OPTIONS
both_ways() {
    compare "$1, write" 0.98 0.7 "our_cost write 1GiB $2" "fio_cost write --rw=write $3"
    eval "theirs --rw=write $3"
    compare "$1, read" 0.98 1.0 "our_cost read 1GiB $2" "fio_cost read --rw=read $3"
}

URING="--ioengine=io_uring --fixedbufs --registerfiles"

case_deep() {
    both_ways "drive, 4 MiB, depth 16, beside fio io_uring" \
        "drive --block-size 4MiB --depth 16 --count 0" "$URING --bs=4M --iodepth=16 --size=1G"
}

# fio gets whichever of its engines moves the most here, writing and reading.
case_jbod() {
    local shape="--bs=4M --numjobs=64 --size=16M" engine best='' best_rate=0 rate direction
    for engine in "$URING" --ioengine=libaio --ioengine=psync; do
        rate=0
        for direction in write read; do
            eval "theirs $shape $engine --rw=$direction --time_based --runtime=$SHORT"
            rate=$((rate + $(jq ".jobs[0].$direction.bw_bytes" "$NOTES/run")))
        done
        if ((rate > best_rate)); then best=$engine best_rate=$rate; fi
    done
    rm -f "$WORK"/*
    engine=${best#*=}
    both_ways "jbod, 64 threads of 4 MiB, beside fio ${engine%% *}" jbod "$shape $best"
}

case_random() {
    theirs --rw=write --bs=4M --size=128M
    compare "4 KiB random reads, depth 128, beside fio io_uring" 1.0 0.9 \
        "our_cost read 128MiB drive --block-size 4KiB --pattern random --depth 128 --count 0" \
        "fio_cost read $URING --rw=randread --bs=4k --iodepth=128 --size=128M --norandommap \
            --iodepth_batch_submit=32 --iodepth_batch_complete_min=32 --iodepth_batch_complete_max=128"
}

bench_machine
bench_pairs_header peer
for name in "${CASES[@]}"; do "case_$name"; done
bench_finish
