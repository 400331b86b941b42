#!/usr/bin/env bash
# Times `scripts/run` from a fresh clone in a minimal Debian root that has no compiler and no
# package lists: installing, building and the first report. Needs root and a Debian mirror.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"

lab_up
lab_root
find "$LAB/root/var/lib/apt/lists" -type f -delete
git clone --quiet "file://$HWROOT" "$LAB/root/root/hwceil"
lab_drive work size=8G
mount --bind "$LAB/mnt/work" "$LAB/root/mnt"

bench_measure lab_chroot env --chdir=/mnt /root/hwceil/scripts/run >"$LAB/report"
cat "$LAB/report" >&2
grep -q PUT "$LAB/report" || bench_fail "scripts/run printed no report"

bench_header case "wall time" "CPU time" target
bench_row "install, build and qualify" "$(bench_calc "$BENCH_WALL" 0) s" \
    "$(bench_calc "$BENCH_CPU" 0) s" "under 120 s"
bench_check "scripts/run on a bare system" "$BENCH_WALL < 120"
bench_finish
