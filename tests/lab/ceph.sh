# shellcheck shell=bash
# A real Ceph cluster, inside a lab. lab_down stops it. Ceph's programs must be on PATH: Debian has
# them in ceph-mon, ceph-osd and radosgw.
#
#   lab_ceph LAYOUT NODE...        a monitor on the first node, and on each an OSD and a gateway on
#                                  port 9000. LAYOUT is a number of copies, or K+M. The OSDs keep
#                                  their blocks in files under $LAB_CEPH_BLOCKS (default $LAB)

_lab_ceph_config() {
    cat <<END
[global]
fsid = $1
mon_host = v2:$(lab_address "$2"):3300
public_network = 198.18.0.0/24
auth_cluster_required = none
auth_service_required = none
auth_client_required = none
ms_mon_client_mode = crc
run_dir = $LAB/ceph
crash_dir = $LAB/ceph
log_file = $LAB/log/ceph-\$name
mon_cluster_log_to_file = false
mon_data = $LAB/ceph/mon
mon_max_pg_per_osd = 1000
osd_data = $LAB/ceph/osd\$id
osd_pool_default_pg_num = 4
osd_pool_default_pg_autoscale_mode = off
osd_memory_target = 1073741824
bluestore_cache_autotune = false
bluestore_cache_size = 67108864
bluestore_block_path = ${LAB_CEPH_BLOCKS:-$LAB}/block\$id
rgw_data = $LAB/ceph
rgw_frontends = beast port=9000
rgw_thread_pool_size = 32
END
}

# _lab_ceph NODE PROGRAM ARG...
_lab_ceph() {
    lab_on "$1" timeout 120 "$2" --conf "$LAB/ceph/ceph.conf" "${@:3}" &>>"$LAB/log/ceph" ||
        lab_fail "$2 ${*:3}: $(tail "$LAB/log/ceph")"
}

_lab_ceph_start() {
    _lab_daemon "$LAB/log/ceph" "$LAB_SOURCE/enter" "$LAB" "$1" "$2" --conf "$LAB/ceph/ceph.conf" \
        --foreground "${@:3}"
}

# _lab_ceph_data_pool NODE LAYOUT. Enough placement groups that the nodes get even shares.
_lab_ceph_data_pool() {
    local pool=default.rgw.buckets.data
    if [[ $2 == *+* ]]; then
        _lab_ceph "$1" ceph osd erasure-code-profile set lab "k=${2%+*}" "m=${2#*+}" &&
            _lab_ceph "$1" ceph osd pool create $pool 128 128 erasure lab
    else
        _lab_ceph "$1" ceph osd pool create $pool 128 128 replicated --size "$2"
    fi
}

lab_ceph() {
    local layout=$1 first=$2 name number=0 id
    shift
    mkdir -p "$LAB/ceph/mon" || return
    id=$(</proc/sys/kernel/random/uuid)
    _lab_ceph_config "$id" "$first" >"$LAB/ceph/ceph.conf"
    monmaptool --create --fsid "$id" --addv a "[v2:$(lab_address "$first"):3300]" \
        "$LAB/ceph/monmap" >/dev/null || return
    _lab_ceph "$first" ceph-mon --id a --mkfs --monmap "$LAB/ceph/monmap" || return
    _lab_ceph_start "$first" ceph-mon --id a
    for name; do
        id=$(</proc/sys/kernel/random/uuid)
        mkdir -p "$LAB/ceph/osd$number" && truncate -s 8G "${LAB_CEPH_BLOCKS:-$LAB}/block$number" &&
            _lab_ceph "$name" ceph osd new "$id" "$number" &&
            _lab_ceph "$name" ceph-osd --id "$number" --mkfs --osd-uuid "$id" || return
        _lab_ceph_start "$name" ceph-osd --id $((number++))
    done
    _lab_ceph_data_pool "$first" "$layout" || return
    _lab_ceph "$first" radosgw-admin user create --uid lab --display-name lab \
        --access-key "$LAB_S3_ACCESS_KEY" --secret-key "$LAB_S3_SECRET_KEY" || return
    for name; do _lab_ceph_start "$name" radosgw --name "client.$name"; done
    for name; do
        lab_wait 120 lab_on "$name" curl --silent --fail --noproxy '*' --max-time 2 \
            --output /dev/null "http://$name:9000" || return
    done
}
