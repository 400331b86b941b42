# The findings that only a running probe raises, in the words in which 1.0.0 stores them.
include "parts";

def drive_doubts: [
    (finding("warn"; "write-cliff"; "writes fell from 2.00 GB/s to 800 MB/s after 4 s";
        "Plan on the lower rate: a write cache filled, or the drive throttled. Check its temperature, and use --steady to see where it settles.")
        + {burst_bytes_per_second: 2e9, sustained_bytes_per_second: 8e8} | on("node1"; "/mnt/d1")),
    (finding("warn"; "unsteady"; "the write rate had not settled after 10 s";
        "Raise --steady-limit, or --duration to judge it over a longer window.") | on("node1"; "/mnt/d1")),
    (finding("warn"; "unverified"; "/dev/nvme2n1 counted under 90% of the bytes read, so the figures may be those of a cache";
        "Measure a directory on XFS, on a local drive whose queue/iostats is 1.") | on("node1"; "/mnt/d2")),
    (finding("warn"; "other-io"; "something else moved 2.50 GB on the device while the read test moved 20.0 GB, so the figure may be low";
        "Stop the other work, which iotop can find, and run again.") | on("node1"; "/mnt/d2")),
    (finding("warn"; "unwritten"; "the blocks read were all zeros or all ones, as if never written; a drive answers those without reading, so the rate enters no ceiling";
        "Name a directory on the drive, or add --destroy-data for a blank device, so that hwceil reads what it wrote.") | on("node2"; "/mnt/d2")),
    (finding("warn"; "small-working-set"; "the reads covered at most 8 GiB, which could fit in its RAID controller's cache";
        "Raise --duration, --count or --size until working_set_bytes is well above the cache.") | on("node1"; "/mnt/d1")),
    (finding("info"; "small-working-set"; "the reads covered at most 8 GiB, which could fit in a RAID controller's or hypervisor's cache";
        "Raise --duration, --count or --size until working_set_bytes is well above the cache.") | on("node2"; "/mnt/d1", "/mnt/d2")),
    (finding("warn"; "cpu-bound"; "the drive read test used all of its 64 CPUs, so the drives may be faster than shown";
        "Use larger blocks, more streams (jbod) or more idle cores.") | on("node1")),
    (finding("warn"; "cpu-bound"; "a thread of the write test was running or waiting for a CPU over 90% of the time, so the drive may be faster than shown";
        "Leave out --verify to measure speed.") | on("node2"; "/mnt/d1")),
    (finding("warn"; "os-disk"; "is on the operating system's disk (/dev/sda2)";
        "Mount the data drive there, or name the path where it is mounted.") | on("node2"; "/mnt/d1")),
    (finding("fail"; "shared-device"; "is on the same device (nvme1n1) as /mnt/d1, so the two are not separate drives";
        "Check with findmnt that every drive is mounted, and give each drive one path.")
        + {other_path: "/mnt/d1"} | on("node2"; "/mnt/d2"))];

def drive_faults: [
    (finding("fail"; "io-error"; "the flush failed: Input/output error";
        "Read dmesg and the drive's SMART log, and check its free space, cable and slot.") | on("node1"; "/mnt/d1")),
    (finding("fail"; "stalled"; "no request completed in 30 s";
        "Read dmesg, and check that the filesystem is not frozen. For a drive that is only very slow, lower --block-size or raise --stall-timeout.") | on("node1"; "/mnt/d2")),
    (finding("fail"; "resource-limit"; "cannot start a thread: Resource temporarily unavailable";
        "Raise that limit, or lower --threads, --depth or --block-size.") | on("node2"; "/mnt/d1")),
    (finding("fail"; "corruption"; "3 of 4096 blocks read were not what was written; the first difference is at byte 8192 of a test file";
        "Put no data on it. Run again with --verify; if other drives do the same, suspect the controller or the memory.") | on("node2"; "/mnt/d2"))];

def mtu_remedy: "Give the interfaces one MTU, and every switch port and uplink between them at least as much. `ping -M do -s SIZE` shows it.";

def net_doubts: [
    (finding("warn"; "mtu"; "the MTU of eth0 is 1500, but node1 has 9000 on eth0"; mtu_remedy)
        + {interface: "eth0"} | on("node2")),
    (finding("warn"; "cpu-bound"; "a network thread ran out of CPU at 1.50 GB/s, so the network may be faster than that";
        "Use more --streams and no --copy, stop other work on the host, and check that the NIC's interrupts are spread over several CPUs.") | on("node3")),
    (finding("fail"; "packet-loss"; "2.1% of the packets sent to it are lost, far below the link's capacity";
        "Read the error counters of the NICs (ethtool -S) and of the switch ports on the way, and clean or replace the cable or optic that counts them. Loss on only some connections points to one member of a bond or of an equal-cost route.")
        + {interface: "eth0", direction: "rx"} | on("node4")),
    (finding("fail"; "flapping"; "the link of eth0 went down and came back 3 times during the test";
        "Reseat or replace its cable and optics, and look in the kernel's and the switch's logs for why the link went down.")
        + {interface: "eth0"} | on("node4")),
    (finding("warn"; "delayed"; "a round trip to its nearest peer takes 20.3 ms, against 0.05 ms for the others";
        "Check that it is on the same switches as its peers, with no router, tunnel or traffic shaping on the way. Every object waits for its farthest node.")
        + {interface: "eth0"} | on("node4")),
    (finding("info"; "other-interface"; "192.0.2.1 is on eth0, but eth1 carried the test's bytes";
        "If that is not meant, check `ip route get PEER`, and set arp_ignore=1 and arp_announce=2 where two interfaces share a subnet.")
        + {interface: "eth1"} | on("node1"))];

def lost_host($host): finding("fail"; "unreachable"; "the agent left: it got a signal, or its input was closed";
    "Look in the host's kernel log for a crash, a hung device or a process killed for memory, then run again.") | on($host);

def net_faults: [
    lost_host("node3"),
    (finding("fail"; "unreachable"; "connections fail in one direction: from node1 to node2 (192.0.2.2, port 7771), Connection refused";
        "Nothing listens there, or a firewall rejects it: open TCP port 7771, or choose another port.")
        + {peer: "node2"} | on("node1")),
    finding("fail"; "mtu"; "the MTU is too large for the path between every pair of hosts: from node2 to node1, packets of 9000 bytes vanish and those of 1500 arrive"; mtu_remedy),
    (finding("fail"; "stalled"; "the steady load on the network broke off: Connection reset by peer";
        "Look for a link that went down, a firewall change or a stopped process in the logs of the hosts and the switches, then run again.") | on("node2"))];

def at_endpoint($authority): . + {host: $authority, endpoint: "http://\($authority)"};

def s3_faults: [
    (finding("fail"; "s3-errors"; "2 operations failed, such as PUT: 503 SlowDown";
        "Check that this server is up, and read its log.") + {errors: 2} | at_endpoint("node2:9000")),
    (finding("fail"; "corruption"; "1 read did not return what had been written";
        "Store no data here until the cause is found: check the server, its drives and any proxy before it.") | at_endpoint("node2:9000")),
    (finding("warn"; "slow-endpoint"; "a PUT takes 900 ms here, and 200 ms at the other endpoints";
        "Look at this server's NIC and CPU load, and at the path to it; hwceil net measures the path.") | at_endpoint("node2:9000")),
    finding("fail"; "s3-leftover"; "objects may be left: 403 AccessDenied";
        "Once that is put right, run `hwceil s3 cleanup --bucket payroll --run 0a1b2c3d` with the same endpoint."),
    finding("warn"; "s3-log"; "the log could not keep up and lacks 12 operations, which the figures here do count"; null),
    finding("info"; "s3-limited"; "the objects ran out after 4 s; raise --objects for a longer window"; null),
    (finding("warn"; "cpu-bound"; "a thread of the put load was busy 97% of the time, so the servers may do more";
        "Add generators with --hosts, or raise --concurrent.") | on("client1"))];

def accept_advice: "If this is the new normal, run hwceil baseline accept.";

def baseline_faults: [
    (finding("fail"; "regression"; "sends 50% below its own baseline: 1.50 GB/s against 3.00 GB/s, over 4 measurements";
        "Check both NICs, their cables and their switch ports. " + accept_advice) + {peer: "node2"} | on("node1")),
    (finding("fail"; "regression"; "has vanished (drive NV003): its drive is not among those measured";
        "Check that the drive is present and mounted. " + accept_advice) | on("node1"; "/mnt/d3")),
    (finding("info"; "drive-replaced"; "another drive is here now, and its history starts afresh"; null) | on("node2"; "/mnt/d1"))];

def put_off: [
    (finding("info"; "busy"; "other work took 45% of the drive, so this run was put off";
        "Run at a quieter time, or raise --max-busy.") | on("node1"; "/mnt/d1")),
    finding("fail"; "no-valid-run"; "5 runs in a row were put off or unfinished, so nothing is being watched";
        "Move the timer to a quieter hour, or raise --max-busy.")];
