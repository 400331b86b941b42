# shellcheck shell=bash
# Real MinIO servers, inside a lab. lab_down stops them.
#
#   lab_minio [plain|tls] [VARIABLE=VALUE...]
#                                  one server on loopback. Exports $LAB_S3 (http://127.0.0.1:PORT)
#                                  and $LAB_S3_PID; with tls, $LAB_S3_TLS (https://127.0.0.1:PORT,
#                                  also valid as localhost) and its certificate, $LAB_S3_CA
#   lab_minio_cluster PARITY 'node{1...4}' 'drive{1...2}'
#                                  one server on port 9000 of each node, on drives made by
#                                  lab_node_drive. Exports $LAB_S3 (the first node) and
#                                  $LAB_S3_VOLUMES. Reach it from a node, with lab_on
#   lab_minio_drives PARITY "$LAB/mnt/d{1...4}" [VARIABLE=VALUE...]
#                                  one server on loopback, on those drives. Exports $LAB_S3
#   lab_mc ARG...                  mc, with the aliases `lab` and `tls` for those servers
#   $LAB_S3_ACCESS_KEY, $LAB_S3_SECRET_KEY

export LAB_S3_ACCESS_KEY=lab-access LAB_S3_SECRET_KEY=lab-secret-key

# _lab_minio_start NODE NAME [VARIABLE=VALUE...] MINIO server ARG...
_lab_minio_start() {
    # shellcheck disable=SC2016  # The new shell records its own process id.
    _lab_daemon "$LAB/log/$2" "$LAB_SOURCE/enter" "$LAB" "$1" \
        sh -c 'echo $$ >"$0" && exec env -i "$@"' "$LAB/$2.pid" HOME="$LAB" \
        MINIO_ROOT_USER="$LAB_S3_ACCESS_KEY" MINIO_ROOT_PASSWORD="$LAB_S3_SECRET_KEY" \
        MINIO_CI_CD=1 MINIO_UPDATE=off MINIO_BROWSER=off MINIO_SCANNER_SPEED=slowest "${@:3}"
}

_lab_minio_ready() {
    lab_on "$1" curl --silent --fail --insecure --noproxy '*' --max-time 2 --output /dev/null \
        "$2/minio/health/cluster"
}

# Below the range that the kernel gives to outgoing connections.
lab_free_port() {
    local port
    while port=$((20000 + RANDOM % 12000)) && [[ $(ss -Hant "sport = :$port") ]]; do :; done
    echo "$port"
}

lab_minio() {
    local minio port dir name=minio url
    minio=$(lab_tool minio) && port=$(lab_free_port) || return
    dir=$LAB/minio-$port url=http://127.0.0.1:$port
    mkdir -p "$dir/certs" "$dir/data" || return
    if [[ ${1:-} == tls ]]; then
        name=minio-tls url=https://127.0.0.1:$port
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=lab \
            -addext subjectAltName=IP:127.0.0.1,DNS:localhost -keyout "$dir/certs/private.key" \
            -out "$dir/certs/public.crt" 2>/dev/null || return
    fi
    _lab_minio_start - "$name" "${@:2}" "$minio" server --quiet --address "127.0.0.1:$port" \
        --certs-dir "$dir/certs" "$dir/data"
    lab_wait 60 _lab_minio_ready - "$url" || lab_fail "$(<"$LAB/log/$name")" || return
    if [[ $name == minio ]]; then
        LAB_S3_PID=$(<"$LAB/minio.pid")
        export LAB_S3=$url LAB_S3_PID
    else
        export LAB_S3_TLS=$url LAB_S3_CA=$dir/certs/public.crt
    fi
}

# A healthy node may not have reconnected to every drive yet. It then raises an object's parity or
# refuses it.
_lab_minio_reaches_all() {
    local drives shards
    LAB_S3=http://$1:9000 lab_mc cp --quiet "$LAB/minio-$1.pid" "lab/lab-ready/$1" &>/dev/null ||
        return
    drives=("$LAB"/mnt/*/.minio.sys) shards=("$LAB"/mnt/*/lab-ready/"$1"/xl.meta)
    ((${#shards[@]} == ${#drives[@]}))
}

lab_minio_cluster() {
    local minio name number names=()
    minio=$(lab_tool minio) || return
    [[ $2 =~ ^(.*)\{([0-9]+)\.\.\.([0-9]+)\}$ ]] || lab_fail "'$2' is not like node{1...4}" || return
    for ((number = BASH_REMATCH[2]; number <= BASH_REMATCH[3]; number++)); do
        names+=("${BASH_REMATCH[1]}$number")
    done
    export LAB_S3=http://${names[0]}:9000 LAB_S3_VOLUMES=http://$2:9000$LAB/data/$3
    for name in "${names[@]}"; do
        _lab_minio_start "$name" "minio-$name" "MINIO_STORAGE_CLASS_STANDARD=EC:$1" \
            "$minio" server --quiet --address :9000 "$LAB_S3_VOLUMES"
    done
    # A node answers 503 until it has joined, however ready the others are.
    for name in "${names[@]}"; do
        lab_wait 90 _lab_minio_ready "$name" "http://$name:9000" ||
            lab_fail "$(<"$LAB/log/minio-$name")" || return
    done
    lab_wait 60 lab_mc mb --quiet --ignore-existing lab/lab-ready >/dev/null || return
    for name in "${names[@]}"; do lab_wait 60 _lab_minio_reaches_all "$name" || return; done
    lab_mc rb --quiet --force lab/lab-ready >/dev/null
}

lab_mc() {
    local mc node=- login=$LAB_S3_ACCESS_KEY:$LAB_S3_SECRET_KEY aliases=()
    mc=$(lab_tool mc) || return
    if [[ ${LAB_S3:-} ]]; then aliases+=("MC_HOST_lab=http://$login@${LAB_S3#*//}"); fi
    if [[ ${LAB_S3_TLS:-} ]]; then aliases+=("MC_HOST_tls=https://$login@${LAB_S3_TLS#*//}"); fi
    if [[ ${LAB_S3:-} =~ //(.*):9000$ ]]; then node=${BASH_REMATCH[1]}; fi
    mkdir -p "$LAB/mc" && echo '{"version": "10", "aliases": {}}' >"$LAB/mc/config.json"
    lab_on "$node" env -i HOME="$LAB" PATH="$PATH" "${aliases[@]}" \
        "$mc" --config-dir "$LAB/mc" --insecure --no-color "$@"
}

lab_minio_drives() {
    local minio port
    minio=$(lab_tool minio) && port=$(lab_free_port) || return
    export LAB_S3=http://127.0.0.1:$port
    _lab_minio_start - minio "MINIO_STORAGE_CLASS_STANDARD=EC:$1" "${@:3}" \
        "$minio" server --quiet --address "127.0.0.1:$port" "$2"
    lab_wait 90 _lab_minio_ready - "$LAB_S3" || lab_fail "$(<"$LAB/log/minio")"
}
