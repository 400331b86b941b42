#!/bin/bash
# bench/objects-beside-minio.sh: whether the scratch folder disturbs a MinIO that uses the drives.
#
# `objects` runs on four drives the whole time, while MinIO formats them, scans them at its fastest,
# serves a verified mixed load, and heals. It takes about a minute.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

probe_until_told() {
    until [[ -e $LAB/enough ]]; do
        lab_run hwceil objects "$LAB/mnt/d{1...4}" --duration 4s --size 64MiB --json --quiet || true
    done >"$LAB/probes.json"
}

has_folder() {
    compgen -G "$LAB/mnt/d4/.hwceil-scratch-*/kept/0" >/dev/null
}

check() {
    bench_row "$1" "$2"
    bench_check "$1" "$2 == 0"
}

lab_up
for drive in d1 d2 d3 d4; do
    lab_drive "$drive" rate=20M
    lab_drive_iops "$drive" 1000
done
probe_until_told &
lab_wait 30 has_folder
lab_minio_drives 2 "$LAB/mnt/d{1...4}" MINIO_SCANNER_SPEED=fastest
lab_mc mb --quiet lab/kept >/dev/null
lab_mc cp --quiet "$HW" lab/kept/file >/dev/null
WARP_ACCESS_KEY=$LAB_S3_ACCESS_KEY WARP_SECRET_KEY=$LAB_S3_SECRET_KEY \
    hwceil s3 mixed --endpoint "$LAB_S3" --bucket kept --obj.size 64KiB --objects 50 --concurrent 2 \
    --verify --duration $((BENCH_QUICK ? 2 : 30))s --json --quiet >"$LAB/load.json" || true
lab_wait 30 has_folder
lab_mc ls --json lab >"$LAB/buckets.json"
lab_mc admin heal --json --recursive --force lab >"$LAB/heal.json"
lab_mc admin info --json lab >"$LAB/info.json"
touch "$LAB/enough"
wait

bench_machine
bench_header "of $(jq -s length "$LAB/probes.json") runs beside MinIO" count
check "failed or wrong S3 operations" "$(jq '.exit_status + .s3.errors' "$LAB/load.json")"
check "buckets that nobody made" "$(jq -s 'length - 1' "$LAB/buckets.json")"
check "items that needed healing" "$(jq -s '.[-1].items_healed' "$LAB/heal.json")"
check "drives that are not ok" "$(jq '4 - ([.info.servers[].drives[] | select(.state == "ok")] | length)' "$LAB/info.json")"
check "lines of errors in its log" "$(grep -ci 'error\|hwceil-scratch' "$LAB/log/minio" || true)"
check "bytes changed in an object" "$(lab_mc cat lab/kept/file | cmp -l - "$HW" 2>&1 | wc -l)"
check "runs that did not finish" "$(jq -s 'map(select(.exit_status > 1)) | length' "$LAB/probes.json")"
check "scratch folders left" "$(find "$LAB/mnt" -name '.hwceil-scratch-*' | wc -l)"
bench_finish
