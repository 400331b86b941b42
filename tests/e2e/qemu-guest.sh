# shellcheck shell=dash
# What qemu.bats runs in its one boot. Each `record` leaves NAME.out, NAME.err and NAME.status.
# Drives 0 and 1 are blank. Drive 2 reports that its spare blocks are running out.

record inventory hwceil inventory --json /dev/lab0
record disks hwceil inventory --json
echo 'nobody:x:65534:65534::/:/bin/sh' >/tmp/passwd && mkdir -p /etc && cp /tmp/passwd /etc/
record user su nobody -c 'hwceil inventory --json /dev/lab0'
