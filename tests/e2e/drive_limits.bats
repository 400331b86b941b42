#!/usr/bin/env bats
# Kernels that refuse things, and limits that are too low.

load helpers

SMALL=(--block-size 256KiB --count 8 --verify --json)

setup_file() {
    require_lab
    lab_up
    lab_drive d1 size=2G
    PUBLIC=$(public_hw)
    export PUBLIC D1=$LAB/mnt/d1
}

teardown_file() {
    lab_down
}

teardown() {
    if [[ ${GROUP:-} ]]; then lab_wait 10 rmdir "$GROUP"; fi
}

@test "auto falls back to libaio and then to sync, and records why" {
    for denied in io_uring io_uring_enter; do
        capture deny "$denied" -- hwceil drive "$D1" --depth 4 "${SMALL[@]}"
        assert_status 0
        assert_jq '.drive[0] | .engine == "libaio" and (.engine_fallback | test("io_uring is refused"))'
    done
    capture deny io_uring aio -- hwceil drive "$D1" --depth 4 "${SMALL[@]}"
    assert_status 0
    assert_jq '.drive[0] | .engine == "sync" and (.engine_fallback | test("libaio")) and .read.operations == 8'
}

@test "an engine or polling that was asked for by name fails instead" {
    capture deny io_uring -- hwceil drive "$D1" --engine io_uring
    assert_refused "io_uring is refused"
    capture deny aio -- hwceil drive "$D1" --engine libaio
    assert_refused "libaio is refused"
    capture deny io_uring -- hwceil drive "$D1" --poll
    assert_refused "--poll needs io_uring"
}

@test "an ordinary user with little lockable memory runs unregistered, and with none runs libaio" {
    capture prlimit --memlock=1048576 setpriv --reuid=65534 --regid=65534 --clear-groups \
        "$PUBLIC" drive "$D1" --depth 8 "${SMALL[@]}"
    assert_status 0
    assert_jq '.drive[0] | .engine == "io_uring" and .registered_buffers == false and .read.operations == 8'
    # Whether rings count against the limit depends on the kernel.
    capture prlimit --memlock=0 setpriv --reuid=65534 --regid=65534 --clear-groups \
        "$PUBLIC" drive "$D1" "${SMALL[@]}"
    assert_status 0
    assert_jq '.drive[0] | .read.operations == 8 and
        (.engine == "io_uring" or (.engine_fallback | test("ulimit -l")))'
}

@test "a user who may not write or read there is told so" {
    mkdir -m 755 "$D1/roots"
    capture as_nobody "$PUBLIC" drive "$D1/roots"
    assert_refused "cannot write there"
    capture as_nobody "$PUBLIC" drive "$(lab_device d1)"
    assert_refused "cannot read" root
}

@test "a soft descriptor limit is raised, and a hard one is named" {
    many=(jbod "$D1" --threads 32 --block-size 32KiB --write-limit 2MiB --duration 0.1 --json)
    capture prlimit --nofile=30:1024 hwceil "${many[@]}"
    assert_status 0
    assert_jq '.jbod[0].threads == 32'
    capture prlimit --nofile=40:40 hwceil "${many[@]}"
    assert_refused "open files" "ulimit -n"
}

@test "too few AIO events are named" {
    threads=$(($(</proc/sys/fs/aio-max-nr) / 1024 + 1))
    ((threads <= 4096)) || skip "fs.aio-max-nr is above what one run can ask for"
    hw jbod "$D1" --engine libaio --threads "$threads" --depth 1024 --block-size 512 --dry-run
    assert_refused fs.aio-max-nr
}

@test "too little memory is named before any load" {
    hw drive "$D1" --block-size 1GiB --depth 1024
    assert_refused "of memory" "available memory"
    if [[ -d /sys/fs/cgroup/memory ]]; then
        GROUP=$(mktemp -d /sys/fs/cgroup/memory/hwceil.XXXXXX) limit=memory.limit_in_bytes
    else
        GROUP=$(mktemp -d /sys/fs/cgroup/hwceil.XXXXXX) limit=memory.max
    fi
    echo 128M >"$GROUP/$limit"
    # shellcheck disable=SC2016  # The inner shell expands these.
    limited=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$GROUP" hwceil)
    capture "${limited[@]}" jbod "$D1"
    assert_refused "cgroup's memory limit is 128 MiB"
    capture "${limited[@]}" drive "$D1" "${SMALL[@]}"
    assert_status 0

    # Files on a tmpfs count against the same limit.
    mount --mkdir -t tmpfs -o size=4G none "$D1/tmpfs"
    capture "${limited[@]}" drive "$D1/tmpfs" --json
    umount "$D1/tmpfs"
    assert_status 0
    assert_jq '.drive[0].read.working_set_bytes == 33554432'
}

@test "an address-space limit is named, or is enough" {
    capture prlimit --as=400000000 hwceil jbod "$D1" --threads 128
    assert_refused "ulimit -v"
    capture prlimit --as=600000000 hwceil jbod "$D1" --threads 32 --block-size 1MiB \
        --write-limit 32MiB --duration 0.1
    assert_status 0
}

@test "a file size limit makes the I/O wrap round" {
    capture prlimit --fsize=1048576 hwceil drive "$D1" "${SMALL[@]}"
    assert_status 0
    assert_jq '.drive[0].read | .operations == 8 and .working_set_bytes == 1048576'
}
