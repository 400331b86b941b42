#!/usr/bin/env bash
# bench/fuzz.sh [SECONDS [NAME...]]: builds the libFuzzer targets in build-fuzz/, under ASan and
# UBSan, and runs each (or those named) for SECONDS, default 600, $FUZZ_JOBS at a time. What they
# learn is kept in build-fuzz/corpus for the next run.
set -euo pipefail
# shellcheck source=bench/lib.sh
source "$(dirname "$(readlink -f "$0")")/lib.sh"

seconds=${1:-$((BENCH_QUICK ? 3 : 600))}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || bench_fail "usage: bench/fuzz.sh [SECONDS [NAME...]]"
build=$HWROOT/build-fuzz
names=("${@:2}")
if ((${#names[@]} == 0)); then
    mapfile -t names < <(basename --suffix _fuzz.c "$HWROOT"/tests/fuzz/*_fuzz.c)
fi

cmake -S "$HWROOT" -B "$build" -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS=-O1 -DHWCEIL_TESTS=ON -DHWCEIL_FUZZ=ON -DHWCEIL_SANITIZE=address,undefined \
    >/dev/null
cmake --build "$build" --parallel "${FUZZ_JOBS:-$(nproc)}" --target "${names[@]/%/_fuzz}" >&2

run_target() {
    local result=clean
    echo "fuzzing $1 for $seconds s" >&2
    FUZZ_CORPUS=$build/corpus/$1 "$HWROOT/tests/fuzz/run" "$build" "$1" "$seconds" \
        >"$build/$1.log" 2>&1 || result=FAILED
    echo "$result" >"$build/$1.result"
}

for name in "${names[@]}"; do
    while (($(jobs -rp | wc -l) >= ${FUZZ_JOBS:-$(nproc)})); do wait -n; done
    run_target "$name" &
done
wait

bench_header target seconds inputs "edges reached" result
for name in "${names[@]}"; do
    result=$(<"$build/$name.result")
    bench_row "$name" "$seconds" \
        "$(sed -n 's/^stat::number_of_executed_units: *//p' "$build/$name.log")" \
        "$(sed -n 's/.* cov: \([0-9]*\) .*/\1/p' "$build/$name.log" | tail -1)" "$result"
    bench_check "$name finds nothing (see build-fuzz/$name.log)" "\"$result\" == \"clean\""
done
bench_finish
