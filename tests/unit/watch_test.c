/* The verdict on a watched load, from built samples; and the agent's own counting. */
#include <unistd.h>

#include "core/clock.h"
#include "result/finding.h"
#include "s3/watch/counters.h"
#include "tests/unit/report_support.h"

#define CLIENT 4

/* n1 to n4 with a drive each at 3+1, and a client, taking 300 MB/s of PUTs with room to spare. */
static struct watch_window *easy_window(void)
{
    struct watch_window *window = ARENA_NEW(struct watch_window);
    *window = (struct watch_window){.label = "PUT",
                                    .clients = "external",
                                    .concurrency = 32,
                                    .put_bytes_per_second = 300 * MB,
                                    .object_bytes = 16 << 20,
                                    .latency_seconds = 1.5,
                                    .pool_nodes = 4,
                                    .pool_drives = 4,
                                    .parity = 1};
    for (int i = 0; i <= CLIENT; i++) {
        struct watch_host *host = APPEND(window->hosts);
        bool server = i < CLIENT;
        *host = (struct watch_host){
            .host = server ? arena_printf("n%d", i + 1) : "client",
            .server = server,
            .generator = !server,
            .cpu = {.cpus = 8, .busy_fraction = 0.3, .process = "minio", .process_cpus = 2}};
        *APPEND(host->nics) = (struct watch_nic){.interface = "eth0",
                                                 .tx_bytes_per_second = (server ? 75 : 300) * MB,
                                                 .rx_bytes_per_second = (server ? 150 : 1) * MB,
                                                 .queue_seconds = 1e-4,
                                                 .flows = 2};
        if (server)
            *APPEND(host->drives) = (struct watch_drive){.path = "/d1",
                                                         .write_bytes_per_second = 100 * MB,
                                                         .busy_fraction = 0.3,
                                                         .queue = 0.5,
                                                         .wait_seconds = 2e-4};
    }
    return window;
}

#define HOST(window, index) ((window)->hosts.items[index])
#define DRIVE(window, index) (HOST(window, index)->drives.items[0])
#define NIC(window, index) (HOST(window, index)->nics.items[0])

/* "drive: n2 /d1": the limit, and each part that is named as full. `window` gets what was judged.
 */
static const char *judge_beside(json_t *hardware, struct watch_window *window, const char *options)
{
    json_auto_t *doc = hardware;
    json_object_set_new(doc, "s3",
                        json_pack("{s[{ss so}]}", "operations", "op", "PUT", "watch",
                                  watch_window_to_json(window)));
    struct result *result = sample_analyse(doc, options);
    *window = *result->s3.operations.items[0]->watch;
    const char *words = arena_printf("%s:", window->limit ? window->limit : "unknown");
    EACH(finding, result->findings)
        if (finding_is(finding, FINDING_SATURATED))
            words =
                arena_printf("%s %s%s", words, finding->host, finding->path ? finding->path : "");
    return words;
}

static const char *judge(struct watch_window *window, const char *options)
{
    return judge_beside(json_object(), window, options);
}

static void busy_time_alone_fills_only_a_disk_with_one_arm(void)
{
    struct watch_window *window = easy_window();
    DRIVE(window, 1)->busy_fraction = 1;
    DRIVE(window, 1)->queue = 12;
    ASSERT_TEXT(judge(window, "{}"), "latency:"); /* NVMe, with quick answers */
    DRIVE(window, 1)->rotational = true;
    ASSERT_TEXT(judge(window, "{}"), "latency:"); /* a virtual disk that only claims to spin */
    DRIVE(window, 1)->queue = 1.1;
    DRIVE(window, 1)->wait_seconds = 0.009;
    ASSERT_TEXT(judge(window, "{}"), "drive: n2/d1");
    DRIVE(window, 1)->raid_volume = true;
    DRIVE(window, 1)->queue = 6;
    ASSERT_TEXT(judge(window, "{}"), "latency:");
    DRIVE(window, 1)->wait_seconds = 0.06;
    ASSERT_TEXT(judge(window, "{}"), "drive: n2/d1");
}

static void a_hardware_result_rates_drives_and_links(void)
{
    struct watch_window *window = easy_window();
    ASSERT_TEXT(judge_beside(sample_cluster(4, 1, 105, 1000), window, "{}"),
                "drive: n1/d1 n2/d1 n3/d1 n4/d1");
    ASSERT_TEXT(judge_beside(sample_cluster(4, 1, 500, 160), window, "{}"), "nic: n1 n2 n3 n4");
    ASSERT_TEXT(NIC(window, 0)->capacity_from, "measured");
    ASSERT_TEXT(judge(window, "{}"), "latency:"); /* nothing of that stays */
}

static void a_measured_rate_is_only_for_the_link_as_it_was_measured(void)
{
    struct watch_window *window = easy_window();
    NIC(window, 0)->speed_bytes_per_second = 156 * MB; /* it has fallen */
    ASSERT_TEXT(judge_beside(sample_cluster(4, 1, 500, 1000), window, "{}"), "nic: n1");

    window = easy_window();
    json_t *hardware = sample_cluster(4, 1, 500, 160);
    doc_set_str(sample_at(hardware, "net.nodes.1"), "interface", "eth7");
    ASSERT_TEXT(judge_beside(hardware, window, "{}"), "nic: n1 n3 n4");
}

static void a_containers_bridge_is_not_counted_beside_its_link(void)
{
    struct watch_window *window = easy_window();
    for (size_t i = 0; i < CLIENT; i++) {
        NIC(window, i)->speed_bytes_per_second = 1250 * MB;
        *APPEND(HOST(window, i)->nics) = (struct watch_nic){.interface = "docker0",
                                                            .tx_bytes_per_second = 150 * MB,
                                                            .rx_bytes_per_second = 75 * MB};
    }
    judge(window, "{}");
    ASSERT_NEAR(window->traffic.items[2]->measured, 1, 0.001);
    ASSERT_NEAR(window->traffic.items[3]->measured, 2, 0.001);
}

static void a_link_is_held_to_its_own_speed_or_else_to_the_given_one(void)
{
    struct watch_window *window = easy_window();
    ASSERT_TEXT(judge(window, "{}"), "latency:");
    ASSERT_CONTAINS(window->summary, "speed of some links is unknown");
    ASSERT_TEXT(judge(window, "{'nic': 312.5e6}"), "generator-nic: client");
    /* The client moves more than this, so it is not the client's speed. */
    ASSERT_TEXT(judge(window, "{'nic': 160e6}"), "nic: n1 n2 n3 n4");
    NIC(window, 0)->speed_bytes_per_second = 1250 * MB;
    ASSERT_TEXT(judge(window, "{'nic': 160e6}"), "nic: n2 n3 n4");
}

static void a_queue_tells_a_slow_link_from_those_that_carry_as_much(void)
{
    struct watch_window *window = easy_window();
    NIC(window, 2)->queue_seconds = 0.05;
    NIC(window, 2)->flows = 9;
    ASSERT_TEXT(judge(window, "{}"), "latency:"); /* bursts */
    NIC(window, 2)->flows = 30;
    ASSERT_TEXT(judge(window, "{}"), "nic: n3");
    ASSERT_TEXT(judge(window, "{'nic': 1250e6}"), "nic: n3");
    ASSERT_TEXT(judge(window, "{'nic': 160e6}"), "nic: n3");
    for (size_t i = 0; i < CLIENT; i++)
        *NIC(window, i) = *NIC(window, 2);
    ASSERT_TEXT(judge(window, "{}"), "network:");
}

static void other_programs_cpu_counts_last(void)
{
    struct watch_window *window = easy_window();
    HOST(window, 0)->cpu.busy_fraction = 1;
    ASSERT_TEXT(judge(window, "{}"), "cpu: n1");
    ASSERT_TEXT(judge(window, "{'nic': 312.5e6}"), "generator-nic: client");
    window->concurrency = 1;
    ASSERT_TEXT(judge(window, "{}"), "concurrency:");
    HOST(window, 0)->cpu.process_cpus = 7.5;
    ASSERT_TEXT(judge(window, "{}"), "cpu: n1");
}

static void a_quota_the_generators_thread_and_memory_are_named(void)
{
    struct watch_window *window = easy_window();
    HOST(window, 1)->pressure.memory = 0.4;
    ASSERT_TEXT(judge(window, "{}"), "memory: n2");
    window = easy_window();
    HOST(window, 2)->generator = HOST(window, 2)->cpu.cpu_bound = true; /* as in a trial */
    ASSERT_TEXT(judge(window, "{}"), "generator-cpu: n3");
    window = easy_window();
    HOST(window, CLIENT)->cpu.cpu_bound = true;
    ASSERT_TEXT(judge(window, "{}"), "generator-cpu: client");
    HOST(window, 3)->cpu.quota_cpus = 2;
    HOST(window, 3)->cpu.throttled_fraction = 0.9;
    ASSERT_TEXT(judge(window, "{}"), "cpu: n4");
    ASSERT_TEXT(judge(window, "{'nic': 312.5e6}"), "cpu: n4 client");
}

static void a_peak_is_not_blamed_on_concurrency(void)
{
    struct watch_window *window = easy_window();
    window->concurrency = 8;
    ASSERT_TEXT(judge(window, "{}"), "concurrency:");
    window->peaked = true;
    ASSERT_TEXT(judge(window, "{}"), "latency:");
}

static void traffic_stands_beside_the_models(void)
{
    static const double needed[] = {4.0 / 3, 0, 1, 2}; /* written, read, sent, received */
    struct watch_window *window = easy_window();
    DRIVE(window, 0)->read_bytes_per_second = 150 * MB; /* healing */
    judge(window, "{}");
    CU_ASSERT_FATAL(window->traffic.count == COUNT_OF(needed));
    EACH(traffic, window->traffic) {
        bool reads = text_equal(traffic->kind, "drive-read");
        ASSERT_NEAR(traffic->model, needed[traffic_index], 0.001);
        ASSERT_NEAR(traffic->measured, reads ? 0.5 : needed[traffic_index], 0.001);
        CU_ASSERT(traffic->excess == reads);
    }
    HOST(window, 0)->seconds = 1; /* less than an operation takes */
    judge(window, "{}");
    CU_ASSERT(!window->traffic.items[1]->excess);
    HOST(window, 0)->seconds = 10;
    judge(window, "{}");
    CU_ASSERT(window->traffic.items[1]->excess);
    window->object_bytes = 4096; /* mostly metadata */
    judge(window, "{}");
    CU_ASSERT(!window->traffic.items[1]->excess);
}

static void what_was_not_seen_is_not_judged(void)
{
    struct watch_window *window = easy_window();
    *HOST(window, 0) = (struct watch_host){.host = "n1", .server = true, .error = "no route"};
    ASSERT_TEXT(judge(window, "{}"), "latency:");
    ASSERT_CONTAINS(window->summary, "could not be watched");
    CU_ASSERT(window->traffic.count == 0);
    for (size_t i = 1; i < CLIENT; i++)
        *HOST(window, i) = *HOST(window, 0);
    ASSERT_TEXT(judge(window, "{}"), "unknown:");
}

static void a_process_is_charged_with_the_cpu_that_it_used(void)
{
    struct texts paths = {0};
    PUSH(paths, "/nowhere/drive1");
    struct watch_parts parts = watch_parts_find(&paths, getpid());
    struct watch_mark *opening = watch_mark(&parts);
    for (double until = clock_process_cpu_seconds() + 0.05; clock_process_cpu_seconds() < until;)
        continue;
    struct watch_host host = watch_between(&parts, opening, watch_mark(&parts));
    ASSERT_NEAR(host.cpu.process_cpus * host.seconds, 0.05, 0.5);
    ASSERT_TEXT(host.cpu.process, "watch_test");
    CU_ASSERT(host.cpu.busy_fraction > 0);
    ASSERT_CONTAINS(host.drives.items[0]->error, "/nowhere/drive1");
}

UNIT_MAIN(CASE(busy_time_alone_fills_only_a_disk_with_one_arm),
          CASE(a_hardware_result_rates_drives_and_links),
          CASE(a_measured_rate_is_only_for_the_link_as_it_was_measured),
          CASE(a_containers_bridge_is_not_counted_beside_its_link),
          CASE(a_link_is_held_to_its_own_speed_or_else_to_the_given_one),
          CASE(a_queue_tells_a_slow_link_from_those_that_carry_as_much),
          CASE(other_programs_cpu_counts_last),
          CASE(a_quota_the_generators_thread_and_memory_are_named),
          CASE(a_peak_is_not_blamed_on_concurrency), CASE(traffic_stands_beside_the_models),
          CASE(what_was_not_seen_is_not_judged),
          CASE(a_process_is_charged_with_the_cpu_that_it_used))
