#!/usr/bin/env bats
# Builds with the optional parts turned off. This runs the code that an old distribution gets, but
# against this system's libraries.

load helpers

setup_file() {
    require_lab
    lab_up
    lab_drive d1 rate=40M
}

teardown_file() {
    lab_down
}

# The cases share a folder, so the second compiles only what differs.
build_with() {
    HW=$BATS_FILE_TMPDIR/build/hwceil
    cmake -S "$HWROOT" -B "${HW%/*}" -G Ninja -DCMAKE_BUILD_TYPE=None -DHWCEIL_WERROR=ON \
        -DHAVE_LIBNVME=OFF -DHAVE_LIBISAL=OFF "$@" >/dev/null
    nice -n 19 cmake --build "${HW%/*}" --target hwceil --parallel 2
}

@test "as on Ubuntu 22.04: io_uring by the calls of liburing 2.1, and no libnvme or ISA-L" {
    build_with -DHAVE_LIBURING=ON -DHAVE_LIBURING_2_3=OFF
    refute_contains "$(ldd "$HW")" libnvme libisal
    hw qualify --duration 1s --nodes 8 --nic 100Gbit --json "$LAB/mnt/d1"
    assert_status 0
    assert_jq '.ceiling.put.bytes_per_second > 0 and ([.. | .engine? | strings] - ["auto"] | unique) == ["io_uring"]'
    assert_jq '.cpu[0] | .built_without == "ISA-L" and .reed_solomon == null and .md5.bytes > 0'
}

@test "as on RHEL 8: libaio, and the result says why" {
    build_with -DHAVE_LIBURING=OFF
    refute_contains "$(ldd "$HW")" liburing
    hw drive --block-size 256KiB --count 8 --verify --json "$LAB/mnt/d1"
    assert_status 0
    assert_jq '.drive[0] | .engine == "libaio" and (.engine_fallback | test("built without io_uring"))'
    hw drive --engine io_uring "$LAB/mnt/d1"
    assert_refused "built without io_uring"
}
