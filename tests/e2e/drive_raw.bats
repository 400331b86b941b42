#!/usr/bin/env bats
# Raw devices: read unless told otherwise, and overwritten only when blank.

load helpers
load drive_helpers

setup() {
    require_lab
    lab_up
    lab_drive raw fs=none size=34M
    DEVICE=$(lab_device raw) IMAGE=$(lab_image raw)
}

teardown() {
    if [[ ${STACKED:-} ]]; then losetup --detach "$STACKED"; fi
    lab_down
}

destroy() {
    hw drive "$@" --destroy-data --yes --block-size 1MiB --count 40 --json
}

assert_blank() {
    cmp --bytes=34M "$IMAGE" /dev/zero
}

@test "without --destroy-data a device is only read, and zeros are called unwritten" {
    HWCEIL_DESTROY_DATA=1 HWCEIL_YES=1 hw drive "$DEVICE" --block-size 1MiB --count 8 --json
    assert_status 0
    assert_jq '(.drive[0] | .write == null and .read.unwritten), .ceiling == null,
        (codes("warn") | contains(["unwritten"]))'
    assert_blank
}

@test "--destroy-data lists the device and asks, and anything but yes writes nothing" {
    hw drive "$DEVICE" --destroy-data --block-size 1MiB <<<no
    assert_status 2
    assert_contains "$stderr" "will overwrite $DEVICE"
    hw jbod "$DEVICE" --destroy-data --yes --threads 2 --dry-run --json
    assert_jq ".plan.items[0] | .destroys and .device == \"$DEVICE\""
    assert_blank
}

@test "a blank device is measured with data that does not compress, its ends untouched" {
    destroy "$DEVICE" --verify
    assert_status 0
    assert_jq '.drive[0] | .write.operations == 40 and .read.working_set_bytes == 33554432'
    cmp --bytes=1M "$IMAGE" /dev/zero
    cmp --bytes=1M --ignore-initial=33M:0 "$IMAGE" /dev/zero
    assert_between "$(tail -c +1048577 "$IMAGE" | head -c 4M | gzip -1 | wc -c)" 4194304 5e6
    hw drive "$DEVICE" --block-size 1MiB --count 8 --json
    assert_jq '.drive[0].read.unwritten == null'
}

@test "jbod qualifies blank devices together" {
    lab_drive raw2 fs=none size=34M sector=4096 rate=10M
    lab_drive_rate raw 10M
    capture lab_run hwceil jbod "$DEVICE" "$(lab_device raw2)" --destroy-data --yes --verify \
        --threads 4 --block-size 256KiB --duration 1 --json
    assert_status 0
    assert_jq '.jbod[0].drives[] | .write, .read | .bytes_per_second | near(10e6; 15)'
}

@test "a device with a signature, a partition table or a user is refused and unchanged" {
    mkswap --quiet "$DEVICE"
    before=$(sha256sum <"$IMAGE")
    destroy "$DEVICE"
    assert_refused "signature (swap)"
    assert_equal "$(sha256sum <"$IMAGE")" "$before"
    wipefs --quiet --all "$DEVICE"

    # One DOS partition, from sector 2048.
    printf '\x00\x00\x00\x00\x83\x00\x00\x00\x00\x08\x00\x00\x00\x20\x00\x00' |
        dd of="$DEVICE" bs=1 seek=446 conv=notrunc status=none
    printf '\x55\xaa' | dd of="$DEVICE" bs=1 seek=510 conv=notrunc,fsync status=none
    destroy "$DEVICE"
    assert_refused partition
    dd if=/dev/zero of="$DEVICE" bs=4K count=1 conv=fsync status=none

    addpart "$DEVICE" 1 2048 8192 2>/dev/null && {
        destroy "$DEVICE"
        delpart "$DEVICE" 1
        assert_refused "has partitions"
    }

    STACKED=$(losetup --find --show "$DEVICE")
    destroy "$DEVICE"
    assert_refused "held by ${STACKED##*/}"

    lab_drive used size=64M fs=ext4
    destroy "$(lab_device used)"
    assert_refused "mounted or in use"
}

@test "one device under two names is refused" {
    ln -s "$DEVICE" "$BATS_TEST_TMPDIR/alias"
    destroy "$DEVICE" "$BATS_TEST_TMPDIR/alias"
    assert_status 2
    assert_blank
}

@test "--read-only on a directory reads the device under it" {
    lab_drive fs size=64M fs=ext4
    mount -o remount,ro "$LAB/mnt/fs"
    before=$(sha256sum <"$(lab_image fs)")
    hw drive "$LAB/mnt/fs" --read-only --block-size 1MiB --count 8 --json
    assert_status 0
    assert_jq '.drive[0] | .write == null and .read.device_bytes >= 8388608'
    assert_equal "$(sha256sum <"$(lab_image fs)")" "$before"
}

has_data_at() {
    refute cmp --quiet --bytes=4K --ignore-initial="$2:0" "$(lab_image "$1")" /dev/zero 2>/dev/null
}

# damaged_run ENGINE BYTES [OPTION...]: once 1.5 MiB is written, flips a bit there or zeroes BYTES.
damaged_run() {
    local name=$1$2 image byte run
    image=$(lab_image "$name")
    background "$name" drive "$(lab_device "$name")" --destroy-data --yes --engine "$1" \
        --block-size 256KiB --count 24 "${@:3}"
    run=$!
    lab_wait 20 has_data_at "$name" 2M
    if (($2 == 1)); then
        byte=$(od -An -tu1 -j 1572964 -N1 "$image")
        printf '%b' "\\x$(printf %02x $((byte ^ 1)))" | dd of="$image" bs=1 seek=1572964 conv=notrunc status=none
    else
        dd if=/dev/zero of="$image" bs="$2" count=1 seek=1572864 oflag=seek_bytes conv=notrunc status=none
    fi
    finish "$name" "$run"
}

@test "--verify finds one flipped bit, and the sampled stamps find a lost block" {
    runs=()
    for engine in io_uring libaio sync; do
        for bytes in 1 262144; do lab_drive "$engine$bytes" fs=none size=8M write=3000000; done
        damaged_run "$engine" 1 --verify 3>&- &
        runs+=($!)
        damaged_run "$engine" 262144 3>&- &
        runs+=($!)
    done
    wait "${runs[@]}"
    for engine in io_uring libaio sync; do
        recall "${engine}1"
        assert_status 1
        assert_jq '.findings[] | select(.code == "corruption") | .message | test("1 of 24.*byte 1572964")'
        recall "${engine}262144"
        assert_status 1
        assert_jq 'codes("fail") == ["corruption"] and .drive[0].read.corrupt_blocks == 1'
    done
}

@test "random I/O ranges over the whole device, however small the count" {
    hw drive "$DEVICE" --destroy-data --yes --pattern random --block-size 4KiB --count 64 --verify --json
    assert_status 0
    assert_jq '.drive[0].read | .operations == 64 and .working_set_bytes == 262144'
    refute cmp --quiet --bytes=16M --ignore-initial=17M:0 "$IMAGE" /dev/zero
    cmp --bytes=1M --ignore-initial=33M:0 "$IMAGE" /dev/zero
}
