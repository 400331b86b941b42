# The documents that the cases read: each member becomes the file NAME.json. They are format 1 as
# 1.0.0 wrote it, so do not bring them up to date; add new ones.
include "parts";
include "probe_findings";

def latency: {min: 500000, mean: 2100000, p50: 2000000, p90: 3000000, p99: 4000000, p999: 6000000, max: 9000000};
def timed: . + {bytes: (.bytes_per_second * 10), seconds: 10, operations: 2400, operations_per_second: 240.5,
    cpu_seconds: 0.25, latency_ns: latency,
    series: {interval_seconds: 2.5, bytes_per_second: [.bytes_per_second * (1, 0.75, 1.25, 1)]}};
def counted: timed | . + {total_bytes: (.bytes + 4e8), device_bytes: (.bytes + 5e8), working_set_bytes: 4e9, depth_reached: 4};
def identity: {device: "/dev/nvme1n1", model: "Example NVMe", serial: "NV0011", wwn: "eui.00253881",
    capacity_bytes: 7.68e12, free_bytes: 7.6e12};
def conditions: {direct: true, registered_buffers: true, huge_pages: false, sqpoll: false, iopoll: false,
    numa_node: 0, thread_numa_node: 0, buffer_numa_node: 1, other_io_bytes: 0};
def swept: {sweep: [1, 2, 4 | {depth: .} + both([., 2] | min * 5e8; . * 5e8)], saturation_depth: {write: 2, read: 4}};
def fallback: {engine: "libaio", engine_fallback: "io_uring: Operation not permitted"};
def zeros(keys): [{(keys): 0}] | add;

def tried($parity; $size): {nodes: 4, drives: 8, set_size: 8, data: (8 - $parity), parity: $parity, object_bytes: $size,
    concurrency: 80, clients: "external", generators: ["node\(1, 2, 3, 4)"], load_on_servers: true,
    put: (rate(4e9 - $parity * 2e8) | timed), get: (rate(5e9) | timed)};

# Every field of the drive, network and inventory sections, and the doubts that probes have.
def every_field: cluster(3; 2)
    | .options = {profile: "acceptance", duration: 10, hosts: "node{1...3}", rsh: "ssh -l operator",
        sudo: true, steady: true, bidir: true, block_size: 4194304, tolerance: 20, data_net: "192.0.2.0/24"}
    | .exit_status = 1 | .topology.pools[0].listed = true
    | .drive = [dd("node1"; 1; 9e8; 1.8e9) + identity + conditions + swept + fallback | (.write, .read) |= counted
        | .write += {burst_bytes_per_second: 1.4e9, sustained_bytes_per_second: 8.5e8}]
    | .jbod[0] |= (. + swept + fallback | (.write, .read) |= timed)
    | .jbod[0].drives[0] |= (. + identity + conditions + swept | (.write, .read) |= counted
        | .write += {burst_bytes_per_second: 2e9, sustained_bytes_per_second: 8e8, steady: false,
            cliff_seconds: 4, flush_seconds: 0.125}
        | .read.steady = true | .retested = true | .alone = (both(8.2e8; 2.1e9) | map_values(counted)))
    | .jbod[1].drives[1].read.unwritten = true
    | .net.links[0] |= timed + {rtt_ns: 250000, retransmits: 12, segments: 3300000, copy: true, retested: true}
    | .net.links += [link("node2"; "node1"; 1e9) + {unconfirmed: true}, link("node1"; "node3"; 2.7e9) + {duplex: true},
        link("node1"; "node1"; 9e9) + {loopback: true}]
    | .net.paths = [{from: "node1", to: ("node2", "node3"), rtt_ns: 41000, path_mtu: 9000}]
    | .net.nodes[0] |= (. + {interface: "bond0", address: "192.0.2.1", mtu: 9000,
        members: [{interface: ("eth0", "eth1"), tx_bytes: 1.5e10, rx_bytes: 1.4e10}]} | (.tx, .rx) |= timed)
    | .net.nodes[2].tx += {bytes_per_second: 1.5e9, retested: true, cpu_bound_host: "node3"}
    | .net.lockstep.bytes_per_second = 1.48e9
    | .net.duplex = [nic("node1", "node2"; 2.7e9; 2.6e9) | del(.interface)]
    | .together = {jbod: [.jbod[1] | .drives[0].write = rate(3e8) | total, window("node3"; 2)],
        net: {nodes: [nic("node2"; 2e9; 2.9e9)]}, net_alone: {nodes: [nic("node2"; 3.1e9; 3e9)]}}
    | .inventory = servers(3; 2)
    | .inventory[0] |= . + {numa_nodes: 2, virtual_machine: false, nics: bonded, rose: {cpu_throttles: 3},
        counters: zeros("cpu_throttles", "memory_corrected_errors", "memory_uncorrected_errors")}
    | .inventory[0].cpu.frequency_driver = "acpi-cpufreq"
    | .inventory[0].drives[0] |= . + identity + {mount_point: "/mnt/d1", mount_options: "rw,noatime",
        layers: ["partition"], os_disk: false, vendor: "Example", enclosure: "0x500a098000", numa_node: 0,
        disk_bytes: 7.68e12, physical_sector_bytes: 4096, rotational: false, zoned: "none",
        max_request_bytes: 1310720, state: "live", temperature_celsius: 78, warning_celsius: 77,
        health: {critical_warning: 0, spare_percent: 100, used_percent: 2, media_errors: 0,
            power_on_hours: 120, written_bytes: 4.2e13, unsafe_shutdowns: 3},
        controller: {address: "0000:11:00.0", id: "144d:a80a", driver: "nvme", slot: "101"},
        counters: zeros("media_errors", "command_errors", "command_timeouts", "thermal_throttles", "minutes_too_hot")}
    | .inventory[0].drives[0].links[0] += {slot: "101", under_load: lanes(4; 16),
        counters: zeros("correctable_errors", "uncorrectable_errors")}
    | .inventory[0].drives[1] = hdd(2)
    | .inventory[0].drives[1].links[0].counters = zeros("invalid_dwords", "disparity_errors", "sync_losses", "reset_problems")
    | .inventory[0].nics[0].addresses = ["192.0.2.1/24", "2001:db8::1/64"]
    | .inventory[0].nics[1] += {driver: "mlx5_core", numa_node: 1, links: [pcie("0000:f1:00.0"; 16)],
        counters: zeros(("rx_", "tx_") + ("bytes", "packets", "errors", "dropped"), "rx_crc_errors", "rx_missed", "carrier_changes")}
    | .inventory[1].nics[0].mtu = 1500
    | .findings = drive_doubts + net_doubts;

def within($margin): . + {seconds: 10, low_bytes_per_second: (.bytes_per_second * (1 - $margin)),
    high_bytes_per_second: (.bytes_per_second * (1 + $margin))};
# One pauses once, one stalls, one is slow beside the others, and one is in other use.
def noisy_drives: run("qualify") + {jbod: [window("node1"; 8) | .drives[2].write = rate(3e8)
    | .drives[3].read = rate(1e9) + {contended: true} | (.drives[] | .write, .read) |= within(0.01)
    | .drives[1].write |= (rate(8e8) + {pauses: 2, paused_seconds: 2} | within(0.26))
    | .drives[2, 5, 6, 7].alone = both(1e9; 2e9) | .drives[2].retested = true
    | .drives[] |= . + {repeats: [{write, read}]}
    | .drives[0].write = (rate(8e8) + {pauses: 1, paused_seconds: 2} | within(0.3)) | total]};

def slow_drives: cluster(4; 3) | .options.profile = "quick" | .inventory = [server("node1", "node3"; 3)]
    | .inventory[0].drives[1].links[0].width = 1
    | .inventory[1].drives[].links += [pcie("0000:81:00.0"; 16) + {id: "1000:c010", shared: true, width: 4}]
    | .jbod[0].drives[1] += both(4e8; 9e8) + {alone: both(4.1e8; 9.2e8), retested: true}
    | .jbod[1].drives[2].read = rate(1.2e9)
    | .jbod[2].drives[] += both(6e8; 1.2e9) + {alone: both(1e9; 2e9)}
    | .jbod[3].drives[0] += {write: rate(5e8), alone: both(1e9; 2e9), retested: true}
    | .jbod[] |= total;

def sick_drives: run("inventory") + {inventory: [server("node1"; 15)]}
    | .inventory[0] += {sysroot: "sosreport-node1", unchecked: ["NVMe health", "the chassis serial number"]}
    | .inventory[0].drives |= (
          .[0] += {health: {critical_warning: 31, spare_percent: 4, media_errors: 7, used_percent: 95}, state: "resetting"}
        | .[1] += {firmware: "1.1", scheduler: "bfq", write_cache: "write through", logical_sector_bytes: 4096, read_ahead_bytes: 4194304}
        | .[2] += {layers: ["lvm", "crypt"], filesystem: "ext4", temperature_celsius: 71}
        | .[3] = {path: "/mnt/d4", device: "/dev/md0", filesystem: "xfs", layers: ["raid0"],
            disks: [hdd(41, 42) | del(.path, .device, .filesystem)]}
        | .[3].disks[1] += {zoned: "host-managed", temperature_celsius: 61}
        | .[4] += {hardware_raid: true, disk: "nvme1n1"}
        | .[5] += {os_disk: true, layers: ["lvm"]}
        | .[6].links[0] += {lane_gigabits: 2.5}
        | .[7].links[0] += {under_load: lanes(2; 8), rose: {correctable_errors: 40, uncorrectable_errors: 1}}
        | .[8].links[0] += {asleep: true, width: 1}
        | .[9] = (hdd(10) | .links[0].lane_gigabits = 6 | .links[0].rose = {invalid_dwords: 9, disparity_errors: 2, sync_losses: 1, reset_problems: 1})
        | .[10] = (hdd(11) + {controller: {address: "0000:31:00.0"}} | .links += [
            sas("port-0:0"; 8) + {shared: true, width: 4, rose: {invalid_dwords: 3}},
            pcie("0000:31:00.0"; 8) + {id: "1000:00e6", slot: "2", shared: true, lane_gigabits: 8}])
        | .[11] = (hdd(12) + {model: "Example SATA", transport: "sata"} | .links[0] += {bus: "sata", lane_gigabits: 3})
        | .[12].rose = {thermal_throttles: 2, minutes_too_hot: 1, media_errors: 1, command_timeouts: 2}
        | .[13].rose = {command_errors: 4}
        | .[14] += {path: "/dev/nvme15n1", discovered: true, mount_point: "/var/log", filesystem: "ext4"});

def sick_hosts: run("inventory") + {inventory: servers(5; 0)} | .inventory |= (
      .[0] += {kernel: "5.15.0", memory_bytes: 4.7e11, rose: {memory_corrected_errors: 5, memory_uncorrected_errors: 1}}
    | .[0].chassis.bios = "2.1.0"
    | .[0].cpu += {model: "Other CPU", count: 32, governor: "powersave", frequency_driver: "acpi-cpufreq"}
    | .[1].cpu += {governor: "powersave", frequency_driver: "intel_pstate"}
    | .[1].nics[0] += {duplex: "half", mtu: 1500, firmware: "22.31", speed_bytes_per_second: 1.25e9}
    | .[2].nics[0] += {links: [pcie("0000:f1:00.0"; 8) + lanes(1; 8) + {port_max: lanes(1; 8)}],
        rose: {rx_errors: 3, rx_crc_errors: 2, tx_errors: 1, carrier_changes: 2, rx_packets: 1e6,
            rx_dropped: 5000, rx_missed: 2000, tx_packets: 1e6, tx_dropped: 3000}}
    | .[3].drives = [nvme(1) | .links[0].lane_gigabits = 2.5]
    | .[4] += {virtual_machine: true, drives: [nvme(1) + {transport: "virtio", filesystem: "ext4", links: []}]});

def sick_bonds: names("node"; 6) as $hosts | run("qualify") + {net: mesh($hosts; 5.8e9), inventory: servers(6; 0)}
    | .inventory[].nics = bonded
    | .net.nodes[] += {interface: "bond0", members: [{interface: ("eth0", "eth1"), tx_bytes: 2e10, rx_bytes: 2e10}]}
    | .inventory[0].nics[0].bond.members[1].up = false | .net.nodes[0].tx = rate(2.9e9) | .net.links[0].bytes_per_second = 2.9e9
    | .inventory[1].nics[0].bond.members[1].speed_bytes_per_second = 1.25e9
    | .inventory[2].nics[0].bond.members[1].aggregator = 2
    | .net.nodes[3].members[1].tx_bytes = 0 | .inventory[3].nics[0].bond.hash_policy = "layer2"
    | .net.nodes[4].members[0].rx_bytes = 0 | .inventory[4].nics[0].bond.mode = "balance-xor"
    | .net.nodes[5].rx = rate(7e9) | .inventory[5].nics += [port("ib0") + {kind: "infiniband", speed_bytes_per_second: 25e9}];

def s3_every_field: s3("speedtest"; 67108864; 2e9; 5e9) | .findings = s3_faults
    | .options = {workload: "speedtest", endpoint: "node{1...2}:9000", bucket: "payroll", verify: true}
    | .s3 += {run: "0a1b2c3d", generators: ["client1", "client2"], object_size_min: 33554432, rereads: 25.5,
        errors: 2, steady: false, verified_objects: 745, bucket_made: true,
        rounds: [(8, 16) as $slots | operation("PUT", "GET"; $slots * 1.25e8; 67108864) + {concurrency: $slots}],
        cleanup: {objects: 298, uploads: 1, bucket_removed: false}}
    | .s3.operations[0] |= (timed | .series.objects_per_second = [29, 22, 37, 29] | . + {errors: 2,
        concurrency: 16, first_byte_ns: latency,
        endpoints: [operation("PUT"; 1.6e9; 67108864) + {endpoint: "http://node1:9000", share: 0.8, latency_ns: {mean: 2e8, max: 3e8}},
            operation("PUT"; 4e8; 67108864) + {endpoint: "http://node2:9000", share: 0.2, errors: 2, outlier: true,
                latency_ns: {mean: 9e8, max: 2e9}} | del(.op)],
        generators: [operation("PUT"; 1e9; 67108864) + {host: ("client1", "client2")} | del(.op)]})
    | .s3.operations += [{op: ("STAT", "LIST", "DELETE", "RETENTION"), seconds: 10, objects: 50000,
        objects_per_second: 5000, errors: 0, latency_ns: latency}];

def s3_offline: s3("speedtest"; 67108864; 2e9; 3e9) | .s3.cluster = live(names("node"; 4); 2; 3)
    | .s3.cluster.left_out = ["http://node3:9000"]
    | (.s3.cluster.servers[2] | ., .drives[]) += {offline: true, state: "offline"}
    | .s3.cluster.servers[0].drives[1].healing = true
    | .findings = [(finding("fail"; "offline"; "MinIO reports this node (port 9000) offline"; "Start the server.") | on("node3")),
        (finding("info"; "healing"; "MinIO is healing this drive, which loads the whole of its set"; null) | on("node1") + {path: "/mnt/d2"})];

def unknown_fields: cluster(2; 1) + {inventory: servers(1; 1), s3: s3("put"; 67108864; 5e8; null).s3, findings: net_doubts[:1]}
    | (., .options, .topology.pools[0], .jbod[0], .jbod[0].write, .jbod[1].drives[0], .jbod[1].drives[0].read,
        .net, .net.links[0], .net.nodes[0].tx, .inventory[0], .inventory[0].cpu, .inventory[0].drives[0].links[0],
        .s3, .s3.operations[0], .findings[0]).site_note = "rack 7 of node1"
    | .site = {racks: [{number: 7, spare: null, cooled: true}, [1, 2.5], {}], empty: []}
    | .jbod[0].write.latency_ns = {p50: 2000000, p9999: 8000000}
    | .findings += [finding("warn"; "site-rule"; "a code that hwceil does not know"; "Ask the site.") | on("node1")];

def object_point($bytes; $puts; $gets): {shard_bytes: $bytes, inlined: ($bytes <= 131072), streams: 32,
    put: {operations_per_second: $puts, bytes_per_second: ($puts * $bytes), latency_ns: latency},
    get: {operations_per_second: $gets, bytes_per_second: ($gets * $bytes)}};
def object_drive($n; $puts; $sync_ns): {path: "/mnt/d\($n)", sizes: [object_point(4096; $puts; 9000) + {sync_ns: {p50: $sync_ns}},
    object_point(131072; $puts * 0.8; 6000), object_point(262144; $puts / 2; 4000), object_point(2097152; $puts / 8; 800)]};
def measured_again: . + {again: .sizes[0]};
def objects_run: run("objects") + {
    objects: [{host: "node1", drives: [object_drive(1; 3000; 2e5), object_drive(2; 3100; 2e5), object_drive(3; 2900; 2e5),
        (object_drive(4; 50; 2e5) | measured_again), (object_drive(5; 2800; 3e7) | measured_again),
        {path: "/dev/sdf", skipped: "it is a raw device, and objects need a filesystem"}]}],
    findings: [finding("warn"; "scratch-leftover"; "cannot remove .hwceil-scratch-0a1b: Device or resource busy"; null)
        | on("node1"; "/mnt/d1")]};

def one_node($n): run("jbod") + {jbod: [window("node\($n)"; 2)], started: "2026-01-31T08:0\($n):00Z",
    topology: {pools: [{hosts: ["node\($n)"], paths: ["/mnt/d1", "/mnt/d2"]}]}};
def pair($a; $b; $rate): run("net") + {net: (mesh([$a, $b]; $rate) | del(.lockstep))};
def laps($rate; $fast; $share): {bytes_per_second: [range(8) | if . < $fast then $rate else $rate * $share end]};
def soaked($host): {host: $host, asked_seconds: 43200, seconds: 43210, lap_end_seconds: [range(1; 9) * 5400], errors: [range(8) | 0]};
def plan_item($probe; $action): {probe: $probe, host: "node1", action: $action};

{
    "healthy": cluster(4; 2),
    "every-field": every_field,
    "unknown-fields": unknown_fields,
    "sparse": {format: 1, started: "2026-01-31 09:00:00.5+01:00", seconds: null,
        drive: [{host: "node1", path: "/mnt/d1", model: null, write: {bytes: 1e9, seconds: 2}, read: {}}]},
    "markup": (cluster(2; 1) + {inventory: servers(1; 1)} | .inventory[0].drives[0] += {model: "=1+1,\"x\"", zoned: "host-aware"}
        | (.. | strings) |= if . == "node1" then "<b>n&1|*" elif . == "/mnt/d1" then "/mnt/é \\'d\u001b[1m\n" else . end),
    "large": (cluster(9; 8) | .jbod[1, 2].drives[3].write = rate(5e8) | .jbod[] |= total),

    "slow-drives": slow_drives,
    "noisy-drives": noisy_drives,
    "slow-majority": (run("jbod") + {jbod: [window("node1"; 6) | .drives[range(4)].write = rate(5e8) | total]}),
    "dd-only": (run("drive") + {drive: [dd("node1"; 1, 2, 3; 1e9; 2e9), dd("node1"; 4; 5e8; 2e9)]}),
    "dd-controller": (one_node(1) + {drive: [dd("node1"; 1, 2; 1.8e9; 2e9)]}),
    "totals": (cluster(3; 2) | del(.topology, .jbod[].drives) | .jbod[2] += both(1e9; 2e9)),
    "small-blocks": (one_node(1) | .jbod[0] += {block_size: 4096, pattern: "random"}),
    "above-link": (one_node(1) + {inventory: servers(1; 2)} | .jbod[0].drives[].read = rate(9e9) | .jbod[] |= total),
    "below-class": (one_node(1) + {inventory: servers(1; 2)} | .jbod[0].drives[].read = rate(1e8) | .jbod[] |= total
        | .inventory[0] += {unchecked: ["the health of /dev/sda (it is asleep)"]}
        | .inventory[0] |= . + {unavailable: .unchecked}
        | .findings = [finding("info"; "outer-tracks"; "its figures are for one band of tracks"; null) | on("node1"; "/mnt/d1")]),
    "loopback": (one_node(1) + {net: {links: [link("node1"; "node1"; 9e9) + {loopback: true}]},
        together: {jbod: [{host: "node1"} + both(1e9; 2e9)], net: {links: [link("node1"; "node1"; 4e9) + {loopback: true}]}}}),
    "uneven": (cluster(4; 2) | del(.topology, .jbod[3].drives[1]) | .jbod[] |= total),
    "pools": (cluster(6; 2) | .topology.pools = [{hosts: names("node"; 4), paths: names("/mnt/d"; 2)},
        {hosts: ["node5", "node6"], paths_by_host: {node5: ["/mnt/d1", "/mnt/d2"], node6: ["/mnt/d1", "/mnt/d3"]}}]
        | .jbod[5].drives[1].path = "/mnt/d3"),

    "slow-pair": (network(4) | .net.links = all_pairs(names("node"; 4); 3e9) | .net.lockstep.bytes_per_second = 1.4e9
        | .net.links[0] += {bytes_per_second: 5e8, retransmits: 4200, cpu_bound_host: "node2", retested: true}),
    "fabric": (cluster(4; 2) | .net.lockstep += {bytes_per_second: 1e9, cpu_bound_host: "node1"} | .net.links[1, 3].bytes_per_second = 1e9),
    "capped-pairs": (network(3) | .net.links = all_pairs(names("node"; 3); 1.2e9)),
    "free-running": (network(5) | .net |= {nodes} | .net.nodes[0].tx = rate(1e9) | .net.nodes[1].rx = rate(2.2e9)
        | (.net.nodes[] | .tx, .rx).duplex = true),
    "dead-nic": (cluster(3; 1) | .net.nodes[1].rx = {bytes: 0, seconds: 10, bytes_per_second: 0}),
    "strangers": (one_node(1) + {net: pair("192.0.2.1"; "192.0.2.2"; 3e9).net}),

    "sick-drives": sick_drives,
    "sick-hosts": sick_hosts,
    "sick-bonds": sick_bonds,

    "incomplete": (cluster(2; 2) + {incomplete: true, exit_status: 3, findings: (drive_faults + net_faults)}
        | .jbod[0].write.error = "not every drive finished" | .jbod[0].drives[0].write.error = "the flush failed: Input/output error"
        | .jbod[0].drives[1].read = {error: "no request completed in 30 s"} | .jbod[1].drives[1].read.corrupt_blocks = 3
        | .net = {paths: [{from: "node1", to: "node2", error: "Connection refused"},
            {from: "node2", to: "node1", rtt_ns: 41000, path_mtu: 1500, lost_mtu: 9000}],
            links: [{from: "node2", to: "node1", error: "Connection reset by peer"}]}),
    "interrupted": (one_node(1) + {interrupted: 15, exit_status: 143} | del(.jbod[0].read, .jbod[0].drives[].read)),
    "drive-error": (one_node(1) | .jbod[0].drives[0].read = {error: "Input/output error"}),
    "lost-host": (cluster(2; 1) + {findings: [lost_host("node3")]}),
    "dry-run": (run("qualify") + {options: {dry_run: true}, plan: {seconds: 95, items: [
        plan_item("jbod"; "write and read temporary files") + identity + {path: "/mnt/d1", space_bytes: 2e9, busy_fraction: 0.45, busy_bytes_per_second: 3e8},
        plan_item("drive"; "overwrite the device") + {path: "/dev/sdb", device: "/dev/sdb", serial: "HD002", space_bytes: 1e9, destroys: true},
        plan_item("net"; "listen on port 7771")]}}),

    "dry-run-writes": (run("qualify") + {options: {dry_run: true, soak: 43200}, plan: {seconds: 43300, items: [
        {path: ("/mnt/d1", "/mnt/d2"), space_bytes: 2e9} + (
            plan_item("jbod"; "write and read") + {write_seconds: 13, measurements: 2, most_measurements: 5},
            plan_item("drive"; "write and read") + {write_seconds: 13, write_bytes: 1073741824, measurements: 1, most_measurements: 1},
            plan_item("soak"; "write and read") + {write_bytes: 1099511627776, measurements: 1, most_measurements: 1})]}}),
    "soak": (cluster(3; 2) + {options: {profile: "acceptance", soak: 43200}, soak: {
        drives: [soaked("node1", "node2", "node3") + {path: ("/mnt/d1", "/mnt/d2"), parts_at_once: 2, written_bytes: 1.0995e12,
            write_limit_bytes: 1099511627776, write: laps(1e9; 8; 1), read: laps(2e9; 8; 1), temperature_celsius: [38, 44, 45, 45, 45, 45, 45, 45]}],
        nics: [soaked("node1", "node2", "node3") + {interface: "eth0", parts_at_once: 3, tx: laps(3e9; 8; 1), rx: laps(3e9; 8; 1)}]}}
        | .soak.drives[1] += {write: laps(1e9; 4; 0.4), read: laps(2e9; 4; 0.5), thermal_throttles: 12, serial: "NV0021",
            temperature_celsius: [41, 55, 66, 74, 78, 78, 79, 78], errors: [0, 0, 0, 0, 0, 1, 3, 3]}
        | .soak.nics[2].tx = laps(3e9; 5; 0.3)),
    "soak-interrupted": (cluster(3; 2) + {interrupted: 2, options: {soak: 86400}, soak: {
        drives: [soaked("node1", "node2", "node3") + {path: ("/mnt/d1", "/mnt/d2"), parts_at_once: 2, asked_seconds: 86400,
            write: laps(1e9; 8; 1), read: laps(2e9; 8; 1)}]}}),
    "soak-brief": (cluster(3; 2) + {started: "2026-02-02T08:00:00Z", options: {profile: "acceptance"}}),

    "s3-every-field": s3_every_field,
    "trial": (run("trial") + {started: "2026-02-01T12:00:00Z", options: {set_size: 8, nic: 1e9, duration: 20},
        trial: {endpoints: ["http://192.0.2.1:9000"], runs: [tried(2, 4; 1048576, 67108864)]}}),
    "trial-again": (run("trial") + {started: "2026-02-02T12:00:00Z", options: {duration: 20}, incomplete: true,
        trial: {runs: [(tried(2; 67108864) | .put = rate(3.9e9) | .generators = ["client1"] | .load_on_servers = false),
            (tried(4; 67108864) | .put.error = "a server ended" | del(.get))]},
        findings: [{code: "server-failed", severity: "fail", host: "node2",
            message: "at EC:4 with 64 MiB, the server exited with status 1; its log ends as follows",
            evidence: ["ERROR Unable to initialize backend: <b>file access denied</b>", "HINT: check /mnt/d1",
                "read tcp 198.51.100.1:40000->198.51.100.2:9000: connection reset by peer"]}]}),
    "trial-small-sets": (run("trial") + {started: "2026-02-03T12:00:00Z", options: {set_size: 4},
        trial: {runs: [tried(2; 67108864) + {set_size: 4, data: 2} | .put.watch = watched("PUT")]}}),
    "trial-two-nodes": (run("trial") + {started: "2026-02-04T12:00:00Z", options: {set_size: 8},
        trial: {runs: [tried(2; 67108864) + {nodes: 2}
            | .put.watch = (watched("PUT") | .hosts[0:4][].nics[].speed_bytes_per_second = 1.6e8)]}}),
    "s3-two-nodes": (s3("put"; 67108864; 1e9; null) | .s3.cluster = live(names("node"; 2); 2; 2)),
    "s3-offline": s3_offline,
    "s3-recovered": (s3("get"; 67108864; null; 6e9) | .started = "2026-02-01T10:00:00Z" | .s3.cluster = live(names("node"; 4); 2; 3)),
    "s3-by-address": (s3("put"; 67108864; 2e9; null) | .s3.cluster = live(names("192.0.2."; 4); 2; 2)),
    "s3-no-admin": (s3("put"; 67108864; 2e9; null) | .started = "2026-02-01T10:00:00Z"
        | .s3.cluster.why_unknown = "these keys may not use MinIO's admin API (admin:ServerInfo)"),
    "objects-one-node": (run("objects") + {topology: {pools: [{hosts: ["node1"], paths: ["/mnt/d1"]}]},
        objects: [{host: "node1", drives: [object_drive(1; 3000; 1e5)]}]}),
    "s3-cached": s3("speedtest"; 67108864; 9e9; 2e10),
    "s3-small-mixed": (s3("mixed"; 4096; 2e7; 6e7) | .s3.clients = "colocated"),
    "s3-put": s3("put"; 67108864; 3e9; null),
    "s3-put-1m": (s3("put"; 1048576; 1e9; null) | .started = "2026-02-01T10:00:00Z"),
    "s3-get": s3("get"; 67108864; null; 6e9),
    "s3-watched": (s3("speedtest"; 67108864; 3e8; 3e8)
        | .s3.operations[0].watch = (watched("PUT") | .hosts[0].drives[].read_bytes_per_second = 6e7
            | .hosts[2].drives[1] += {busy_fraction: 0.99, queue: 9.5, wait_seconds: 0.095})
        | .s3.operations[1].watch = (watched("GET") | .concurrency = 4)),
    "s3-half-watched": (s3("put"; 67108864; 3e8; null) | .s3.operations[0].watch = (watched("PUT")
        | .hosts[3] = {host: "node4", server: true, error: "no answer within 20 s"}
        | .hosts[1].drives[0] = {path: "/mnt/d1", error: "its device went away"})),
    "s3-cleanup": (run("s3") + {s3: {workload: "cleanup", bucket: "payroll",
        cleanup: {objects: 12, uploads: 0, bucket_removed: true, runs: ["0a1b2c3d"]}}}),

    "baseline-run": (cluster(2; 2) + {command: "baseline run", findings: baseline_faults, baseline: {status: "valid",
        file: "run-000009-20260131T080000Z.json", stored_runs: 9, damaged_files: 1, skipped_runs: 0, regressions: 2,
        last_run_time: 1769846400, last_valid_time: 1769846400, figures: [
            {metric: "link", host: "node1", peer: "node2", bytes_per_second: 1.5e9, measurements: 4, state: "regression",
                reference_bytes_per_second: 3e9, reference_runs: 5, margin: 0.1},
            {metric: "write", host: "node2", path: "/mnt/d1", bytes_per_second: 1e9, measurements: 1, state: "new"}]}}
        | .jbod[0].drives[0].write = rate(5e8) | .jbod[] |= total),
    "baseline-held": (run("baseline run") + {findings: [finding("info"; "not-compared";
            "is not held to --reference: another drive was at this path then"; null) | on("node1"; "/mnt/d2")],
        baseline: {status: "valid", qualification: "2026-01-01T08:00:00Z", figures: [
            {metric: "read", host: "node1", path: "/mnt/d1", bytes_per_second: 9e8, measurements: 1, state: "ok",
                reference_bytes_per_second: 1e9, qualified_bytes_per_second: 1e9, margin: 0.25},
            {metric: "read", host: "node1", path: "/mnt/d2", bytes_per_second: 1e9, measurements: 1, state: "new"}]}}),
    "baseline-standing": (run("baseline run") + {findings: put_off[:1], baseline: {status: "busy", regressions: 1,
        failures: [{code: "regression", host: "node1", path: "/mnt/d2", started: "2026-01-01T08:00:00Z"}]}}),
    "baseline-busy": (run("baseline run") + {findings: put_off, baseline: {status: "busy", stored_runs: 5, skipped_runs: 5,
        damaged_files: 0, regressions: 0, last_run_time: 1769846400, last_valid_time: 0}}),

    "node1": one_node(1), "node2": one_node(2), "node3": one_node(3),
    "node1-again": (one_node(1) | .started = "2026-02-02T08:00:00Z" | .jbod[0].drives[].write = rate(1.1e9) | .jbod[] |= total),
    "node2-others": (one_node(2) | .jbod[0].drives[1].path = "/mnt/d9" | del(.topology) | .started = "2026-01-30T08:00:00Z"),
    "objects": objects_run,
    "net3": network(3), "net4": network(4),
    "pair12": pair("node1"; "node2"; 3e9), "pair23": pair("node2"; "node3"; 3e9), "pair34": pair("node3"; "node4"; 1e9),
    "pair56": pair("node5"; "node6"; 1e9),

    "bad-format": (one_node(1) | .format = 2),
    "bad-refusal": (run("drive") + {error: {message: "/mnt/d1 does not exist"}, exit_status: 2}),
    "two-networks": (cluster(4; 4) | .options += {data_net: "eth0", client_net: "eth1"}
        | .client_net = (mesh(names("node"; 4); 1.2e9) | .nodes[].interface = "eth1"
            | .nodes[2].tx = rate(5e8) | .links[2].bytes_per_second = 5e8 | .lockstep.hosts -= ["node3"])
        | (.net, .client_net).lockstep.bytes_per_second = 9e8),
    "bad-number": (one_node(1) | .jbod[0].drives[1].write.bytes_per_second = "fast"),
    "bad-range": (one_node(1) | .jbod[0].read.series = {bytes_per_second: [1, -5]}),
    "slow-cpus": (run("cpu") + {cpu: [cpus("node1"; 64; 64; 1),
        cpus("node2"; 8; 8; 1) + {quota_cpus: 8, retested: true},
        cpus("node3"; 64; 64; 0.5) + {governor: "powersave", retested: true},
        (cpus("node4"; 64; 64; 1) | .numa[1] += worked(6.4e10; 32) | .memory = worked(1.92e11; 64)
            | .numa_memory_bytes[1] = 2.36e11 | .retested = true),
        (cpus("node5"; 64; 16; 0.7) | del(.reed_solomon) + {built_without: "ISA-L",
            tcp: {error: "cannot connect over loopback: Network is unreachable"}}),
        cpus("node6", "node7"; 64; 64; 1)]}),
    "cpu-mended": (run("cpu") + {started: "2026-02-02T08:00:00Z", cpu: [cpus("node2", "node3"; 64; 64; 1)]}),
    "retested": (one_node(1) + {command: "retest", retest: {
        remaining: [{code: "slow-link", host: "node1", peer: "node2", network: "client",
            rates: [{direction: "tx", before_bytes_per_second: 1e9, after_bytes_per_second: 1.1e9}]}],
        cleared: [{code: "stalled", host: "node1", path: "/mnt/d1",
            rates: [{direction: ("write", "read"), after_bytes_per_second: 1e9}]}],
        cleared_earlier: [{code: "slow-cpu", host: "node1"}],
        replaced: [{host: "node1", path: "/mnt/d1", before_serial: "A1", after_serial: "B2"}],
        replaced_earlier: [{host: "node1", before_serial: "C3", after_serial: "D4"}]}}),
    "bad-rate": (one_node(1) | .jbod[0].write = 5),
    "bad-list": (one_node(1) | .jbod |= .[0]),
    "bad-flag": (one_node(1) | .incomplete = "yes"),
    "bad-host": (network(2) | del(.net.links[1].to)),
    "bad-severity": (run("drive") + {findings: [finding("fatal"; "io-error"; "x"; null)]}),
    "bad-twice": (one_node(1) | .jbod += .jbod),
    "bad-option": (one_node(1) | .options.parity = "many")
}
