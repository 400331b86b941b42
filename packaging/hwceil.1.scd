hwceil(1)

# NAME

hwceil - find the PUT and GET throughput that object-store hardware allows

# SYNOPSIS

*hwceil* _COMMAND_ [_OPTION_...] [_ARGUMENT_...]

# DESCRIPTION

hwceil measures each drive, each node's drives together, and the network. It then says what PUT
and GET throughput the hardware allows an erasure-coded object store, which part sets that limit,
and what to fix. Start with *hwceil-qualify*(1). Then *hwceil-trial*(1) runs your own MinIO
binary on the same drives.

In a folder it writes files that have no name, and one hidden folder that it removes even if it is
killed, so nothing is left behind. It writes to a
block device only when given *--destroy-data*. Other nodes are reached through *ssh*(1).

A path may hold a range, such as /mnt/drive{1...12}, or be a whole MINIO\_VOLUMES value, which
names the hosts too.

# COMMANDS

@COMMANDS@

# UNITS

Drive I/O sizes are binary however they are spelled (4M, 4MB, 4MiB). An object size of 64M is
64,000,000 bytes, and 64MiB is 2^26. Rates are decimal unless spelled with an i (1.1GB/s, 325GiB/s,
100Gbit). JSON holds bytes and seconds, and latencies in nanoseconds.

# EXIT STATUS

*0*
	Finished, and nothing failed.

*1*
	Finished, with a finding of severity fail.

*2*
	Refused before any load: bad usage, unreadable input or an unsafe target.

*3*
	A measurement could not finish. What was measured is still reported.

*128+N*
	Stopped by signal N.

# ENVIRONMENT

An option can also be set as HWCEIL\_NAME, with underscores for dashes and dots: *--block-size* is
HWCEIL\_BLOCK\_SIZE. The command line wins. *--destroy-data* and *--yes* are never read from the
environment.

# FILES

/etc/default/hwceil, /etc/sysconfig/hwceil
	Settings of hwceil-baseline.service, which hwceil-baseline.timer starts daily once enabled.

/var/lib/hwceil
	Stored baseline runs. Removing the package leaves them.

# EXAMPLES

Measure this server, and project a cluster of eight like it:

```
hwceil qualify --nodes 8 --nic 100Gbit '/mnt/drive{1...12}'
```

Measure a whole cluster, and save the report:

```
hwceil qualify -o report.html 'http://node{1...8}:9000/mnt/drive{1...12}'
```

Then see what MinIO reaches there at three parities:

```
hwceil trial --parity 2,3,4 'http://node{1...8}:9000/mnt/drive{1...12}'
```

# SEE ALSO

The full manual is installed under share/doc/hwceil.
