#!/bin/bash
# bench/objects-speed.sh: small objects a second on a drive in memory, against fio.
#
# fio's nearest equivalent has as many threads. For a PUT it creates a file in a folder of the
# thread's own, writes 4 KiB with O_DSYNC and closes it; hwceil also makes two folders, renames and
# removes a folder. For a GET it opens a file at random, reads it with O_DIRECT and closes it.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

ours() {
    hwceil objects "$LAB/mnt/$drive" --duration 2s --size 900MiB --json --quiet |
        jq ".objects[0].drives[0].sizes[0].$1.operations_per_second"
}

theirs() {
    local folder=$LAB/mnt/$drive/fio way=write more=(--create_on_open=1 --sync=dsync)
    if [[ $1 == get ]]; then
        way=read more=(--direct=1 --file_service_type=random --time_based --runtime=250ms --invalidate=0)
    fi
    mkdir -p "$folder"/{0..31}
    # shellcheck disable=SC2016  # These are fio's variables.
    fio --name=objects --directory="$folder" --filename_format='$jobnum/$filenum' --thread --numjobs=32 \
        --nrfiles=220 --openfiles=1 --filesize=4k --bs=4k --rw="$way" --ioengine=sync --fallocate=none \
        --fadvise_hint=0 --group_reporting --output-format=json "${more[@]}" | jq ".jobs[0].$way.iops"
    rm -r "$folder"
}

lab_up
lab_drive xfs size=2G
mkdir "$LAB/mnt/tmpfs"
bench_machine
bench_pairs_header fio
for drive in xfs tmpfs; do
    for op in put get; do
        bench_pairs "ours $op" "theirs $op"
        bench_pairs_row "4 KiB ${op^^}s, $drive" "k/s" 1000 min 1
    done
done
bench_finish
