# shellcheck shell=bash
# A real sshd on each node, with throw-away keys and accounts.
#
#   lab_nodes 2 rate=200mbit
#   lab_node ctl                   somewhere for the controller to run; a node will do too
#   lab_sshd node1 node2
#   lab_on ctl hwceil net --hosts node1,node2 --rsh "$LAB_SSH"
#
#   $LAB_SSH                       "ssh -F $LAB/ssh/config". Besides a node's own names it knows
#                                  alias-NODE, which resolves nowhere
#   $LAB_SSH -l tester             an ordinary login that may use sudo; -l guest may not
#   lab_sshd_stop NODE             new connections are refused; sessions go on
#   lab_banner NODE TEXT           every login there prints TEXT on standard output first
#   lab_strip NODE BINARY          hides BINARY's folder, and the libraries that only it needs
#
# Each node has its own /run and home folders ($LAB/data/home/USER). /tmp is the machine's.

_lab_ssh_setup() {
    local dir=$LAB/ssh account
    [[ ! -d $dir ]] || return 0
    mkdir "$dir" || return
    ssh-keygen -q -t ed25519 -N '' -f "$dir/host_key" || return
    ssh-keygen -q -t ed25519 -N '' -f "$dir/user_key" || return
    echo "* $(<"$dir/host_key.pub")" >"$dir/known_hosts"
    cat >"$dir/config" <<END
IdentityFile $dir/user_key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile $dir/known_hosts
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
UpdateHostKeys no
KexAlgorithms curve25519-sha256
END
    cat >"$dir/sshd_config" <<END
HostKey $dir/host_key
AuthorizedKeysFile $dir/user_key.pub
AuthenticationMethods publickey
PermitRootLogin prohibit-password
StrictModes no
UsePAM no
MaxStartups 200
END
    for account in root:0 sshd:74 tester:4001 guest:4002 nobody:65534; do
        echo "${account%:*}:x:${account#*:}:${account#*:}::$LAB/data/home/${account%:*}:/bin/bash" \
            >>"$LAB/etc/passwd"
        echo "${account%:*}:*:19000::::::" >>"$LAB/etc/shadow"
    done
    printf '%s\n' 'Defaults !fqdn, !syslog, !pam_session, !pam_acct_mgmt' \
        'tester ALL=(ALL) NOPASSWD: ALL' >"$LAB/etc/sudoers"
    chmod 440 "$LAB/etc/sudoers"
}

# Prints the options that point an unpacked OpenSSH 9.8 or later at the rest of itself.
_lab_sshd_parts() {
    local root part
    root=$(readlink -f "$1")
    for part in "${root%/usr/sbin/sshd}"/usr/lib*/openssh/sshd-{session,auth}; do
        if [[ -x $part ]]; then echo "-oSshd${part##*-}Path=$part"; fi
    done
}

lab_sshd() {
    local name sshd parts=()
    sshd=$(lab_tool sshd) && _lab_ssh_setup || return
    export LAB_SSH="ssh -F $LAB/ssh/config"
    mapfile -t parts < <(_lab_sshd_parts "$sshd")
    for name; do
        printf 'Host alias-%s\n  HostName %s\n' "$name" "$(lab_address "$name")" >>"$LAB/ssh/config"
        # shellcheck disable=SC2016  # The node's shell expands these.
        lab_on "$name" sh -ec '
            for file in passwd shadow sudoers; do
                [ ! -e /etc/$file ] || mount --bind "$LAB/etc/$file" /etc/$file
            done
            mount -t tmpfs -o mode=755 run /run
            [ ! -d /var/log ] || mount -t tmpfs log /var/log
            mkdir -p /run/sshd "$LAB/data/home/root"
            install -d -o tester "$LAB/data/home/tester"
            install -d -o guest "$LAB/data/home/guest"' || return
        _lab_daemon "$LAB/log/$name" "$LAB_SOURCE/enter" "$LAB" "$name" "$sshd" -D -e \
            -f "$LAB/ssh/sshd_config" -o "PidFile=$LAB/nodes/$name/sshd.pid" "${parts[@]}"
    done
    # sshd writes this file once it listens.
    for name; do
        lab_wait 20 test -s "$LAB/nodes/$name/sshd.pid" || lab_fail "$(<"$LAB/log/$name")" || return
    done
}

lab_sshd_stop() {
    kill "$(<"$LAB/nodes/$1/sshd.pid")" && lab_wait 10 test ! -e "$LAB/nodes/$1/sshd.pid"
}

lab_banner() {
    printf 'echo %q\n' "$2" | lab_on "$1" tee "$LAB"/data/home/{root,tester,guest}/.bashrc >/dev/null
}

_lab_libraries() {
    ldd "$@" 2>/dev/null | awk '$2 == "=>" && $3 ~ /^\// { print $3 }' | xargs -r readlink -f | sort -u
}

lab_strip() {
    local keep=() only=()
    mapfile -t keep < <(type -P sshd sudo bash sh tar gzip mount ls cp install mktemp awk)
    mapfile -t only < <(comm -23 <(_lab_libraries "$2") \
        <(_lab_libraries "${keep[@]}" /usr/lib*/sudo/sudoers.so))
    # shellcheck disable=SC2016  # The node's shell expands these.
    (cd / && lab_on "$1" sh -ec 'mount -t tmpfs empty "$0"
        for library; do mount --bind /dev/null "$library"; done' "${2%/*}" "${only[@]}")
}
