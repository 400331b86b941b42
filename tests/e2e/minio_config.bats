#!/usr/bin/env bats
# MinIO's settings and volumes, and warp's command lines, as people have them.

load helpers
load import

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$HWROOT"/tests/samples/minio/* .
    unset "${!AWS_@}" "${!WARP_@}"
}

plan() {
    hw plan --json --drive-read 2GB/s --drive-write 1GB/s --nic 100Gbit --minio-config "$@"
    refute_contains "$output$stderr" example-password
}

# plans FILE EXPR: EXPR holds of the ceiling, however the file was saved or pasted.
plans() {
    local file
    save_variants "$1"
    for file in "$1"{,.crlf,.bom,.utf16,.quoted}; do
        plan "$file"
        assert_status 0
        assert_jq "def shape: [.nodes, .drives, .data, .parity]; .ceiling | $2"
    done
}

refuses() {
    cat >config
    plan config
    assert_refused "$1"
}

# volumes NAME: the sample's volumes, moved to this test's folder.
volumes() {
    sed "s|/mnt|$PWD|g" "$1.txt"
}

@test "the environment file gives the nodes, drives and parity" {
    plans minio-env.env 'shape == [4, 16, 13, 3] and .put.bytes_per_second == 12994795023 and
        .get.bytes_per_second == 28566524802'
    plan minio-env.env --parity 2 --nodes 8 --require-drives 4
    assert_status 0
    assert_jq '.ceiling | [.nodes, .drives, .parity] == [8, 32, 2]'
}

@test "it is read as systemd and a shell read it" {
    cat >config <<'EOT'
# MINIO_VOLUMES="/old{1...2}"
MINIO_VOLUMES=/overridden
MINIO_ROOT_PASSWORD=it's-example-password
export MINIO_VOLUMES='http://a{1...4}/d{1...4} \
    http://b{1...2}/d{1...4}' # two pools
MINIO_ERASURE_SET_DRIVE_COUNT = 8 # by hand
EOT
    plans config '[.pools[] | shape] == [[4, 16, 4, 4], [2, 8, 4, 4]]'
}

@test "sets go by the leftmost of nested ranges" {
    plans nested.env 'shape == [6, 48, 12, 4] and .put.bytes_per_second == 35519327075'
}

@test "YAML gives pools of endpoints that count as listed, also in a saved plan" {
    plans minio-v2.yaml '[.pools[] | shape] == [[6, 48, 12, 4], [4, 16, 4, 4]]'
    plans minio-v1.yaml '[.pools[] | shape] == [[6, 48, 12, 4], [2, 8, 4, 4]]'
    plan minio-v2.yaml --down 1node -o plan.json
    assert_jq '.ceiling.get.bytes_per_second > 0'
    hw report --json plan.json
    assert_jq '[.ceiling.pools[].set_size] == [16, 8]'
}

@test "bad settings are refused by line, with nothing run and no secret shown" {
    refuses 'line 1: a quote is never closed' <<<$'MINIO_VOLUMES="/d\nMINIO_ROOT_PASSWORD=example-password'
    refuses 'line 1: a volume is neither' <<<$'MINIO_VOLUMES="/d\nMINIO_ROOT_PASSWORD="example-password'
    refuses 'has a login' <<<'MINIO_VOLUMES=http://me:example-password@a/d'
    refuses 'nothing is expanded or run' <<<"MINIO_VOLUMES=\"/d\$(touch ran)\""
    [[ ! -e ran ]]
    refuses 'does not set MINIO_VOLUMES' <<<'MINIO_ROOT_PASSWORD=example-password'
    refuses 'from a YAML file' <<<'MINIO_OPTS="--config /etc/minio/config.yaml"'
    refuses 'line 2: MINIO_STORAGE_CLASS' <<<$'MINIO_VOLUMES=/d\nMINIO_STORAGE_CLASS_STANDARD=example-password'
    refuses 'would refuse 17 drives' <<<'MINIO_VOLUMES=http://n{1...17}/d'
    refuses 'is not YAML: line' <<<'rootPassword: "example-password'
    refuses 'line 1: a volume' <<<$'rootPassword: &p example-password\npools: [[*p]]\nversion: v1'
    refuses 'must be v1 or v2' <<<'pools: [[/d]]'
}

@test "settings past a limit are refused" {
    head -c 5000000 /dev/zero | tr '\0' '#' >large
    refuses '4 MiB' <large
    refuses 'deeper than the limit of 16' < <(head -c 1000000 /dev/zero | tr '\0' '[')
    refuses 'aliases than the limit of 1000' < <(echo '- &a x' && yes -- '- *a' | head -n 1000)
    refuses 'entries than the limit of 100000' < <(yes -- '- x' | head -n 100000)
}

@test "report puts measured drives in the file's pools, or projects them to it" {
    local drive
    for drive in {a,b}{1..4}; do
        echo "root@node1:~# dd if=/dev/zero of=/mnt/$drive/test bs=1M count=1024 oflag=direct"
        printf '1024+0 records %s\n' in out
        echo '1073741824 bytes (1.1 GB, 1.0 GiB) copied, 1 s, 1.1 GB/s'
    done >dd.txt
    echo 'MINIO_VOLUMES="http://node1.example.net/mnt/a{1...4}/minio http://node1.example.net/mnt/b{1...4}/minio"' >config
    hw report --json dd.txt --minio-config config -o pools.json
    assert_jq '[.ceiling.pools[] | .set_size] == [4, 4]'
    hw report --json pools.json --nodes 4
    assert_jq '.ceiling | [.nodes, .drives] == [4, 32]'
    hw report --json dd.txt --minio-config nested.env
    assert_jq '.ceiling | [.nodes, .drives, .set_size, .projected_from] == [6, 48, 16, 1]'
    hw report dd.txt --minio-config minio-v2.yaml
    assert_refused '/mnt/disk1 on node1 was not measured'
}

@test "each local value with a range is a pool" {
    mkdir {a,b}{1..4}
    echo "MINIO_VOLUMES=\"$(volumes local-pools)\"" >config
    hw qualify --dry-run --json "$(volumes local-pools)"
    assert_jq '[.topology.pools[].paths | length] == [4, 4]'
    hw qualify --dry-run --json --minio-config config
    assert_jq '[.topology.pools[].paths | length] == [4, 4]'
}

@test "a last folder that is missing after the range is measured in its parent" {
    mkdir disk{1..4}
    hw qualify --dry-run --json "$(volumes subfolder)"
    assert_status 0
    assert_jq '([.plan.items[].path // empty] | unique) == .topology.pools[0].paths and
        (.topology.pools[0].paths | length == 4 and all(test("disk[1-4]$")))'
    assert_equal "$(find disk? -mindepth 1)" ''
    local missing
    for missing in 'disk{1...5}/minio' 'disk{1...5}' 'disk1/minio' 'disk{1...4}/a/b'; do
        hw qualify --dry-run "$PWD/$missing"
        assert_refused 'No such file'
    done
}

@test "a parent that lacks its drive does not stand in" {
    mkdir disk{1..4}
    echo "/dev/absent $PWD/disk2 xfs defaults 0 0" >fstab
    LIBMOUNT_FSTAB=$PWD/fstab hw jbod --dry-run "$(volumes subfolder)"
    assert_refused "no drive is mounted on $PWD/disk2, though /etc/fstab has one"
    unshare --map-root-user --mount true || unavailable 'mount namespaces'
    # shellcheck disable=SC2016  # The inner shell expands it.
    capture unshare --map-root-user --mount sh -c \
        'for n in 1 2 4; do mount -t tmpfs none "disk$n"; done; exec "$@"' sh \
        "$HWBUILD/hwceil" jbod --dry-run "$(volumes subfolder)"
    assert_refused "no drive is mounted on $PWD/disk3, though other paths have theirs"
}

@test "s3 takes its servers and keys from the file, and warp's flags as people write them" {
    local file words
    sed 's|node{1...4}:9000|127.0.0.1:19411|' minio-env.env >config
    hw s3 put --dry-run --json --minio-config config
    assert_contains "$stderr" 'cannot connect' 127.0.0.1:19411
    refute_contains "$output$stderr" example-password
    for file in warp-dash.txt warp-flags.txt; do
        read -ra words <"$file"
        hw s3 "${words[@]}" --dry-run
        assert_status 2
        assert_contains "$stderr" 'cannot connect'
    done
}
