/* The bytes that a watched cluster moved for each client byte, beside those that the model needs.
 */
#include <math.h>

#include "report/judge/analysis.h"

/* Headers, metadata and the journal add a tenth or two to what large objects need. */
#define EXCESS_FACTOR 1.3
#define EXCESS_BYTES 0.2
/* Beside a smaller shard, they can be most of the traffic. */
#define LEAST_SHARD_BYTES (256 << 10)
/* Of an interface's bytes. What a server sends to its own address never leaves the bridge. */
#define RELAYED 0.5

enum traffic { DRIVES_WROTE, DRIVES_READ, LINKS_SENT, LINKS_RECEIVED, TRAFFIC_COUNT };

static const struct {
    const char *kind, *words;
} names[TRAFFIC_COUNT] = {
    {"drive-write", "the drives wrote"},
    {"drive-read", "the drives read"},
    {"nic-tx", "the links sent"},
    {"nic-rx", "the links received"},
};

static double both_ways(const struct watch_nic *nic)
{
    return nic->tx_bytes_per_second + nic->rx_bytes_per_second;
}

/* A container's bridge or a tunnel only hands on what the physical links carry as well. */
static bool is_relay(const struct watch_host *host, const struct watch_nic *nic)
{
    double physical = 0;
    EACH(other, host->nics)
        physical += other->speed_bytes_per_second > 0 ? both_ways(other) : 0;
    return nic->speed_bytes_per_second <= 0 && physical >= RELAYED * both_ways(nic);
}

/* Bytes a second; NAN where some server's or drive's are not known. */
static void add_measured(const struct watch_host *host, double rates[TRAFFIC_COUNT])
{
    for (size_t kind = 0; host->error && kind < TRAFFIC_COUNT; kind++)
        rates[kind] = NAN;
    EACH(drive, host->drives) {
        if (drive->shared)
            continue;
        rates[DRIVES_WROTE] += drive->error ? NAN : drive->write_bytes_per_second;
        rates[DRIVES_READ] += drive->error ? NAN : drive->read_bytes_per_second;
    }
    EACH(nic, host->nics) {
        if (is_relay(host, nic))
            continue;
        rates[LINKS_SENT] += nic->tx_bytes_per_second;
        rates[LINKS_RECEIVED] += nic->rx_bytes_per_second;
    }
}

/* The first pool's, which stands for the others. False if the store has none for those drives. */
static bool find_layout(const struct analysis *analysis, const struct watch_window *window,
                        size_t set_size, struct layout *layout)
{
    const struct object_store *store = analysis->settings.store;
    struct layout_request request = {store, window->pool_nodes, window->pool_drives,
                                     .choice = analysis->settings.layout};
    if (HAS(window, parity))
        request.choice.parity = (int)fmin((double)window->parity, LAYOUT_MAX_SET);
    if (set_size && window->pool_drives % set_size == 0)
        request.choice.set_size = (unsigned)set_size;
    struct error ignored;
    return request.nodes && store->lay_out(&request, layout, &ignored) == 0;
}

static void add_modelled(const struct analysis *analysis, const struct watch_window *window,
                         const struct layout *layout, double nodes, double rates[TRAFFIC_COUNT])
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        double rate = io == IO_WRITE ? window->put_bytes_per_second : window->get_bytes_per_second;
        struct demand demand =
            analysis->settings.store->demand(layout, (size_t)nodes, &(struct workload){.io = io});
        double between = demand.on[RESOURCE_NIC], outside = 0;
        if (text_equal(window->clients, "colocated"))
            between += 1 - 1 / nodes;
        else if (text_equal(window->clients, "others")) /* in a trial, each loads the others */
            between += 1;
        else if (!text_equal(window->clients, "builtin"))
            outside = 1;
        rates[io == IO_WRITE ? DRIVES_WROTE : DRIVES_READ] += rate * demand.on[RESOURCE_DRIVE];
        rates[LINKS_SENT] += rate * (between + (io == IO_READ ? outside : 0));
        rates[LINKS_RECEIVED] += rate * (between + (io == IO_WRITE ? outside : 0));
    }
}

static void report_excess(const struct analysis *analysis, const struct watch_window *window,
                          const struct layout *layout)
{
    struct finding *finding = NULL;
    EACH(traffic, window->traffic) {
        if (!traffic->excess)
            continue;
        if (!finding)
            finding = analysis_finding(analysis, FINDING_OTHER_TRAFFIC, NULL, NULL,
                                       "under %s, the servers moved more than the load explains, "
                                       "as with healing or other traffic",
                                       window->label);
        for (size_t kind = 0; kind < TRAFFIC_COUNT; kind++)
            if (text_equal(traffic->kind, names[kind].kind))
                finding_add_evidence(finding,
                                     "%s %.2f bytes for each client byte, and %u+%u needs %.2f",
                                     names[kind].words, traffic->measured, layout->data,
                                     layout->parity, traffic->model);
    }
    if (finding && !HAS(window, parity) && analysis->settings.layout.parity < 0)
        finding_add_evidence(
            finding, "that parity is only the default; give --parity if it is not the cluster's");
}

/* An operation is credited evenly over its life, but its bytes move in bursts. */
static bool outlasts_window(const struct watch_window *window)
{
    EACH(host, window->hosts)
        if (host->seconds > 0 && host->seconds < window->latency_seconds)
            return true;
    return false;
}

void watch_compare_traffic(const struct analysis *analysis, struct watch_window *window,
                           size_t set_size)
{
    window->traffic = (struct watch_traffic_list){0};
    double clients = window->put_bytes_per_second + window->get_bytes_per_second, nodes = 0;
    double measured[TRAFFIC_COUNT] = {0}, modelled[TRAFFIC_COUNT] = {0};
    EACH(host, window->hosts) {
        nodes += host->server;
        if (host->server)
            add_measured(host, measured);
    }
    if (clients <= 0 || nodes <= 0)
        return;
    struct layout layout = {0};
    bool has_model = find_layout(analysis, window, set_size, &layout);
    if (has_model)
        add_modelled(analysis, window, &layout, nodes, modelled);
    bool judged =
        window->object_bytes >= (double)layout.data * LEAST_SHARD_BYTES && !outlasts_window(window);
    for (size_t kind = 0; kind < TRAFFIC_COUNT; kind++) {
        if (isnan(measured[kind]))
            continue;
        struct watch_traffic *traffic = APPEND(window->traffic);
        traffic->kind = names[kind].kind;
        traffic->measured = round_fraction(measured[kind] / clients);
        if (!has_model)
            continue;
        SET(traffic, model, round_fraction(modelled[kind] / clients));
        traffic->excess =
            judged && traffic->measured > EXCESS_FACTOR * traffic->model + EXCESS_BYTES;
    }
    report_excess(analysis, window, &layout);
}
