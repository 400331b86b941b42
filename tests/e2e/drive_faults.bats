#!/usr/bin/env bats
# Drives that fail in mid-run, on every engine: the part is named, and the other results are kept.

load helpers

ENGINES=(io_uring libaio sync)

setup() {
    require_lab
    lab_up
}

teardown() {
    lab_down
}

has_written() {
    (($(awk '{ print $7 }' "/sys/block/$(basename "$(lab_device "$1")")/stat") >= $2))
}

# each_engine FAULT [DRIVE SETTING...]: runs jbod on a good drive and a bad one for each engine, all
# at once, and calls FAULT with the bad one's name when it has taken 2 MiB.
each_engine() {
    local engine runs=() sectors=()
    for engine in "${ENGINES[@]}"; do
        lab_drive "good-$engine" rate=4M size=64M fs=ext4
        if [[ ! -e $LAB/drives/$engine ]]; then lab_drive "$engine" rate=4M size=64M fs=ext4 "${@:2}"; fi
    done
    for engine in "${ENGINES[@]}"; do
        sectors+=("$(awk '{ print $7 }' "/sys/block/$(basename "$(lab_device "$engine")")/stat")")
        lab_spawn hwceil jbod "$LAB/mnt/good-$engine" "$LAB/mnt/$engine" --engine "$engine" --json \
            --threads 4 --block-size 128KiB --duration 2 --stall-timeout 2 --size 24MiB \
            >"$LAB/$engine.json" 2>/dev/null
        runs+=($!)
    done
    for i in "${!ENGINES[@]}"; do
        lab_wait 20 has_written "${ENGINES[i]}" $((sectors[i] + 4096))
        "$1" "${ENGINES[i]}"
    done
    STATUSES=''
    for run in "${runs[@]}"; do
        status=0
        wait "$run" || status=$?
        STATUSES+=$status
    done
}

# assert_named CODE PATTERN
assert_named() {
    local engine
    assert_equal "$STATUSES" 333
    for engine in "${ENGINES[@]}"; do
        jq -c '.findings[]' "$LAB/$engine.json"
        assert_jq "[.findings[] | select(.severity == \"fail\")] | length == 1 and (.[0] |
            .code == \"$1\" and .path == \"$LAB/mnt/$engine\" and (.message | test(\"$2\")) and .remedy)" \
            "$LAB/$engine.json"
        assert_jq '.incomplete and .ceiling == null, (.jbod[0] | .write.error and .drives[1].write.error,
            (.drives[0] | .write, .read | .error == null and (.bytes_per_second | near(4e6; 20))))' \
            "$LAB/$engine.json"
    done
}

shrink() {
    truncate -s 1M "$(lab_image "$1")" && losetup --set-capacity "$(lab_device "$1")"
}

@test "EIO" {
    each_engine shrink
    assert_named io-error "Input/output error|Read-only"
}

# A filesystem with open files cannot be remounted by hand, but it does that itself on an error.
remount_read_only() {
    mount -o remount,errors=remount-ro "$LAB/mnt/$1"
    echo test >"/sys/fs/ext4/$(basename "$(lab_device "$1")")/trigger_fs_error"
}

@test "a read-only remount" {
    each_engine remount_read_only
    assert_named io-error "Read-only|Input/output error"
}

reserve_the_rest() {
    fallocate -l "$(df --output=avail -B1 "$LAB/mnt/$1" | tail -n 1 | tr -d ' ')" "$LAB/mnt/$1/filler" || true
    (($(df --output=avail -B1 "$LAB/mnt/$1" | tail -n 1) < 1000000))
}

@test "a filesystem that fills up does not disturb the space that was reserved" {
    each_engine reserve_the_rest
    assert_equal "$STATUSES" 000
}

fill_pool() {
    reserve_the_rest "pool-$1"
}

@test "a thin drive whose pool fills up" {
    for engine in "${ENGINES[@]}"; do
        lab_drive "pool-$engine" size=64M fs=ext4
        lab_drive "$engine" rate=4M size=64M fs=ext4 "behind=pool-$engine"
    done
    each_engine fill_pool
    assert_named io-error "No space|Input/output error|Read-only"
}

@test "a frozen filesystem" {
    each_engine lab_drive_freeze
    assert_named stalled "no write completed in 2"
}

@test "a drive that stops answering" {
    each_engine lab_drive_stall
    assert_named stalled "no write completed in 2"
}
