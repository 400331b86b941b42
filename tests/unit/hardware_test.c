/* Findings from the inventory that need a measurement, a run or many hosts. */
#include <stdlib.h>

#include "core/clock.h"
#include "core/map.h"
#include "report/judge/hardware/hardware.h"
#include "report/report.h"
#include "tests/unit/unit.h"

#define GEN4(width) "{'width': " #width ", 'lane_gigabits': 16}"
#define X4_ENDS "'bus': 'pcie', 'device_max': " GEN4(4) ", 'port_max': " GEN4(4)
#define DRIVE(fields) "'drives': [{'path': '/d', 'transport': 'nvme', " fields "}]"
#define NIC(name, speed) "'name': '" name "', 'physical': true, 'speed_bytes_per_second': " #speed
#define NODE(host, name, rate) \
    "{'host': '" host "', 'interface': '" name "', 'tx': {'bytes_per_second': " #rate "}}"

static struct result *read_result(const char *document)
{
    json_auto_t *json = unit_json(document);
    struct result *result = ARENA_NEW(struct result);
    struct error err;
    CU_ASSERT_EQUAL(result_from_json(json, result, &err), 0);
    return result;
}

/* Checks "severity code: message" of each finding, one a line. */
static void assert_found(const char *document, const char *expected)
{
    struct result *result = read_result(document);
    hardware_findings(result);
    AUTO_TEXT struct text lines = {0};
    EACH(finding, result->findings)
        text_printf(&lines, "%s%s %s: %s", lines.length ? "\n" : "",
                    severity_names[finding->severity], finding->code, finding->message);
    ASSERT_TEXT(text_string(&lines), expected);
}

static void assert_host(const char *fields, const char *expected)
{
    AUTO_FREE char *document = xasprintf("{'inventory': [{'host': 'a', %s}]}", fields);
    assert_found(document, expected);
}

static void an_idle_link_is_not_a_fault(void)
{
#define IDLE X4_ENDS ", 'width': 4, 'lane_gigabits': 2.5"
    assert_host(DRIVE("'links': [{" IDLE "}]"),
                "info pcie-link: its PCIe link runs at 2.5 of 16 GT/s");
    assert_host(DRIVE("'links': [{" IDLE ", 'under_load': " GEN4(4) "}]"), "");
    assert_host(DRIVE("'links': [{" IDLE ", 'under_load': {'width': 2, 'lane_gigabits': 2.5}}]"),
                "warn pcie-link: its PCIe link is x2 of x4 and runs at 2.5 of 16 GT/s");
    assert_host(DRIVE("'links': [{" IDLE ", 'under_load': {'width': 4, 'lane_gigabits': 2.5}}]"),
                "warn pcie-link: its PCIe link runs at 2.5 of 16 GT/s");
    assert_host(
        DRIVE("'links': [{'bus': 'sas', 'lane_gigabits': 6, 'port_max': {'lane_gigabits': 12}}]"),
        "info sas-link: its SAS link runs at 6 of 12 Gbit/s");
}

static void counters_that_rose_are_named(void)
{
    assert_host(DRIVE("'rose': {'thermal_throttles': 2, 'media_errors': 1}"),
                "warn throttled: it was too hot, and slowed itself, during the run\n"
                "warn errors-rose: its error counters rose during the run");
    assert_host(DRIVE("'links': [{'bus': 'pcie', 'rose': {'correctable_errors': 2}}]"),
                "info errors-rose: its PCIe link had errors during the run");
    assert_host("'rose': {'cpu_throttles': 9}",
                "warn throttled: its CPUs were throttled during the run");
    assert_host("'nics': [{" NIC("e", 1e9) ", 'rose': {'rx_packets': 1e7, 'rx_dropped': 2000}}]",
                "");
    assert_host("'nics': [{" NIC("e", 1e9) ", 'rose': {'rx_packets': 1e7, 'rx_missed': 2e5}}]",
                "warn drops-rose: it dropped received packets during the run");
}

static void only_real_data_drives_warn(void)
{
    assert_host(DRIVE("'filesystem': 'ext4'"), "warn not-xfs: its filesystem is ext4, not XFS");
    assert_host("'virtual_machine': true, " DRIVE("'filesystem': 'ext4'"),
                "info not-xfs: its filesystem is ext4, not XFS");
    assert_host(DRIVE("'filesystem': 'ext4', 'os_disk': true"),
                "info not-xfs: its filesystem is ext4, not XFS");
    assert_host(DRIVE("'filesystem': 'ext4', 'discovered': true, 'mount_point': '/var/log'"), "");
    assert_host("'cpu': {'governor': 'powersave', 'frequency_driver': 'intel_pstate'}",
                "info cpu-governor: its CPU governor is powersave, not performance");
    assert_host(DRIVE("'health': {'critical_warning': 4, 'used_percent': 97}"),
                "fail drive-health: it reports that its reliability has degraded\n"
                "warn drive-health: it has used nearly all of its rated endurance");
}

static void assert_pair(const char *first, const char *second, const char *nodes,
                        const char *expected)
{
    AUTO_FREE char *document =
        xasprintf("{'inventory': [{'host': 'a', 'nics': [%s]}, {'host': 'b', "
                  "'nics': [%s]}], 'net': {'nodes': [%s]}}",
                  first, second, nodes);
    assert_found(document, expected);
}

static void figures_are_held_against_their_links(void)
{
    const char *fast = "{" NIC("e", 12.5e9) "}",
               *veth = "{'name': 'e', 'speed_bytes_per_second': 1.25e9}";
    assert_pair(fast, fast, NODE("a", "e", 11.7e9) "," NODE("b", "e", 4e9),
                "warn under-link-speed: it sent far less than its 100 Gbit/s link can carry");
    assert_pair(fast, fast, NODE("a", "e", 11.7e9) "," NODE("b", "e", 14e9),
                "warn above-link-speed: it sent more than its 100 Gbit/s link can carry");
    assert_pair(veth, veth, NODE("a", "e", 1e7) "," NODE("b", "e", 5e9), "");
    /* Its only peer is what holds the faster host back. */
    assert_pair(fast, "{" NIC("e", 3.125e9) "}", NODE("a", "e", 2.9e9) "," NODE("b", "e", 2.9e9),
                "warn setting-differs: its link speed is 25 Gbit/s, while 1 of the 2 like "
                "interfaces has 100 Gbit/s");
    assert_pair(
        "{" NIC("m", 1.25e8) "}, {" NIC("e", 12.5e9) "}", "{" NIC("m", 1.25e8) "}",
        NODE("a", "m", 1.17e8) "," NODE("b", "m", 1.17e8),
        "warn faster-interface: the test used this 1 Gbit/s interface, while e (100 Gbit/s) "
        "sat unused");
    assert_found(
        "{'runs': [{'rest': {'options': {'data_net': 'm'}}}], "
        "'net': {'nodes': [{'host': 'a', 'interface': 'm', 'run': 1}]}, "
        "'inventory': [{'host': 'a', 'nics': [{" NIC("m", 1.25e8) "}, {" NIC("e", 12.5e9) "}]}]}",
        "info faster-interface: the test used this 1 Gbit/s interface, while e (100 Gbit/s) sat "
        "unused");
    assert_pair("{" NIC("x", 1e9) ", 'mtu': 1500}", "{" NIC("y", 1e9) ", 'mtu': 9000}",
                NODE("a", "x", 9e8) "," NODE("b", "y", 9e8),
                "warn mtu-differs: its MTU is 1500, while 1 of the 2 like interfaces has 9000");
    assert_host(
        "'nics': [{" NIC("e", 12.5e9) ", 'links': [{" X4_ENDS
                                      ", 'width': 4, 'lane_gigabits': 16}]}]",
        "warn pcie-slot: its PCIe link can carry at most 64 Gbit/s of the port's 100 Gbit/s");
    assert_found(
        "{'drive': [{'host': 'a', 'path': '/d', 'read': {'bytes_per_second': 9e8}}],"
        " 'inventory': [{'host': 'a', " DRIVE(
            "'links': [{'bus': 'sata', 'width': 1, 'lane_gigabits': 6}]") "}]}",
        "warn above-link-speed: it measured more than the 600.0 MB/s that its SATA link can carry");
}

static void an_idle_bond_member_is_named(void)
{
#define BOND(mode)                                                                                \
    "{" NIC("b", 2e9) ", 'rose': {}, 'ports': ['p', 'q'], 'bond': {'mode': '" mode                \
                      "', 'members': [{'name': 'p'},"                                             \
                      " {'name': 'q'}]}}, {" NIC("p", 1e9) ", 'rose': {'tx_bytes': 5e9}}, {" NIC( \
                          "q", 1e9) "}"
    assert_pair(BOND("802.3ad"), "", NODE("a", "b", 1.9e9),
                "warn bond-degraded: its member q sent almost nothing during the test");
    assert_pair(BOND("active-backup"), "", NODE("a", "b", 1.9e9), "");
    assert_pair(BOND("802.3ad"), "", "", "");
}

static void a_shared_link_is_named_once_and_by_its_port(void)
{
#define BEHIND_EXPANDER(path)                                                           \
    "{'path': '" path "', 'transport': 'sas', 'serial': 'S', 'links': [{'bus': 'sas', " \
    "'address': 'port-0:0', 'shared': true, 'width': 3, 'port_max': {'width': 4}}]}"
    struct result *result = read_result("{'inventory': [{'host': 'a', 'drives': [" BEHIND_EXPANDER(
        "/d") "," BEHIND_EXPANDER("/e") "]}]}");
    hardware_findings(result);
    CU_ASSERT_EQUAL_FATAL(result->findings.count, 1);
    ASSERT_TEXT(result->findings.items[0]->port, "port-0:0");
    CU_ASSERT(!result->findings.items[0]->path && !result->findings.items[0]->serial);
}

/* The last drive of every host has a link of one lane, and is slow. */
static struct result *cluster(int hosts, int drives)
{
    const struct link_lanes x4 = {.width = 4, .lane_gigabits = 16};
    struct result *result = ARENA_NEW(struct result);
    for (int h = 0; h < hosts; h++) {
        struct inventory_host *machine = APPEND(result->inventory);
        machine->host = arena_printf("n%d", h);
        machine->chassis.serial = "CH1";
        for (int d = 1; d <= drives; d++) {
            const char *path = arena_printf("/d%d", d);
            struct inventory_drive *drive = APPEND(machine->drives);
            drive->path = path;
            drive->only = (struct inventory_disk){.transport = "nvme",
                                                  .model = "M",
                                                  .firmware = "1",
                                                  .serial = path + 1,
                                                  .bay = path + 2};
            struct bus_link *link = APPEND(drive->only.links);
            *link = (struct bus_link){.bus = "pcie", .found = x4, .device_max = x4, .port_max = x4};
            link->found.width = d == drives ? 1 : 4;
            struct drive_record *record = APPEND(result->drive);
            record->host = machine->host;
            record->path = path;
            record->write = figure_of(d == drives ? 1e9 : 3e9, 1);
        }
    }
    return result;
}

static void the_cause_joins_the_measurement(void)
{
    struct result *result = cluster(1, 4);
    struct error err;
    CU_ASSERT_EQUAL(report_analyse(result, NULL, &err), 0);
    json_auto_t *once = result_to_json(result);
    const struct finding *finding = result->findings.items[0];
    ASSERT_TEXT(finding->code, "slow-drive");
    CU_ASSERT(texts_have(&finding->evidence, "its PCIe link is x1 of x4"));
    ASSERT_TEXT(finding->serial, "d4");
    ASSERT_TEXT(finding->bay, "4");
    ASSERT_TEXT(finding->chassis_serial, "CH1");
    CU_ASSERT_EQUAL(report_analyse(result, NULL, &err), 0);
    json_auto_t *twice = result_to_json(result);
    CU_ASSERT(json_equal(twice, once));

#define NARROW_PORT "{" NIC("p", 1e9) ", 'links': [{" X4_ENDS ", 'width': 2, 'lane_gigabits': 16}]}"
#define ITS_BOND "{" NIC("b", 1e9) ", 'ports': ['p']}"
    result = read_result("{'findings': [{'code': 'slow-nic', 'severity': 'fail', 'host': 'a'}],"
                         " 'inventory': [{'host': 'a', 'nics': [" ITS_BOND "," NARROW_PORT "]}],"
                         " 'net': {'nodes': [{'host': 'a', 'interface': 'b'}]}}");
    hardware_findings(result);
    CU_ASSERT(texts_have(&result->findings.items[0]->evidence, "p: its PCIe link is x2 of x4"));
}

static double cpu_seconds_for(int hosts)
{
    struct result *result = cluster(hosts, 24);
    double start = clock_thread_cpu_seconds();
    hardware_findings(result);
    double seconds = clock_thread_cpu_seconds() - start;
    AUTO_MAP struct map messages = {0};
    EACH(finding, result->findings)
        map_add(&messages, finding->message, NULL);
    CU_ASSERT_EQUAL(result->findings.count, (size_t)hosts);
    CU_ASSERT_EQUAL(map_count(&messages), 1);
    return seconds;
}

static void ten_times_the_hosts_is_not_a_hundred_times_the_work(void)
{
    CU_ASSERT(cpu_seconds_for(1000) < 50 * cpu_seconds_for(100));
}

static void odd_documents_are_harmless(void)
{
    assert_found(
        "{'inventory': [{'host': 'a', 'drives': [{'path': 3}, {'path': '/d', 'disks': [4],"
        " 'layers': [5]}, {'path': '/e', 'links': [{'width': 'x'}]}], 'unchecked': [8], 'nics':"
        " [{}, {'name': 'a', 'lowers': ['a'], 'ports': 1, 'bond': {'members': [{}]}}]}],"
        " 'net': {'nodes': [{'host': 'a', 'interface': 'a'}, {'host': 'b'}]}}",
        "");
}

static void what_was_not_read_is_put_down_to_its_cause(void)
{
    assert_host("'unchecked': ['NVMe health']",
                "info needs-root: could not read NVMe health without root");
    assert_host("'unchecked': ['NVMe health'], 'built_without': 'libnvme'",
                "info needs-root: could not read NVMe health without root and libnvme, which this "
                "hwceil was built without");
    assert_host("'unchecked': ['x (asleep)', 'y'], 'unavailable': ['x (asleep)']",
                "info needs-root: could not read y without root\n"
                "info unchecked: could not check x (asleep)");
}

static void firmware_is_compared_without_the_board(void)
{
#define MLX5(firmware) "{" NIC("e", 1e9) ", 'controller': {'id': 'x'}, 'firmware': '" firmware "'}"
    assert_pair(MLX5("22.39.1002 (MT_0359)"), MLX5("22.39.1002 (DEL0027)"), "", "");
    assert_pair(MLX5("22.39.1002 (MT_0359)"), MLX5("22.36.1010 (MT_0359)"), "",
                "warn firmware-differs: its firmware is 22.36.1010, while 1 of the 2 ports of its "
                "model has 22.39.1002");
}

/* `more` are other sections of the result. */
static void assert_class(const char *disk, const char *method, double rate, const char *more,
                         const char *expected)
{
    assert_found(
        arena_printf(
            "{'inventory': [{'host': 'a', 'drives': [{'path': '/d', %s}]}], %s"
            " 'drive': [{'host': 'a', 'path': '/d', %s, 'read': {'bytes_per_second': %g}}]}",
            disk, more, method, rate),
        expected);
}

#define HDD "'transport': 'sas', 'rotational': true"
#define LARGE "'block_size': 4194304"
#define SLOW_HDD "warn below-class: it reads under 50.0 MB/s, far below a healthy hard disk"

static void each_kind_of_physical_drive_has_a_floor(void)
{
    assert_class(HDD, LARGE, 3e7, "", SLOW_HDD);
    assert_class(HDD, LARGE, 7e7, "", "");
    assert_class(
        "'transport': 'sata'", LARGE, 1e8, "",
        "warn below-class: it reads under 200.0 MB/s, far below a healthy SATA or SAS SSD");
    assert_class("'transport': 'sata'", LARGE, 3e8, "", "");
    assert_class("'transport': 'nvme'", LARGE, 3e8, "",
                 "warn below-class: it reads under 400.0 MB/s, far below a healthy NVMe drive");
    static const char *const others[] = {"loop",  "virtio",   "virtual", "usb",
                                         "iscsi", "nvme-tcp", "scsi"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_class(arena_printf("'transport': '%s'", others[i]), LARGE, 1e6, "", "");
    assert_found("{'inventory': [{'host': 'a', 'virtual_machine': true, " DRIVE(
                     "'disk': 'n'") "}],"
                                    " 'drive': [{'host': 'a', 'path': '/d', " LARGE
                                    ", 'read': {'bytes_per_second': 9}}]}",
                 "");
}

static void a_figure_that_is_explained_is_not_below_class(void)
{
#define CPU_BOUND(fields)                                                                       \
    "'findings': [{'code': 'cpu-bound', 'severity': 'warn', 'host': 'a', 'message': 'm'" fields \
    "}],"
    assert_class(HDD, "'block_size': 4096", 3e7, "", "");
    assert_class(HDD, LARGE ", 'pattern': 'random'", 3e7, "", "");
    assert_class(HDD, LARGE, 3e7, CPU_BOUND(""), "warn cpu-bound: m");
    assert_class(HDD, LARGE, 3e7, CPU_BOUND(", 'probe': 'net'"), "warn cpu-bound: m\n" SLOW_HDD);

    /* Only the window with the others is a fair load here. The shared link carries 1.2 GB/s. */
#define WINDOW(total)                                                        \
    "'jbod': [{'host': 'a', " LARGE ", 'read': {'bytes_per_second': " #total \
    "}, 'drives': [{'path': '/e'}, {'path': '/d', 'read': {'bytes_per_second': 3e7}}]}],"
#define EXPANDER ", 'links': [{'bus': 'sas', 'shared': true, 'width': 1, 'lane_gigabits': 12}]"
    assert_class(HDD EXPANDER, "'block_size': 4096", 1e6, WINDOW(3e8), SLOW_HDD);
    assert_class(HDD EXPANDER, "'block_size': 4096", 1e6, WINDOW(1e9), "");
    assert_class(HDD, "'block_size': 4096", 1e6, WINDOW(3e8), "");
}

static void a_dual_port_drive_may_use_both_links(void)
{
#define PORT_LINK(route) "{'bus': 'pcie', 'width': 2, 'lane_gigabits': 16, 'route': " #route "}"
    const char *disk = "'transport': 'nvme', 'other_controllers': [{}], 'links': [" PORT_LINK(
        0) "," PORT_LINK(1) "]";
    assert_class(disk, LARGE, 7e9, "", "");
    assert_class(
        disk, LARGE, 9e9, "",
        "warn above-link-speed: it measured more than the 8.00 GB/s that its PCIe link can carry");
}

UNIT_MAIN(CASE(firmware_is_compared_without_the_board),
          CASE(each_kind_of_physical_drive_has_a_floor),
          CASE(a_figure_that_is_explained_is_not_below_class),
          CASE(a_dual_port_drive_may_use_both_links),
          CASE(what_was_not_read_is_put_down_to_its_cause), CASE(an_idle_link_is_not_a_fault),
          CASE(counters_that_rose_are_named), CASE(only_real_data_drives_warn),
          CASE(figures_are_held_against_their_links), CASE(an_idle_bond_member_is_named),
          CASE(a_shared_link_is_named_once_and_by_its_port), CASE(the_cause_joins_the_measurement),
          CASE(ten_times_the_hosts_is_not_a_hundred_times_the_work),
          CASE(odd_documents_are_harmless))
