/* The rule of merging: its cases, and what must hold of any runs. */
#include "core/random.h"
#include "suite/retest/retest.h"
#include "tests/unit/report_support.h"

#define SEEDS 150
#define QUICK "{'profile': 'quick', 'duration': 10}"
#define BRIEF "{'profile': 'quick', 'duration': 1}"
#define ACCEPTANCE "{'profile': 'acceptance', 'duration': 10}"

static json_t *run_on(int day, const char *options)
{
    json_t *doc = sample_cluster(0, 0, 0, 0);
    doc_set_format(doc, "started", "2026-01-%02dT00:00:00Z", day);
    doc_set_str(doc, "command", "qualify");
    doc_set(doc, "options", unit_json(options));
    return doc;
}

/* Takes the documents, which end with NULL. */
static json_t *merge_all(json_t *const *docs)
{
    json_auto_t *all = json_array();
    for (; *docs; docs++)
        json_array_append_new(all, *docs);
    json_t *merged = unit_merge(all);
    sample_analyse(merged, "{}");
    return merged;
}
#define MERGE(...) merge_all((json_t *[]){__VA_ARGS__, NULL})

static json_t *mesh(int day, const double *mb, size_t count)
{
    json_t *doc = run_on(day, QUICK);
    double least = mb[0];
    for (size_t i = 0; i < count; i++) {
        size_t next = (i + 1) % count;
        sample_nic(doc, arena_printf("n%zu", i + 1), mb[i], mb[i]);
        sample_link(doc, arena_printf("n%zu", i + 1), arena_printf("n%zu", next + 1),
                    mb[i] < mb[next] ? mb[i] : mb[next]);
        least = mb[i] < least ? mb[i] : least;
    }
    sample_lockstep(doc, least);
    return doc;
}

static json_t *pair(int day, const char *a, const char *b, double mb)
{
    json_t *doc = run_on(day, "{}");
    sample_nic(doc, a, mb, mb);
    sample_nic(doc, b, mb, mb);
    sample_link(doc, a, b, mb);
    sample_link(doc, b, a, mb);
    return doc;
}

static json_t *window(int day, const char *options, const double *mb, size_t count)
{
    json_t *doc = run_on(day, options);
    sample_window(doc, "n1", mb, count);
    return doc;
}

static void a_later_slow_pair_shows_beside_a_healthy_mesh(void)
{
    json_auto_t *doc = MERGE(mesh(1, RATES(100, 100, 100, 100, 100)), pair(2, "n1", "n2", 30));
    ASSERT_TEXT(sample_blame(doc), "slow-nic n1 tx n2; slow-nic n2 tx n1");

    json_auto_t *told = MERGE(json_incref(doc), pair(3, "n1", "n3", 100));
    ASSERT_TEXT(sample_blame(told), "slow-nic n2 tx; slow-nic n2 rx");
}

static void a_retest_of_some_hosts_clears_a_slow_nic(void)
{
    json_auto_t *fixed = MERGE(mesh(1, RATES(100, 30, 100, 100)), pair(2, "n1", "n2", 100));
    ASSERT_TEXT(sample_blame(fixed), "");
    CU_ASSERT(!sample_at(fixed, "net.lockstep"));

    json_auto_t *not_fixed = MERGE(mesh(1, RATES(100, 30, 100, 100)), pair(2, "n1", "n2", 30));
    ASSERT_TEXT(sample_blame(not_fixed), "slow-nic n2 tx; slow-nic n2 rx");
}

static json_t *dead_on_arrival(void)
{
    json_t *doc = window(1, QUICK, RATES(100, 100, 100));
    sample_window(doc, "n2", RATES(100, 100, 100));
    json_t *error = unit_json("{'error': 'Input/output error'}");
    doc_set(sample_at(doc, "jbod.0.drives.0"), "write", json_incref(error));
    doc_set(sample_at(doc, "jbod.0"), "write", error);
    doc_add_finding(doc, SEVERITY_FAIL, "io-error", "n1", "/d1", "Input/output error");
    doc_set(doc, "incomplete", json_true());
    return doc;
}

static void a_retest_clears_a_drive_that_was_dead(void)
{
    for (size_t drives = 1; drives <= 3; drives += 2) {
        json_auto_t *doc =
            MERGE(dead_on_arrival(), window(2, QUICK, (double[]){100, 100, 100}, drives));
        ASSERT_TEXT(sample_text(doc, "verdict"), "pass");
        CU_ASSERT(!sample_at(doc, "jbod.0.write.error"));
        CU_ASSERT(sample_number(doc, "jbod.0.drives.0.run") == 2);
        CU_ASSERT(sample_number(doc, "jbod.1.run") == 1 && sample_at(doc, "ceiling.put"));
    }
    json_auto_t *brief = MERGE(dead_on_arrival(), window(2, BRIEF, RATES(100, 100, 100)));
    ASSERT_TEXT(sample_text(brief, "verdict"), "incomplete");
}

static void a_lost_host_is_cleared_once_it_is_measured(void)
{
    json_t *lost = window(1, QUICK, RATES(100, 100)), *found = run_on(2, QUICK);
    doc_add_finding(lost, SEVERITY_FAIL, "unreachable", "n2", NULL, "gone");
    doc_set(lost, "incomplete", json_true());
    sample_window(found, "n2", RATES(100, 100));
    json_auto_t *other = MERGE(json_incref(lost), window(2, QUICK, RATES(100, 100)));
    ASSERT_TEXT(sample_text(other, "verdict"), "incomplete");
    json_auto_t *doc = MERGE(lost, found);
    ASSERT_TEXT(sample_text(doc, "verdict"), "pass");
}

static void a_retest_of_one_drive_invents_no_controller(void)
{
    json_t *dd = run_on(2, QUICK);
    sample_singles(dd, "n1", RATES(140));
    json_auto_t *by_dd = MERGE(window(1, QUICK, RATES(30, 100, 100, 100)), dd);
    ASSERT_TEXT(sample_blame(by_dd), "slow-drive n1 /d1");

    json_t *first = window(1, QUICK, RATES(30, 100, 100, 100));
    sample_alone(sample_at(first, "jbod.0"), 1, 31, true);
    sample_alone(sample_at(first, "jbod.0"), 2, 101, false);
    json_t *again = window(2, ACCEPTANCE, RATES(100));
    doc_set(doc_object(again, "together"), "jbod", json_deep_copy(doc_get(again, "jbod")));
    json_auto_t *doc = MERGE(first, again);
    ASSERT_TEXT(sample_blame(doc), "");
}

static void a_drive_alone_cannot_clear_what_showed_beside_others(void)
{
    json_auto_t *doc =
        MERGE(window(1, QUICK, RATES(30, 100, 100, 100)), window(2, QUICK, RATES(100)));
    ASSERT_TEXT(sample_blame(doc), "slow-drive n1 /d1");
}

static void a_quick_run_does_not_clear_acceptance(void)
{
    json_auto_t *doc =
        MERGE(window(1, ACCEPTANCE, RATES(100, 30, 100)), window(2, BRIEF, RATES(100, 100, 100)));
    ASSERT_TEXT(sample_blame(doc), "slow-drive n1 /d2");
    CU_ASSERT(!sample_finding(doc, "quick-profile"));
}

static void a_failure_at_small_blocks_stays(void)
{
    for (int day = 1; day <= 3; day += 2) {
        json_t *small = window(day, QUICK, RATES(10, 3, 10));
        doc_set_uint(sample_at(small, "jbod.0"), "block_size", 4096);
        json_auto_t *doc = MERGE(small, window(2, QUICK, RATES(100, 100, 100)));
        ASSERT_TEXT(sample_blame(doc), "slow-drive n1 /d2");
        ASSERT_NEAR(sample_number(doc, "jbod.0.drives.1.write.bytes_per_second"), 100 * MB, 0);
    }
}

static json_t *on_network(json_t *doc, int network)
{
    DOC_EACH(node, sample_at(doc, "net.nodes"))
        doc_set_format(node, "address", "10.%d.0.%zu", network, node_index + 1);
    return doc;
}

static void networks_stay_apart(void)
{
    json_auto_t *doc = MERGE(on_network(mesh(1, RATES(100, 30, 100, 100)), 1),
                             on_network(mesh(2, RATES(400, 400, 400, 400)), 2));
    ASSERT_TEXT(sample_blame(doc), "slow-nic n2 tx; slow-nic n2 rx");
    ASSERT_NEAR(sample_number(doc, "net.nodes.1.tx.bytes_per_second"), 400 * MB, 0);

    json_t *named = mesh(1, RATES(100, 100, 100)), *other = mesh(2, RATES(9, 9));
    doc_set_str(doc_get(named, "options"), "data_net", "eth0");
    doc_set_str(doc_get(other, "options"), "data_net", "eth1");
    json_auto_t *by_option = MERGE(named, other);
    ASSERT_TEXT(sample_blame(by_option), "");
}

static void a_retest_lists_what_it_cleared_and_what_was_swapped(void)
{
    json_auto_t *first = window(1, QUICK, RATES(100, 30, 100));
    json_t *again = window(2, QUICK, RATES(100, 90, 100));
    doc_set_str(sample_at(first, "jbod.0.drives.1"), "serial", "OLD");
    doc_set_str(sample_at(again, "jbod.0.drives.1"), "serial", "NEW");
    struct retest retest;
    CU_ASSERT(retest_plan(&retest, sample_analyse(first, "{}"), false));
    CU_ASSERT(map_count(&retest.drives) == 1 && !retest.network && !retest.cpu);
    json_auto_t *after = MERGE(json_incref(first), again);
    struct retest_section section = retest_compare(&retest, sample_result(after));
    retest_free(&retest);
    json_auto_t *told = retest_section_to_json(&section);
    ASSERT_TEXT(sample_text(told, "cleared.0.path"), "/d2");
    ASSERT_NEAR(sample_number(told, "cleared.0.rates.0.before_bytes_per_second"), 30 * MB, 0);
    ASSERT_NEAR(sample_number(told, "cleared.0.rates.0.after_bytes_per_second"), 90 * MB, 0);
    ASSERT_TEXT(sample_text(told, "replaced.0.before_serial"), "OLD");
    CU_ASSERT(!section.remaining.count && section.replaced.count == 1);
}

/* Runs of one fault each, among enough healthy parts for it to stand out. */
enum fault { NO_FAULT, SLOW_DRIVE, DEAD_DRIVE, SLOW_NIC, FAULTS };

struct story {
    size_t count;
    struct chapter {
        size_t strength, part;
        enum fault fault;
        bool small_blocks, has_drives, has_network;
    } runs[5];
};

static struct story random_story(uint64_t *random)
{
    struct story story = {.count = 2 + random_below(random, 4)};
    for (struct chapter *run = story.runs; run < story.runs + story.count; run++) {
        *run = (struct chapter){.strength = random_below(random, 3)};
        run->part = random_below(random, 2);
        run->fault = (enum fault)random_below(random, FAULTS);
        run->small_blocks = !random_below(random, 4);
        run->has_network = run->fault == SLOW_NIC || random_below(random, 2);
        run->has_drives = run->fault != SLOW_NIC || random_below(random, 2);
    }
    return story;
}

static json_t *document_of(const struct story *story, size_t index)
{
    static const char *const options[] = {BRIEF, QUICK,
                                          "{'profile': 'acceptance', 'duration': 20}"};
    const struct chapter *run = &story->runs[index];
    double drives[] = {100, 101, 102, 103, 104, 105}, nics[] = {100, 101, 102, 103, 104, 105};
    drives[run->part] = run->fault == SLOW_DRIVE ? 30 : 100 + (double)index;
    nics[run->part] = run->fault == SLOW_NIC ? 30 : 100 + (double)index;
    int day = (int)index + 1;
    json_t *doc = run->has_network ? mesh(day, nics, COUNT_OF(nics)) : run_on(day, "{}");
    doc_set(doc, "options", unit_json(options[run->strength]));
    if (!run->has_drives)
        return doc;
    json_t *node = sample_window(doc, "n1", drives, COUNT_OF(drives));
    doc_set_uint(node, "block_size", run->small_blocks ? 4096 : 4 << 20);
    if (run->fault == DEAD_DRIVE) {
        doc_set(sample_drive(node, run->part + 1), "write", unit_json("{'error': 'dead'}"));
        doc_add_finding(doc, SEVERITY_FAIL, "io-error", "n1", arena_printf("/d%zu", run->part + 1),
                        "dead");
        doc_set(doc, "incomplete", json_true());
    }
    return doc;
}

static json_t *merge_chapters(const struct story *story, const size_t *order, size_t count)
{
    json_t *docs[COUNT_OF(story->runs) + 1] = {0};
    for (size_t i = 0; i < count; i++)
        docs[i] = document_of(story, order[i]);
    return merge_all(docs);
}

static bool was_replaced(const struct story *story, size_t index)
{
    const struct chapter *run = &story->runs[index];
    for (const struct chapter *later = run + 1; later < story->runs + story->count; later++) {
        bool same_test = run->fault == SLOW_NIC
                             ? later->has_network
                             : later->has_drives && later->small_blocks == run->small_blocks;
        if (same_test && later->strength >= run->strength)
            return true;
    }
    return false;
}

static bool fails(const json_t *doc, const char *field, const char *name)
{
    DOC_EACH(finding, doc_get(doc, "findings"))
        if (text_equal(doc_str(finding, "severity", ""), "fail") &&
            text_equal(doc_str(finding, field, ""), name) &&
            !doc_get(finding, "path") == text_equal(field, "host"))
            return true;
    return false;
}

/* So weaker evidence never clears a failure, and a newer failure is never hidden. */
static void a_part_fails_exactly_while_its_failure_is_not_replaced(void)
{
    for (uint64_t seed = 0; seed < 4 * SEEDS; seed++) {
        uint64_t random = seed;
        struct story story = random_story(&random);
        json_auto_t *doc = merge_chapters(&story, (size_t[]){0, 1, 2, 3, 4}, story.count);
        bool drive_fails[2] = {0}, nic_fails[2] = {0}, dead = false;
        for (size_t i = 0; i < story.count; i++) {
            const struct chapter *run = &story.runs[i];
            if (!run->fault || was_replaced(&story, i))
                continue;
            (run->fault == SLOW_NIC ? nic_fails : drive_fails)[run->part] = true;
            dead |= run->fault == DEAD_DRIVE;
        }
        for (size_t part = 0; part < 2; part++) {
            CU_ASSERT(fails(doc, "path", arena_printf("/d%zu", part + 1)) == drive_fails[part]);
            CU_ASSERT(fails(doc, "host", arena_printf("n%zu", part + 1)) == nic_fails[part]);
        }
        CU_ASSERT(text_equal(sample_text(doc, "verdict"), "incomplete") == dead);
    }
}

static void neither_order_nor_merging_in_steps_matters(void)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        struct story story = random_story(&random);
        size_t order[] = {0, 1, 2, 3, 4};
        json_auto_t *at_once = merge_chapters(&story, order, story.count);
        for (size_t i = 1; i < story.count; i++) {
            size_t other = random_below(&random, i + 1), kept = order[i];
            order[i] = order[other];
            order[other] = kept;
        }
        json_auto_t *shuffled = merge_chapters(&story, order, story.count);
        CU_ASSERT(json_equal(shuffled, at_once));
        /* The two halves have one run in common. */
        size_t cut = random_below(&random, story.count);
        json_auto_t *in_steps = MERGE(merge_chapters(&story, order, cut + 1),
                                      merge_chapters(&story, order + cut, story.count - cut));
        AUTO_TEXT struct text expected = {0}, got = {0};
        doc_dump(at_once, false, &expected);
        doc_dump(in_steps, false, &got);
        ASSERT_TEXT(got.data, expected.data);
    }
}

/* Runs on three networks: on one by itself, or on network 0 with 1 for the clients. */
#define NETWORKS 3
enum net_fault { NET_SOUND, NET_SLOW, NET_LOSSY, NET_BLOCKED, NET_FAULTS };

struct visit {
    size_t strength, network; /* `network` has the fault, on host n1 */
    enum net_fault fault;
    bool both;
};

static struct visit random_visit(uint64_t *random)
{
    struct visit visit = {.strength = random_below(random, 2)};
    visit.both = !random_below(random, 3);
    visit.network = random_below(random, visit.both ? 2 : NETWORKS);
    visit.fault = (enum net_fault)random_below(random, NET_FAULTS);
    return visit;
}

/* Adds one network's section to `doc`, and what the probe would have found there. */
static void add_network(json_t *doc, const struct visit *visit, size_t network)
{
    static const char *const codes[] = {[NET_LOSSY] = "packet-loss", [NET_BLOCKED] = "unreachable"};
    enum net_fault fault = network == visit->network ? visit->fault : NET_SOUND;
    bool of_clients = visit->both && network == 1;
    const char *interface = arena_printf("eth%zu", network);
    double mb = 100 * (double)(network + 1);
    json_auto_t *own =
        on_network(mesh(1, RATES(fault == NET_SLOW ? 30 : mb, mb, mb, mb, mb)), (int)network);
    DOC_EACH(node, sample_at(own, "net.nodes"))
        doc_set_str(node, "interface", interface);
    if (fault == NET_BLOCKED) {
        doc_set(own, "net", json_object());
        doc_set(doc, "incomplete", json_true());
    }
    doc_set(doc_get(own, "net"), "paths", unit_json("[{'from': 'n1', 'to': 'n2'}]"));
    json_object_set(doc, of_clients ? "client_net" : "net", doc_get(own, "net"));
    doc_set_str(doc_get(doc, "options"), of_clients ? "client_net" : "data_net", interface);
    if (!codes[fault])
        return;
    const char *host = fault == NET_LOSSY ? "n1" : NULL; /* a fault of every path names nobody */
    json_t *finding = doc_add_finding(doc, SEVERITY_FAIL, codes[fault], host, NULL, "planted");
    doc_set_str(finding, "interface", interface);
    if (visit->both)
        doc_set_str(finding, "network", network_names[network]);
}

static json_t *merge_visits(const struct visit *visits, size_t first, size_t end)
{
    json_t *docs[6] = {0};
    for (size_t i = first; i < end; i++) {
        json_t *doc = docs[end - 1 - i] = run_on((int)i + 1, visits[i].strength ? QUICK : BRIEF);
        for (size_t network = 0; network < NETWORKS; network++)
            if (visits[i].both ? network < 2 : network == visits[i].network)
                add_network(doc, &visits[i], network);
    }
    return merge_all(docs);
}

static bool clears(const struct visit *later, const struct visit *visit)
{
    bool there = later->both ? visit->network < 2 : later->network == visit->network;
    bool blocked = later->network == visit->network && later->fault == NET_BLOCKED;
    return there && !blocked && later->strength >= visit->strength;
}

static bool network_fails(const json_t *doc, size_t network)
{
    DOC_EACH(finding, doc_get(doc, "findings"))
        if (text_equal(doc_str(finding, "severity", ""), "fail") &&
            text_equal(doc_str(finding, "interface", ""), arena_printf("eth%zu", network)))
            return true;
    return false;
}

static void a_network_fails_until_that_same_network_is_measured_again(void)
{
    for (uint64_t seed = 0; seed < 2 * SEEDS; seed++) {
        uint64_t random = seed;
        struct visit visits[5];
        size_t count = 2 + random_below(&random, 4), cut = random_below(&random, count);
        bool failing[NETWORKS] = {0};
        for (size_t i = 0; i < count; i++)
            visits[i] = random_visit(&random);
        for (size_t i = 0; i < count; i++) {
            bool stands = visits[i].fault != NET_SOUND;
            for (size_t later = i + 1; later < count; later++)
                stands &= !clears(&visits[later], &visits[i]);
            failing[visits[i].network] |= stands;
        }
        json_auto_t *doc = merge_visits(visits, 0, count);
        for (size_t network = 0; network < NETWORKS; network++)
            CU_ASSERT(network_fails(doc, network) == failing[network]);
        /* No network is both the nodes' and the clients', which would count it twice. */
        CU_ASSERT(!sample_at(doc, "client_net.nodes") ||
                  !text_equal(sample_text(doc, "net.nodes.0.interface"), "eth1"));
        json_auto_t *in_steps =
            MERGE(merge_visits(visits, cut, count), merge_visits(visits, 0, cut + 1));
        CU_ASSERT(json_equal(in_steps, doc));
    }
}

static void a_retest_goes_to_the_network_in_doubt(void)
{
    /* The newest run, which has the fault, knew the client network as its --data-net. */
    const struct visit visits[] = {{.both = true}, {.network = 1, .fault = NET_SLOW}};
    json_auto_t *doc = merge_visits(visits, 0, COUNT_OF(visits));
    struct retest retest;
    CU_ASSERT(retest_plan(&retest, sample_analyse(doc, "{}"), false));
    CU_ASSERT(retest.scope.spared[NETWORK_DATA] && !retest.scope.spared[NETWORK_CLIENT]);
    struct net_options asked = result_options(retest_model_run(&retest)).net;
    ASSERT_TEXT(arena_printf("%s %s", asked.data_net, asked.client_net), "eth0 eth1");
    retest_free(&retest);
}

static void the_thin_fabric_of_another_network_still_warns(void)
{
    json_t *thin = on_network(mesh(1, RATES(100, 100, 100, 100)), 1);
    sample_lockstep(thin, 40);
    json_auto_t *doc = MERGE(thin, on_network(mesh(2, RATES(400, 400, 400, 400)), 2));
    ASSERT_TEXT(sample_blame(doc), "fabric");
    ASSERT_NEAR(sample_number(doc, "net.lockstep.bytes_per_second"), 400 * MB, 0);
}

UNIT_MAIN(CASE(a_network_fails_until_that_same_network_is_measured_again),
          CASE(a_retest_goes_to_the_network_in_doubt),
          CASE(the_thin_fabric_of_another_network_still_warns),
          CASE(a_later_slow_pair_shows_beside_a_healthy_mesh),
          CASE(a_retest_of_some_hosts_clears_a_slow_nic),
          CASE(a_retest_clears_a_drive_that_was_dead),
          CASE(a_lost_host_is_cleared_once_it_is_measured),
          CASE(a_retest_of_one_drive_invents_no_controller),
          CASE(a_drive_alone_cannot_clear_what_showed_beside_others),
          CASE(a_quick_run_does_not_clear_acceptance), CASE(a_failure_at_small_blocks_stays),
          CASE(networks_stay_apart), CASE(a_retest_lists_what_it_cleared_and_what_was_swapped),
          CASE(a_part_fails_exactly_while_its_failure_is_not_replaced),
          CASE(neither_order_nor_merging_in_steps_matters))
