# shellcheck shell=bash
# A real Garage cluster, inside a lab. lab_down stops it.
#
#   lab_garage COPIES DRIVE NODE...    one server on port 9000 of each node, with its blocks on the
#                                  drive that lab_node_drive made. Sets $LAB_S3_ACCESS_KEY and
#                                  $LAB_S3_SECRET_KEY

# Blocks are synced, or a throttled drive would not hold them back. The buffer for copies that
# are not yet sent is small, or it would hide the limit for minutes.
_lab_garage_config() {
    cat <<END
metadata_dir = "$LAB/garage-$1"
data_dir = "$LAB/data/$3/garage"
db_engine = "lmdb"
replication_factor = $2
compression_level = "none"
data_fsync = true
block_ram_buffer_max = "16MiB"
rpc_bind_addr = "0.0.0.0:3901"
rpc_public_addr = "$(lab_address "$1"):3901"
rpc_secret = "$(printf '%064d' 1)"
[s3_api]
s3_region = "us-east-1"
api_bind_addr = "0.0.0.0:9000"
END
}

_lab_garage() {
    lab_on "$1" env RUST_LOG=error "$(lab_tool garage)" --config "$LAB/garage-$1.toml" "${@:2}"
}

_lab_garage_has_key() {
    _lab_garage "$1" key info lab &>/dev/null
}

lab_garage() {
    local garage copies=$1 drive=$2 first=$3 name id
    garage=$(lab_tool garage) || return
    shift 2
    for name; do
        _lab_garage_config "$name" "$copies" "$drive" >"$LAB/garage-$name.toml"
        _lab_daemon "$LAB/log/garage-$name" "$LAB_SOURCE/enter" "$LAB" "$name" \
            env RUST_LOG=warn "$garage" --config "$LAB/garage-$name.toml" server
    done
    for name; do
        lab_wait 60 _lab_garage "$name" status &>/dev/null ||
            lab_fail "$(<"$LAB/log/garage-$name")" || return
    done
    for name; do
        id=$(_lab_garage "$name" node id --quiet) || return
        if [[ $name != "$first" ]]; then _lab_garage "$first" node connect "$id" >/dev/null || return; fi
        _lab_garage "$first" layout assign --zone "$name" --capacity 1G "${id%@*}" >/dev/null || return
    done
    printf -v LAB_S3_ACCESS_KEY 'GK%024d' 1
    printf -v LAB_S3_SECRET_KEY '%064d' 2
    {
        _lab_garage "$first" layout apply --version 1 &&
            lab_wait 60 _lab_garage "$first" key import --yes -n lab "$LAB_S3_ACCESS_KEY" \
                "$LAB_S3_SECRET_KEY" &&
            _lab_garage "$first" key allow --create-bucket lab
    } >/dev/null || return
    for name; do lab_wait 90 _lab_garage_has_key "$name" || return; done
}
