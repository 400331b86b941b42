# Healthy parts of a format 1 document. inputs.jq puts them together and plants the faults.

def rate($rate): {bytes_per_second: $rate};
def both($write; $read): {write: rate($write), read: rate($read)};
def names($prefix; $count): [range(1; $count + 1) | "\($prefix)\(.)"];

def run($command): {format: 1, version: "1.0.0", command: $command, started: "2026-01-31T08:00:00Z",
    seconds: 75.5, options: {}};

def drive($n; $write; $read): {path: "/mnt/d\($n)", streams: 4} + both($write; $read);
def total: . + both([.drives[].write.bytes_per_second] | add; [.drives[].read.bytes_per_second] | add);
def window($host; $count): {host: $host, engine: "io_uring", block_size: 4194304, depth: 1,
    pattern: "sequential", threads: (4 * $count),
    drives: [range(1; $count + 1) | drive(.; 1e9 + . * 1e6; 2e9 + . * 1e6)]} | total;
def dd($host; $n; $write; $read): {host: $host, path: "/mnt/d\($n)", engine: "sync",
    block_size: 16777216, depth: 1, pattern: "sequential"} + both($write; $read);

def nic($host; $tx; $rx): {host: $host, interface: "eth0", tx: rate($tx), rx: rate($rx)};
def link($from; $to; $rate): {from: $from, to: $to, streams: 8, bytes_per_second: $rate};
def mesh($hosts; $rate): {
    nodes: [$hosts[] | nic(.; $rate; $rate)],
    links: [range($hosts | length) | link($hosts[.]; $hosts[(. + 1) % ($hosts | length)]; $rate)],
    lockstep: {bytes_per_second: ($rate * 0.98), hosts: $hosts, steady: true}};
def all_pairs($hosts; $rate): [$hosts[] as $a | $hosts[] | select(. != $a) | link($a; .; $rate)];
def network($count): run("net") + {net: mesh(names("node"; $count); 3e9)};

def cluster($nodes; $drives): names("node"; $nodes) as $hosts | run("qualify") + {
    topology: {pools: [{hosts: $hosts, paths: names("/mnt/d"; $drives)}]},
    jbod: [$hosts[] | window(.; $drives)], net: mesh($hosts; 3e9)};

def worked($rate; $cpus): {bytes: $rate, seconds: 1, bytes_per_second: $rate, cpu_seconds: $cpus};
def cpus($host; $usable; $obtained; $clock): {host: $host, model: "Example CPU", count: 64, sockets: 2,
    governor: "performance", numa_memory_bytes: [2.7e11, 2.7e11], threads: $usable, usable_cpus: $usable,
    obtained_cpus: $obtained, gfni: true, md5_one_stream: worked(7e8 * $clock; 1),
    numa: [{node: (0, 1), threads: ($usable / 2)} + worked(2e9 * $obtained; $obtained / 2)]}
    + ({md5: 5e8, reed_solomon: 5e9, aes_gcm: 3e9, tcp: 2e9} | map_values(worked(. * $clock * $obtained; $obtained)))
    + {memory: worked(4e9 * $obtained; $obtained)};

def operation($op; $rate; $size): {op: $op, bytes: ($rate * 10), seconds: 10, bytes_per_second: $rate,
    objects: ($rate * 10 / $size | floor), objects_per_second: ($rate / $size | floor), errors: 0};
def s3($workload; $size; $put; $get): run("s3") + {started: "2026-02-01T09:00:00Z",
    s3: {workload: $workload, clients: "external", bucket: "payroll", object_size: $size, concurrency: 32,
        endpoints: ["http://node1:9000", "http://node2:9000"], working_set_bytes: 2e9, errors: 0,
        operations: [operation("PUT"; $put | values; $size), operation("GET"; $get | values; $size)]}};

def lanes($width; $gigabits): {width: $width, lane_gigabits: $gigabits};
def pcie($address; $width): {bus: "pcie", address: $address, id: "144d:a80a"} + lanes($width; 16)
    + {device_max: lanes($width; 16), port_max: lanes($width; 16)};
def sas($port; $width): {bus: "sas", address: $port} + lanes($width; 12) + {port_max: lanes($width; 12)};
def nvme($n): {path: "/mnt/d\($n)", filesystem: "xfs", device: "/dev/nvme\($n)n1", disk: "nvme\($n)n1",
    transport: "nvme", model: "Example NVMe", serial: "NV00\($n)", firmware: "1.2", bay: "\($n)",
    capacity_bytes: 7.68e12, scheduler: "none", write_cache: "write back", logical_sector_bytes: 512,
    read_ahead_bytes: 131072, links: [pcie("0000:1\($n):00.0"; 4)]};
def hdd($n): nvme($n) + {device: "/dev/sd\($n)", disk: "sd\($n)", transport: "sas", model: "Example HDD",
    serial: "HD00\($n)", rotational: true, links: [sas("port-0:0:\($n)"; 1)]};
def port($name): {name: $name, kind: "ethernet", up: true, physical: true, mtu: 9000, duplex: "full",
    speed_bytes_per_second: 3.125e9, firmware: "22.39",
    controller: {address: "0000:f1:00.0", id: "15b3:101d", slot: "3"}};
def bonded: [{name: "bond0", kind: "bond", up: true, physical: true, mtu: 9000,
    speed_bytes_per_second: 6.25e9, lowers: ["eth0", "eth1"], ports: ["eth0", "eth1"],
    bond: {mode: "802.3ad", hash_policy: "layer3+4", aggregator: 1, members: [{name: ("eth0", "eth1"),
        up: true, active: true, aggregator: 1, speed_bytes_per_second: 3.125e9, link_failures: 0}]}},
    port("eth0", "eth1")];
def server($host; $drives): {host: $host, kernel: "6.8.0", os: "Example Linux 9", memory_bytes: 5.4e11,
    chassis: {vendor: "Example", model: "NV-2400", serial: "CH-\($host)", bios: "2.4.1"},
    cpu: {model: "Example CPU", count: 64, sockets: 2, governor: "performance"},
    drives: [range(1; $drives + 1) | nvme(.) | .serial += $host[-1:]], nics: [port("eth0")]};
def servers($nodes; $drives): [names("node"; $nodes)[] | server(.; $drives)];

def finding($severity; $code; $message; $remedy): {code: $code, severity: $severity, message: $message}
    + if $remedy then {remedy: $remedy} else {} end;
def on($host): . + {host: $host};
def on($host; $path): . + {host: $host, path: $path};

# What MinIO says of a healthy cluster of one set.
def live($hosts; $drives; $parity): {parity: $parity, pools: [{sets: 1, set_size: (($hosts | length) * $drives)}],
    servers: [{host: $hosts[], port: 9000, drives: [{path: names("/mnt/d"; $drives)[], pool: 1, set: 1}]}]};

# node1 to node4 with two drives each, and a client, under 300 MB/s of $op.
def watched($op): ($op == "PUT") as $put | {label: $op, clients: "external", concurrency: 32,
    (if $put then "put" else "get" end + "_bytes_per_second"): 3e8, object_bytes: 67108864, latency_seconds: 7,
    pool_nodes: 4, pool_drives: 8, parity: 2,
    hosts: [(range(1; 5) | {host: "node\(.)", server: true,
            drives: [{path: ("/mnt/d1", "/mnt/d2"), device: "/dev/sdb", disks: 1, rotational: true,
                write_bytes_per_second: (if $put then 5.2e7 else 0 end), read_bytes_per_second: 0,
                busy_fraction: 0.35, queue: 0.6, wait_seconds: 0.006}],
            nics: [{interface: "eth0", speed_bytes_per_second: 1.25e9, queue_seconds: 0.0002, flows: 1.5,
                tx_bytes_per_second: (if $put then 7.7e7 else 1.34e8 end),
                rx_bytes_per_second: (if $put then 1.54e8 else 5.8e7 end)}],
            cpu: {cpus: 16, busy_fraction: 0.12, process: "minio", process_cpus: 1.6}}),
        {host: "client1", generator: true, cpu: {cpus: 8, busy_fraction: 0.05, process: "hwceil", process_cpus: 0.3},
            nics: [{interface: "ens3", (if $put then "tx" else "rx" end + "_bytes_per_second"): 3.05e8}]}
        | . + {seconds: 10, pressure: {cpu: 0.01, io: 0.2, memory: 0}, retransmitted_fraction: 0.001}]};
