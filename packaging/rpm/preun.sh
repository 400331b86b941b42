# shellcheck shell=sh
# The argument is the number of versions that will be left: 0 on removal, 1 on an upgrade.
if [ "$1" = 0 ] && command -v systemctl >/dev/null; then
    systemctl --quiet --no-reload disable hwceil-baseline.timer || true
    if [ -d /run/systemd/system ]; then
        systemctl stop hwceil-baseline.timer hwceil-baseline.service || true
    fi
fi
