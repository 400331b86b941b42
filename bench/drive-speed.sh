#!/usr/bin/env bash
# shellcheck disable=SC2317  # The runs are called through bench_pairs.
# bench/drive-speed.sh [DIRECTORY [CASE...]]
#
# drive and jbod beside dd and tuned fio, on a fast and idle disk (default /var/tmp) with 40 GiB
# free. Needs root. The cases are dd, deep, jbod and random; together they take about eight minutes.
#
# CPU is that of the whole process tree, with io_uring's workers, and leaves out start-up. Beside dd
# it is the difference between a long run and a short one. Beside fio, what start-up costs varies by
# more than the load does, so it is the difference between two moments of one run, in the cgroup's
# CPU time and in the device's own count of bytes. Throughput is each tool's own, from the same runs.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

WORK=$(mktemp -d "${1:-/var/tmp}/hwceil-bench.XXXXXX")
NOTES=$(mktemp -d)
GROUP=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET)
GROUP=$(mktemp -d "$GROUP/hwceil-bench.XXXXXX")
trap 'rm -rf "$WORK" "$NOTES"; rmdir "$GROUP"' EXIT
STAT=/sys/dev/block/$(stat -c %Hd:%Ld "$WORK")/stat
[[ -e $STAT ]] || bench_fail "$WORK is not on a block device"
CASES=("${@:2}")
((${#CASES[@]})) || CASES=(dd deep jbod random)
RUN_SECONDS=4 SETTLE_SECONDS=0.7 SAMPLE_SECONDS=2.5
PIN=()

# A run only saves its output, so that reading it is not counted as the run's CPU.
ours() {
    "${PIN[@]}" hwceil "$@" "$WORK" --json 2>/dev/null >"$NOTES/run"
}

theirs() {
    GLIBC_TUNABLES=glibc.malloc.hugetlb=1 "${PIN[@]}" fio --name=peer --directory="$WORK" \
        --direct=1 --thread --group_reporting --output-format=json --output="$NOTES/run" "$@"
}

# snapshot read|write: sets SECTORS and MICROSECONDS, without starting a process.
snapshot() {
    local fields
    read -ra fields <"$STAT" && read -r _ MICROSECONDS <"$GROUP/cpu.stat" || return
    if [[ $1 == read ]]; then SECTORS=${fields[2]}; else SECTORS=${fields[6]}; fi
}

# cost SIDE DIRECTION RATE_JQ COMMAND...: prints CPU seconds a GB, and notes the run's rate.
cost() {
    local run sectors microseconds
    snapshot "$2" && sectors=$SECTORS || return
    (echo "$BASHPID" >"$GROUP/cgroup.procs" && "${@:4}") >&2 &
    run=$!
    while snapshot "$2" && ((SECTORS - sectors < 32768)) && [[ -e /proc/$run ]]; do sleep 0.05; done
    sleep "$SETTLE_SECONDS"
    snapshot "$2" && sectors=$SECTORS microseconds=$MICROSECONDS
    sleep "$SAMPLE_SECONDS"
    snapshot "$2"
    wait "$run" && jq -e "$3" "$NOTES/run" >>"$NOTES/$1.rates" || return
    bench_calc "($MICROSECONDS - $microseconds) / 1e6 / (($SECTORS - $sectors) * 512 / 1e9)"
}

# our_cost DIRECTION SIZE ARGUMENT...
our_cost() {
    local options=(--size "$2" --duration "$RUN_SECONDS")
    if [[ $1 == read ]]; then options+=(--write-limit "$2"); fi
    cost ours "$1" "(.drive // .jbod)[0].$1.bytes_per_second" ours "${@:3}" "${options[@]}"
}

# fio_cost DIRECTION OPTION...: writes go to fresh files, as ours do, and reads to written ones.
fio_cost() {
    local options=(--time_based "--runtime=$RUN_SECONDS")
    if [[ $1 == write ]]; then options+=(--unlink=1 --end_fsync=1); fi
    cost theirs "$1" ".jobs[0].$1.bw_bytes" theirs "${@:2}" "${options[@]}"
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

# The rates are those of 64 blocks. CPU, for writing and reading together, is from LONG_COUNT less
# 64. Fewer blocks would cost hwceil less than its start-up varies by.
LONG_COUNT=1024
EXTRA_GB=$(bench_calc "2 * ($LONG_COUNT - 64) * 16777216 / 1e9")

our_dd_cost() {
    local cpu
    bench_measure ours drive && cpu=$BENCH_CPU || return
    jq -e '.drive[0].write.bytes_per_second' "$NOTES/run" >>"$NOTES/ours.write"
    jq -e '.drive[0].read.bytes_per_second' "$NOTES/run" >>"$NOTES/ours.read"
    bench_measure ours drive --count "$LONG_COUNT" --duration 10m || return
    bench_calc "($BENCH_CPU - $cpu) / $EXTRA_GB"
}

dd_cost() {
    local cpu
    bench_measure dd_run 64 && cpu=$BENCH_CPU || return
    awk -v notes="$NOTES" '/copied/ {
        printf "%.0f\n", $1 / $(NF - 3) >>(notes "/theirs." (seen++ ? "read" : "write")) }' "$NOTES/dd"
    bench_measure dd_run "$LONG_COUNT" || return
    bench_calc "($BENCH_CPU - $cpu) / $EXTRA_GB"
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
    eval "theirs $shape --rw=write"
    for engine in "$URING" --ioengine=libaio --ioengine=psync; do
        rate=0
        for direction in write read; do
            eval "theirs $shape $engine --rw=$direction --time_based --ramp_time=1 --runtime=2"
            rate=$((rate + $(jq ".jobs[0].$direction.bw_bytes" "$NOTES/run")))
        done
        if ((rate > best_rate)); then best=$engine best_rate=$rate; fi
    done
    rm -f "$WORK"/*
    engine=${best#*=}
    both_ways "jbod, 64 threads of 4 MiB, beside fio ${engine%% *}" jbod "$shape $best"
}

# A request costs more on a core that does not take the disk's interrupts, so both get the same one.
case_random() {
    local PIN=(taskset --cpu-list "$(($(nproc) - 1))")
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
