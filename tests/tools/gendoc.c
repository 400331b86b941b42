/*
 * Prints the document of an imaginary `qualify`, with full records and time series, not analysed.
 *
 *   gendoc NODES DRIVES [FAULT...]
 *
 * Healthy drives write 2 GB/s and read 3 GB/s, and NICs carry 11.7 GB/s, all within 2%. Faults:
 *   slow-drive  the last drive of node 1 runs at 40%      slow-nic  the last node sends at 40%
 *   controller  node 2's drives share half their sum      fabric    lock-step runs at 50%
 *   slow-link   node 1 to node 2 runs at 30%              cliff     node 1's first drive slows down
 *   s3          adds a live PUT and GET
 */
#include <stdio.h>
#include <stdlib.h>

#include "core/random.h"
#include "tests/unit/sample_json.h"

#define SECONDS 10.0
#define POINTS 40
#define NIC_RATE 11.7e9
#define PARTNERS 3

struct cluster {
    unsigned nodes, drives;
    struct strlist faults;
    uint64_t random;
};

static const char *const directions[] = {"write", "read"};
static const double drive_rates[] = {2e9, 3e9};

static double jitter(struct cluster *cluster, double value, double spread)
{
    return value * (1 + spread * (2 * random_unit(&cluster->random) - 1));
}

/* After the first quarter of the window, the rate falls to `late` of what it was. */
static json_t *make_rate(struct cluster *cluster, double rate, double late)
{
    double mean = rate * (0.25 + 0.75 * late), operations = mean * SECONDS / (4 << 20);
    json_t *result = doc_rate(mean * SECONDS, SECONDS);
    doc_set_whole(result, "operations", operations);
    doc_set_real(result, "operations_per_second", operations / SECONDS);
    doc_set_real(result, "cpu_seconds", jitter(cluster, 0.4, 0.1));
    static const char *const marks[] = {"min", "p50", "mean", "p90", "p99", "p999", "max"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        doc_set_whole(doc_object(result, "latency_ns"), marks[i],
                      (0.6 + 0.3 * (double)i) * 4e15 / rate);
    json_t *series = doc_object(result, "series");
    doc_set_real(series, "interval_seconds", SECONDS / POINTS);
    for (int i = 0; i < POINTS; i++)
        json_array_append_new(
            doc_array(series, "bytes_per_second"),
            json_integer((json_int_t)jitter(cluster, i < POINTS / 4 ? rate : rate * late, 0.04)));
    if (late < 1) {
        doc_set_whole(result, "burst_bytes_per_second", rate);
        doc_set_whole(result, "sustained_bytes_per_second", rate * late);
    }
    return result;
}

static json_t *add_record(json_t *list, const char *key, unsigned node)
{
    json_t *record = json_object();
    doc_set_format(record, key, "node%u", node);
    json_array_append_new(list, record);
    return record;
}

static void identify(json_t *record, unsigned node, unsigned drive)
{
    doc_set_format(record, "path", "/mnt/drive%u", drive);
    doc_set_format(record, "device", "nvme%un1", drive - 1);
    doc_set_str(record, "model", "Example NVMe 7680");
    doc_set_format(record, "serial", "EX%04u%03u", node, drive);
    doc_set_whole(record, "capacity_bytes", 7.68e12);
    doc_set_whole(record, "free_bytes", 7.6e12);
}

static void describe_test(json_t *record, int block_bytes)
{
    doc_set_str(record, "engine", "io_uring");
    doc_set_int(record, "block_size", block_bytes);
    doc_set_int(record, "depth", 1);
    doc_set_str(record, "pattern", "sequential");
}

static void add_drive(struct cluster *cluster, json_t *doc, json_t *window, unsigned node,
                      unsigned drive, double *totals)
{
    const struct strlist *faults = &cluster->faults;
    bool slow = strlist_has(faults, "slow-drive") && node == 1 && drive == cluster->drives;
    bool cliff = strlist_has(faults, "cliff") && node == 1 && drive == 1;
    double share = strlist_has(faults, "controller") && node == 2 ? 0.5 : 1;
    json_t *single = add_record(doc_array(doc, "drive"), "host", node), *member = json_object();
    json_array_append_new(doc_array(window, "drives"), member);
    identify(single, node, drive);
    identify(member, node, drive);
    describe_test(single, 16 << 20);
    doc_set_uint(member, "streams", (63 + cluster->drives) / cluster->drives);
    for (size_t io = 0; io < 2; io++) {
        double rate = jitter(cluster, drive_rates[io], 0.02) * (slow ? 0.4 : 1);
        json_t *together = make_rate(cluster, rate * share, cliff && io == 0 ? 0.3 : 1);
        totals[io] += doc_real(together, "bytes_per_second", 0);
        doc_set(member, directions[io], together);
        doc_set(single, directions[io], make_rate(cluster, rate * 0.9, 1));
        if (slow || drive <= 3)
            doc_set(doc_object(member, "alone"), directions[io], make_rate(cluster, rate, 1));
    }
    if (slow)
        doc_set_bool(member, "retested", true);
    if (cliff)
        doc_add_finding(doc, SEVERITY_WARN, "write-cliff", "node1", "/mnt/drive1",
                        "writes fell from 2.00 GB/s to 600.0 MB/s");
}

static void add_node(struct cluster *cluster, json_t *doc, unsigned node)
{
    json_t *window = add_record(doc_array(doc, "jbod"), "host", node);
    json_t *host = add_record(doc_array(doc, "inventory"), "host", node);
    double totals[2] = {0};
    describe_test(window, 4 << 20);
    doc_set_str(host, "kernel", "6.8.0");
    doc_set_str(doc_object(host, "chassis"), "model", "Example Server 2U");
    doc_set_format(doc_object(host, "chassis"), "serial", "CH%05u", node);
    doc_set(host, "nics",
            json_pack("[{s:s, s:f, s:i, s:b}]", "name", "eth0", "speed_bytes_per_second", 12.5e9,
                      "mtu", 9000, "physical", true));
    for (unsigned drive = 1; drive <= cluster->drives; drive++) {
        add_drive(cluster, doc, window, node, drive, totals);
        json_t *part = json_pack("{s:s, s:s}", "filesystem", "xfs", "firmware", "1.2");
        identify(part, node, drive);
        doc_set_format(part, "bay", "%u", drive - 1);
        json_array_append_new(doc_array(host, "drives"), part);
    }
    for (size_t io = 0; io < 2; io++)
        doc_set(window, directions[io], make_rate(cluster, totals[io], 1));
}

static void add_net(struct cluster *cluster, json_t *net)
{
    const struct strlist *faults = &cluster->faults;
    double pace = strlist_has(faults, "fabric") ? 0.5 : 0.98;
    doc_set(net, "lockstep", make_rate(cluster, NIC_RATE * pace, 1));
    for (unsigned node = 1; node <= cluster->nodes; node++) {
        bool slow = strlist_has(faults, "slow-nic") && node == cluster->nodes;
        double sends = jitter(cluster, NIC_RATE, 0.01) * (slow ? 0.4 : 1);
        json_t *record = add_record(doc_array(net, "nodes"), "host", node);
        doc_set_str(record, "interface", "eth0");
        doc_set(record, "tx", make_rate(cluster, sends, 1));
        doc_set(record, "rx", make_rate(cluster, jitter(cluster, NIC_RATE, 0.01), 1));
        if (!slow)
            json_array_append(doc_array(doc_get(net, "lockstep"), "hosts"),
                              doc_get(record, "host"));
        for (unsigned step = 1; step <= PARTNERS && step < cluster->nodes; step++) {
            bool thin = strlist_has(faults, "slow-link") && node == 1 && step == 1;
            json_t *link = make_rate(cluster, sends * (thin ? 0.3 : 0.99), 1);
            doc_set_format(link, "from", "node%u", node);
            doc_set_format(link, "to", "node%u", (node + step - 1) % cluster->nodes + 1);
            doc_set_int(link, "streams", 8);
            doc_set_whole(link, "rtt_ns", jitter(cluster, 40000, 0.2));
            doc_set_int(link, "retransmits", thin ? 5200 : 0);
            json_array_append_new(doc_array(net, "links"), link);
        }
    }
}

static void add_s3(struct cluster *cluster, json_t *s3)
{
    doc_set_str(s3, "clients", "external");
    doc_set_str(s3, "workload", "speedtest");
    doc_set_int(s3, "object_size", 64 << 20);
    for (size_t io = 0; io < 2; io++) {
        double rate =
            cluster->nodes * (cluster->drives > 4 ? 4 : cluster->drives) * drive_rates[io];
        json_t *operation = make_rate(cluster, rate * 0.4, 1);
        doc_set_str(operation, "op", io ? "GET" : "PUT");
        doc_set_whole(operation, "objects", doc_real(operation, "bytes", 0) / (64 << 20));
        doc_set_int(operation, "errors", 0);
        json_array_append_new(doc_array(s3, "operations"), operation);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: gendoc NODES DRIVES [FAULT...]\n", stderr);
        return 2;
    }
    /* Static, and never freed: releasing a large document piece by piece takes seconds. */
    static struct cluster cluster;
    static json_t *doc;
    cluster.nodes = (unsigned)strtoul(argv[1], NULL, 10);
    cluster.drives = (unsigned)strtoul(argv[2], NULL, 10);
    for (int i = 3; i < argc; i++)
        strlist_add(&cluster.faults, argv[i]);
    doc = result_to_json(result_new("qualify"));
    doc_set_str(doc, "started", "2026-01-31T08:00:00Z");
    doc_set_real(doc, "seconds", 600);
    doc_set_str(doc_object(doc, "options"), "profile", "acceptance");
    json_t *pool = json_object();
    json_array_append_new(doc_array(doc_object(doc, "topology"), "pools"), pool);
    for (unsigned node = 1; node <= cluster.nodes; node++) {
        json_array_append_new(doc_array(pool, "hosts"), json_sprintf("node%u", node));
        add_node(&cluster, doc, node);
    }
    for (unsigned drive = 1; drive <= cluster.drives; drive++)
        json_array_append_new(doc_array(pool, "paths"), json_sprintf("/mnt/drive%u", drive));
    if (cluster.nodes > 1)
        add_net(&cluster, doc_object(doc, "net"));
    if (strlist_has(&cluster.faults, "s3"))
        add_s3(&cluster, doc_object(doc, "s3"));
    AUTO_TEXT struct text text = {0};
    doc_dump(doc, true, &text);
    return fwrite(text.data, 1, text.length, stdout) == text.length && fflush(stdout) == 0 ? 0 : 1;
}
