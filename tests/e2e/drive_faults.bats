#!/usr/bin/env bats
# Drives that fail in mid-run, on every engine: the part is named, and the other results are kept.
# The runs overlap in setup_file, and each test judges those of one fault.

load helpers
load drive_helpers

ENGINES=(io_uring libaio sync)

shrink() {
    truncate -s 1M "$(lab_image "$1")" && losetup --set-capacity "$(lab_device "$1")"
}

# A filesystem with open files cannot be remounted by hand, but it does that itself on an error.
remount_read_only() {
    mount -o remount,errors=remount-ro "$LAB/mnt/$1" &&
        echo test >"/sys/fs/ext4/$(basename "$(lab_device "$1")")/trigger_fs_error"
}

reserve_the_rest() {
    fallocate -l "$(df --output=avail -B1 "$LAB/mnt/$1" | tail -n 1 | tr -d ' ')" "$LAB/mnt/$1/filler" || true
    (($(df --output=avail -B1 "$LAB/mnt/$1" | tail -n 1) < 1000000))
}

fill_pool() {
    reserve_the_rest "$1-pool"
}

# suffer FAULT ENGINE: runs jbod on a good drive and a bad one, and calls FAULT with the bad one's
# name when it has taken 1 MiB.
suffer() {
    local name=$1-$2 before run
    before=$(written_sectors "$name")
    background "$name" jbod "$LAB/mnt/$name-good" "$LAB/mnt/$name" --engine "$2" --threads 4 \
        --block-size 128KiB --duration 3 --stall-timeout 3 --size 24MiB
    run=$!
    lab_wait 30 has_written "$name" $((before + 2048)) && "$1" "$name" && touch "$LAB/$name.struck"
    finish "$name" "$run"
}

setup_file() {
    local fault engine name behind runs=()
    require_lab
    lab_up
    for fault in lab_drive_freeze lab_drive_stall fill_pool shrink remount_read_only reserve_the_rest; do
        for engine in "${ENGINES[@]}"; do
            name=$fault-$engine behind=''
            if [[ $fault == fill_pool ]]; then
                behind=$name-pool
                lab_drive "$behind" size=64M fs=ext4
            fi
            lab_drive "$name" rate=4000000 size=64M fs=ext4 "behind=$behind"
            lab_drive "$name-good" rate=4000000 size=64M fs=ext4
            suffer "$fault" "$engine" 3>&- &
            runs+=($!)
        done
    done
    wait "${runs[@]}"
}

teardown_file() {
    lab_down
}

recall_struck() {
    [[ -e $LAB/$1.struck ]] || fail "the fault could not be made: $1"
    recall "$1"
}

# assert_named FAULT CODE PATTERN
assert_named() {
    local engine
    for engine in "${ENGINES[@]}"; do
        recall_struck "$1-$engine"
        assert_status 3
        assert_jq "([.findings[] | select(.severity == \"fail\")] | length == 1 and (.[0] | .code == \"$2\" and
            .path == \"$LAB/mnt/$1-$engine\" and (.code != \"io-error\" or .errnum > 0) and
            (.message | test(\"$3\")) and .remedy)),"'
            .incomplete and .ceiling == null, (.jbod[0] | .write.error and .drives[1].write.error,
            (.drives[0] | .write, .read | .error == null and (.bytes_per_second | near(4e6; 20))))'
    done
}

@test "EIO" {
    assert_named shrink io-error "Input/output error|Read-only"
}

@test "a read-only remount" {
    assert_named remount_read_only io-error "Read-only|Input/output error"
}

@test "a filesystem that fills up does not disturb the space that was reserved" {
    for engine in "${ENGINES[@]}"; do
        recall_struck "reserve_the_rest-$engine"
        assert_status 0
    done
}

@test "a thin drive whose pool fills up" {
    assert_named fill_pool io-error "No space|Input/output error|Read-only"
}

@test "a frozen filesystem" {
    assert_named lab_drive_freeze stalled "no write completed in 3"
}

@test "a drive that stops answering" {
    assert_named lab_drive_stall stalled "no write completed in 3"
}
