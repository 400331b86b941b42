#!/usr/bin/env bats
# The ways to install hwceil, its manual pages and its completion.

load helpers

teardown() {
    lab_down
}

commands() {
    hwceil --help | awk '/^Commands:/ { on = 1; next } /^$/ { on = 0 } on' | cut -c3-19 | sed 's/ *$//'
}

# shellcheck disable=SC2086  # A command may be two words.
options_of() {
    hwceil $1 --help | grep -oE '^  (-., )?--[^ ]+' | grep -oE -- '--.*'
}

# completions WORD...: what the Tab key offers for the last word.
completions() {
    # shellcheck source=packaging/completion.bash
    source "$HWROOT/packaging/completion.bash"
    COMP_WORDS=(hwceil "$@") COMP_CWORD=$#
    _hwceil hwceil "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "every command and option is in the manual and in the completion" {
    [[ -d $HWBUILD/man1 ]] || unavailable "the manual pages need scdoc"
    local command page options all=() words=()
    mapfile -t all < <(commands)
    assert_contains " ${all[*]} " " qualify " " drive "
    for command in "${all[@]}"; do
        read -ra words <<<"$command"
        options=$(options_of "$command")
        assert_contains "$options" --json
        page=hwceil-${command// /-}
        assert_contains "$(<"$HWBUILD/man1/hwceil.1")" "$page"
        # shellcheck disable=SC2086  # One word for each option.
        assert_contains "$(sed 's/\\&//g; s/\\-/-/g' "$HWBUILD/man1/$page.1")" $options
        assert_contains " $(completions '') " " ${words[0]} "
        assert_equal "$(completions "${words[@]}" --)" "${options//$'\n'/ } --help"
    done
}

@test "completion offers an option's choices, and leaves paths to the shell" {
    assert_equal "$(completions qua)" qualify
    assert_equal "$(completions drive --pattern '')" "sequential random"
    assert_equal "$(completions drive --engine = li)" libaio
    assert_equal "$(completions drive --json --block-s)" --block-size
    assert_equal "$(completions drive -o '')" ""
    assert_equal "$(completions drive /mn)" ""
}

@test "a clone, installed to a prefix, runs qualify from another folder" {
    [[ -e $HWROOT/.git ]] || skip "this is not a git checkout"
    require_lab
    cd "$BATS_TEST_TMPDIR"
    git clone --quiet "file://$HWROOT" clone
    # Unoptimised and at low priority, to spare the tests that run beside this one.
    cmake -S clone -B clone/build -DCMAKE_BUILD_TYPE=None >/dev/null
    nice -n 10 cmake --build clone/build --parallel 2 >/dev/null
    cmake --install clone/build --prefix "my prefix" >/dev/null
    rm -rf clone
    local prefix="$PWD/my prefix"
    assert_contains "$(<"$prefix/lib/systemd/system/hwceil-baseline.service")" \
        "ExecStart=\"$prefix/bin/hwceil\" baseline run"
    [[ -s $prefix/share/man/man1/hwceil-qualify.1 ]]

    lab_up
    lab_drive d1 rate=40M
    cd "$LAB/mnt"
    capture lab_run "$prefix/bin/hwceil" qualify --duration 1s --nodes 8 --nic 100Gbit --json d1
    assert_status 0
    assert_jq '.ceiling.put.bytes_per_second > 0 and .ceiling.put.bound_by.resource == "drive"'
}

@test "the rpm marks the settings as the user's, and owns no results" {
    command -v rpmbuild >/dev/null || unavailable "rpmbuild is missing"
    cd "$BATS_TEST_TMPDIR"
    cpack --config "$HWBUILD/CPackConfig.cmake" -G RPM -B . >/dev/null
    capture rpm --query --package --queryformat '[%{FILENAMES} %{FILEFLAGS:fflags}\n]' hwceil-*.rpm
    assert_contains "$output" "/usr/bin/hwceil " "/etc/sysconfig/hwceil cn" \
        /usr/lib/systemd/system/hwceil-baseline.{service,timer} /usr/share/man/man1/hwceil.1.gz \
        /usr/share/hwceil/hwceil-{alerts.yml,dashboard.json}
    refute_contains "$output" /var/lib /etc/default /tmp
    assert_contains "$(rpm --query --package --requires hwceil-*.rpm)" libjansson.so liburing.so libyaml
    refute_contains "$(rpm --query --package --scripts hwceil-*.rpm)" " enable "
}

@test "the tarball runs in a root that has nothing but a static shell" {
    require_lab
    local busybox root top
    busybox=$(lab_tool busybox-static)
    lab_up
    lab_drive d1 rate=40M
    root=$LAB/bare
    mkdir -p "$root"/{bin,dev,proc,sys,mnt,tmp,"any where"}
    cp "$busybox" "$root/bin/busybox"
    ln -s busybox "$root/bin/sh"
    ln -s busybox "$root/bin/readlink"
    "$HWROOT/packaging/make-tarball" "$HWBUILD" "$LAB"
    tar -xzf "$LAB"/hwceil-*.tar.gz -C "$root/any where"
    top=$(cd "$root" && echo "any where"/hwceil-*)
    ln -s "/$top/hwceil" "$root/bin/hwceil"
    # shellcheck disable=SC2016  # The new shell expands these.
    local inside=(lab_run env PATH=/bin:/usr/bin:/usr/sbin unshare --mount sh -ec '
        mount --rbind "$0" "$0"
        for dir in dev proc sys; do mount --rbind /$dir "$0/$dir"; done
        mount --bind "$LAB/mnt/d1" "$0/mnt"
        exec chroot "$0" "$@"' "$root")

    capture "${inside[@]}" hwceil qualify --duration 1s --nodes 8 --nic 100Gbit --json /mnt
    assert_status 0
    assert_jq '.ceiling.put.bytes_per_second > 0'
    iconv -f UTF-8 -t UTF-16 <<<"$output" >"$root/tmp/windows.json"
    capture "${inside[@]}" hwceil report /tmp/windows.json
    assert_status 0

    # A node that has the tarball in the same place needs no --remote-path.
    rm "$root/bin/hwceil"
    capture "${inside[@]}" "/$top/hwceil" drive --duration 1s --json --hosts far \
        --rsh "sh -c 'shift; exec \"\$@\"' launcher {host}" /mnt
    assert_status 0
    assert_jq '.drive[0] | .host == "far" and .read.bytes_per_second > 0'
}
