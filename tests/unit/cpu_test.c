/* What CPU figures amount to, which node they blame, and what they allow a store. */
#include "cpu/cpu.h"
#include "report/model/cpu_cost.h"
#include "report/report.h"
#include "result/cpu_rate.h"
#include "result/finding.h"
#include "tests/unit/unit.h"

#define GB 1e9

static struct figure worked(double per_cpu_second, double cpus)
{
    struct figure figure = figure_of(per_cpu_second * cpus, 1);
    figure.cpu_seconds = cpus;
    return figure;
}

/* A CPU second hashes 0.5 GB times `clock`, codes 5 GB, moves 2 GB and reads 4 GB. */
static struct cpu_node *add_node(struct result *result, double usable, double obtained,
                                 double clock)
{
    struct cpu_node *node = APPEND(result->cpu);
    *node = (struct cpu_node){.host = arena_printf("n%zu", result->cpu.count),
                              .cpu = {.model = "Example", .count = 16},
                              .usable_cpus = usable,
                              .obtained_cpus = obtained,
                              .md5 = worked(0.5 * GB * clock, obtained),
                              .md5_one_stream = worked(0.6 * GB, 0.5),
                              .reed_solomon = worked(5 * GB, obtained),
                              .tcp = worked(2 * GB, obtained),
                              .memory = worked(4 * GB, obtained)};
    return node;
}

static struct result *healthy(size_t nodes)
{
    struct result *result = result_new("cpu");
    while (result->cpu.count < nodes)
        add_node(result, 16, 16, 1);
    return result;
}

static const char *findings_of(struct result *result)
{
    struct error err;
    CU_ASSERT_EQUAL(report_analyse(result, NULL, &err), 0);
    const char *all = "";
    EACH(finding, result->findings)
        all = arena_printf("%s%s %s %s;", all, severity_names[finding->severity], finding->code,
                           finding->host);
    return all;
}

static void neighbours_do_not_lower_a_rate_but_a_quota_does(void)
{
    struct cpu_node *shared = add_node(healthy(0), 16, 4, 1),
                    *held = add_node(healthy(0), 0.5, 0.5, 1);
    ASSERT_NEAR(cpu_rate(shared, &shared->md5), 8 * GB, 1e-9);
    ASSERT_NEAR(cpu_rate(held, &held->md5), 0.25 * GB, 1e-9);
    ASSERT_NEAR(cpu_cost_one_upload(shared), 0.6 * GB, 1e-9);
    ASSERT_NEAR(cpu_cost_one_upload(held), 0.3 * GB, 1e-9);
}

static void a_shared_node_is_blamed_only_for_a_quota(void)
{
    struct result *result = healthy(4);
    add_node(result, 16, 4, 0.6);
    ASSERT_TEXT(findings_of(result), "info cpu-shared n5;");
    add_node(result, 4, 2, 1)->retested = true;
    ASSERT_TEXT(findings_of(result), "fail slow-cpu n6;info cpu-shared n5;info cpu-shared n6;");
}

/* As between merged files, each of one node. */
static void a_lag_that_was_measured_once_only_warns(void)
{
    struct result *result = healthy(3);
    add_node(result, 16, 16, 0.5);
    ASSERT_TEXT(findings_of(result), "warn slow-cpu n4;");
}

static void only_like_nodes_are_compared(void)
{
    struct result *result = healthy(3);
    add_node(result, 16, 16, 0.5)->cpu.model = "Other";
    add_node(result, 8, 8, 1)->cpu.count = 8;
    ASSERT_TEXT(findings_of(result), "");
}

/* Few threads at a time each get more of the memory than all of them would. */
static void shared_nodes_set_no_standard_for_memory(void)
{
    struct result *result = healthy(1);
    add_node(result, 16, 4, 1)->memory = worked(10 * GB, 4);
    ASSERT_TEXT(findings_of(result), "info cpu-shared n2;");
    add_node(result, 16, 16, 1)->memory = worked(2 * GB, 16);
    ASSERT_TEXT(findings_of(result), "warn slow-memory n3;info cpu-shared n2;");
    result->cpu.items[2]->retested = true;
    ASSERT_TEXT(findings_of(result), "fail slow-memory n3;info cpu-shared n2;");
}

static void a_slow_majority_fails_against_two_fast_nodes(void)
{
    struct result *result = healthy(1);
    for (int i = 0; i < 4; i++)
        add_node(result, 16, 16, 0.5)->retested = true;
    ASSERT_TEXT(findings_of(result),
                "warn slow-cpu n2;warn slow-cpu n3;warn slow-cpu n4;warn slow-cpu n5;");
    add_node(result, 16, 16, 1);
    ASSERT_TEXT(findings_of(result),
                "fail slow-cpu n2;fail slow-cpu n3;fail slow-cpu n4;fail slow-cpu n5;");
}

static void an_interrupted_run_blames_only_what_it_confirmed(void)
{
    struct result *result = healthy(4);
    result->incomplete = true;
    add_node(result, 16, 16, 0.5);
    add_node(result, 16, 16, 0.5)->retested = true;
    ASSERT_TEXT(findings_of(result), "fail slow-cpu n6;");
}

/* What the agents answer: every host first, and then the suspects. */
static struct cpu_node_list answers;

static void answer(struct fleet *fleet, struct step *step, const json_t *options)
{
    (void)fleet, (void)options;
    for (struct call *call = step->calls; call < step->calls + step->count; call++) {
        if (!call->sent)
            continue;
        call->received =
            json_pack("{s:{s:o}}", "reply", "node", cpu_node_to_json(*answers.items++));
        answers.count--;
    }
}

static bool is_alive(const struct fleet *fleet, size_t host)
{
    (void)fleet, (void)host;
    return true;
}

static bool is_interrupted(const struct fleet *fleet)
{
    (void)fleet;
    return false;
}

/* The findings of the probe on four hosts. The last is slow at first, and then gives `second`. */
static const char *findings_after(struct cpu_node *second)
{
    struct result *said = healthy(3), *result = healthy(0);
    add_node(said, 16, 16, 0.5);
    PUSH(said->cpu, second);
    answers = said->cpu;
    struct target_host hosts[] = {{.name = "n1"}, {.name = "n2"}, {.name = "n3"}, {.name = "n4"}};
    cpu_probe.measure(&(struct job){
        .options = &(struct options){0},
        .targets = &(struct targets){.hosts = hosts, .count = COUNT_OF(hosts)},
        .result = result,
        .fleet = &(struct fleet){.run = answer, .alive = is_alive, .interrupted = is_interrupted},
        .probes = (const struct probe *[]){&cpu_probe, NULL}});
    CU_ASSERT_EQUAL(answers.count, 0);
    return findings_of(result);
}

static void a_second_measurement_that_failed_confirms_nothing(void)
{
    ASSERT_TEXT(findings_after(add_node(healthy(0), 16, 16, 1)), "");
    ASSERT_TEXT(findings_after(add_node(healthy(0), 16, 16, 0.5)), "fail slow-cpu n4;");

    struct cpu_node *no_hash = add_node(healthy(0), 16, 16, 0.5);
    no_hash->md5 = (struct figure){.error = "no thread"};
    ASSERT_TEXT(findings_after(no_hash), "warn slow-cpu n4;");

    struct cpu_node *no_memory = add_node(healthy(0), 16, 16, 0.5);
    no_memory->memory = (struct figure){.error = "no memory"};
    ASSERT_TEXT(findings_after(no_memory), "warn slow-cpu n4;");
}

/* In 8+8, a PUT stores 2 bytes. Three quarters of them cross the network of four nodes. */
static struct cpu_bounds bounds_of(const struct cpu_node *node, enum io io, enum clients clients)
{
    double stored = io == IO_WRITE ? 2 : 1;
    struct demand demand = {.on = {[RESOURCE_DRIVE] = stored, [RESOURCE_NIC] = 0.75 * stored}};
    return cpu_cost_bounds(node, &(struct layout){.set_size = 16, .data = 8, .parity = 8},
                           &(struct workload){.io = io, .clients = clients}, &demand);
}

static void costs_add_up(void)
{
    struct cpu_node *node = add_node(healthy(0), 16, 16, 1);
    /* CPU seconds a GB: 2 for MD5, 0.4 for eight parities, and 0.25 for each of 4 socket ends. */
    ASSERT_NEAR(bounds_of(node, IO_WRITE, CLIENTS_EXTERNAL).cpu, 16 * GB / 3.4, 1e-9);
    ASSERT_NEAR(bounds_of(node, IO_WRITE, CLIENTS_EXTERNAL).memory, 64 * GB / 6, 1e-9);
    ASSERT_NEAR(bounds_of(node, IO_READ, CLIENTS_BUILTIN).cpu, 16 * GB / (1.5 * 0.25), 1e-9);
    ASSERT_NEAR(bounds_of(node, IO_READ, CLIENTS_COLOCATED).cpu, 16 * GB / (3.5 * 0.25), 1e-9);
    node->gfni = true;
    ASSERT_NEAR(bounds_of(node, IO_WRITE, CLIENTS_EXTERNAL).cpu, 16 * GB / 3.1, 1e-9);
    node->tcp = (struct figure){.error = "no loopback"};
    ASSERT_NEAR(bounds_of(node, IO_WRITE, CLIENTS_EXTERNAL).cpu, 16 * GB / 2.1, 1e-9);
    CU_ASSERT(bounds_of(node, IO_READ, CLIENTS_EXTERNAL).cpu == 0);
    CU_ASSERT(bounds_of(NULL, IO_WRITE, CLIENTS_EXTERNAL).cpu == 0);
}

static void a_quota_limits_the_cpus_and_not_the_memory(void)
{
    struct cpu_bounds bounds = bounds_of(add_node(healthy(0), 2, 2, 1), IO_WRITE, CLIENTS_EXTERNAL);
    ASSERT_NEAR(bounds.cpu, 2 * GB / 3.4, 1e-9);
    ASSERT_NEAR(bounds.memory, 64 * GB / 6, 1e-9);
}

static void an_estimate_is_under_a_gigabyte_a_cpu(void)
{
    struct cpu_bounds bounds = bounds_of(cpu_cost_estimate(32), IO_WRITE, CLIENTS_EXTERNAL);
    ASSERT_NEAR(bounds.cpu, 32 * GB / 1.25, 1e-9);
    CU_ASSERT(bounds.memory == 0);
}

UNIT_MAIN(CASE(neighbours_do_not_lower_a_rate_but_a_quota_does),
          CASE(a_shared_node_is_blamed_only_for_a_quota),
          CASE(a_lag_that_was_measured_once_only_warns), CASE(only_like_nodes_are_compared),
          CASE(shared_nodes_set_no_standard_for_memory),
          CASE(a_slow_majority_fails_against_two_fast_nodes),
          CASE(an_interrupted_run_blames_only_what_it_confirmed),
          CASE(a_second_measurement_that_failed_confirms_nothing), CASE(costs_add_up),
          CASE(a_quota_limits_the_cpus_and_not_the_memory),
          CASE(an_estimate_is_under_a_gigabyte_a_cpu))
