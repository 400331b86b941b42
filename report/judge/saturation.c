/* What was full under a watched load, or else the likely reason that nothing was. */
#include <math.h>

#include "core/stats.h"
#include "core/units.h"
#include "report/judge/analysis.h"
#include "report/judge/matching.h"

/* A store's load comes in bursts, so the part that holds it back still idles now and then. */
#define FULL 0.85
#define BUSY 0.9
/* A part that moves this much more than its supposed capacity has some other capacity. */
#define DISPROVED 1.15

/*
 * Flash and RAID are "busy" with one request in flight, and have room for dozens. They are full
 * when several requests wait far longer than one takes: 1 MiB on SATA flash is 2 ms, and a seek 8.
 */
#define DRIVE_QUEUE 2
#define FLASH_WAIT_SECONDS 0.005
#define RAID_WAIT_SECONDS 0.025

/*
 * A link holds the load when half of the operations stand in its queue, on average. Bursts at a
 * half-used link put up to a third there. The wait is ten times a round trip in a data centre.
 */
#define LINK_OPERATIONS 0.5
#define LINK_LEAST_FLOWS 2
#define LINK_QUEUE_SECONDS 0.002
/* Each of those flows is on one other link as well, so with three peers the factor is three. */
#define LINK_FLOWS_FACTOR 2
#define LOSSY 0.02 /* TCP probes a free link with far fewer retransmissions */

#define THROTTLED 0.5        /* of a quota's periods: under that, it clips only bursts */
#define OWN_CPU 0.75         /* of the CPUs: the rest is about what its interrupts take */
#define SHORT_OF_MEMORY 0.25 /* of the time; a healthy server's reclaim stalls it for under 1% */

/* An operation is at one part at a time, so fewer cannot keep a server's parts all at work. */
#define LEAST_OPERATIONS_A_SERVER 4

#define MOST_NAMED 3

struct judging {
    const struct analysis *analysis;
    struct watch_window *window;
    struct map measured; /* the nodes of a hardware result, by any of their names */
    size_t servers, generators;
    struct texts full; /* the parts, in words */
    bool server_full;
};

static struct finding *name_full(struct judging *self, const struct watch_host *host,
                                 const char *kind, const char *part, const char *how)
{
    if (!self->window->limit)
        self->window->limit = host->server ? kind : arena_printf("generator-%s", kind);
    self->server_full |= host->server;
    PUSH(self->full,
         arena_printf("%s on %s%s", part, host->server ? "" : "the load generator ", host->host));
    struct finding *finding =
        analysis_finding(self->analysis, FINDING_SATURATED, host->host, NULL, "under %s, %s%s",
                         self->window->label, host->server ? "" : "on the load generator, ", how);
    if (!host->server)
        finding->remedy = "The servers may do more: add generators with --hosts.";
    return finding;
}

static bool drive_is_full(const struct watch_drive *drive)
{
    if (drive->used_fraction >= FULL && drive->used_fraction <= DISPROVED)
        return true;
    if (drive->busy_fraction < BUSY)
        return false;
    if (drive->rotational && !drive->raid_volume && drive->wait_seconds >= FLASH_WAIT_SECONDS)
        return true; /* one arm; a virtual disk may claim to spin, but is too quick for that */
    return drive->queue >= DRIVE_QUEUE &&
           drive->wait_seconds >= (drive->rotational ? RAID_WAIT_SECONDS : FLASH_WAIT_SECONDS);
}

static void judge_drives(struct judging *self, const struct watch_host *host)
{
    const struct fleet_node *node = matching_node(&self->measured, host->host);
    EACH(drive, host->drives) {
        const struct fleet_drive *known = node ? matching_drive(node, drive->path) : NULL;
        UNSET(drive, used_fraction);
        if (known && !drive->error && known->io[IO_WRITE].rate > 0 && known->io[IO_READ].rate > 0)
            SET(drive, used_fraction,
                round_fraction(drive->write_bytes_per_second / known->io[IO_WRITE].rate +
                               drive->read_bytes_per_second / known->io[IO_READ].rate));
        drive->saturated = drive_is_full(drive);
        if (!drive->saturated)
            continue;
        struct finding *finding = name_full(
            self, host, "drive", drive->path,
            arena_printf(
                "the drive was full: busy %.0f%% of the time at %s, with %s a request",
                100 * drive->busy_fraction,
                units_rate(drive->write_bytes_per_second + drive->read_bytes_per_second).text,
                units_duration(drive->wait_seconds).text));
        finding->path = drive->path;
        if (HAS(drive, used_fraction))
            finding_add_evidence(finding, "that is %.0f%% of its measured rate",
                                 100 * drive->used_fraction);
    }
}

/* Takes the first capacity that is known, and that neither the traffic nor the link disproves. */
static void offer_capacity(struct watch_nic *nic, const char *from, double tx, double rx)
{
    if (nic->capacity_from || tx <= 0 || rx <= 0)
        return;
    double sent = nic->tx_bytes_per_second / tx, received = nic->rx_bytes_per_second / rx;
    double speed = nic->speed_bytes_per_second; /* which may have fallen since it was measured */
    bool too_high = text_equal(from, "measured") && speed > 0 && fmax(tx, rx) > DISPROVED * speed;
    if (fmax(sent, received) > DISPROVED || too_high)
        return;
    nic->capacity_from = from;
    nic->capacity_bytes_per_second = round(sent > received ? tx : rx);
    SET(nic, used_fraction, round_fraction(fmax(sent, received)));
}

static void rate_nic(const struct judging *self, const struct watch_host *host,
                     struct watch_nic *nic)
{
    const struct settings *settings = &self->analysis->settings;
    const struct fleet_node *node = matching_node(&self->measured, host->host);
    double given = settings->nic;
    if (!host->server && settings->client_bandwidth > 0)
        given = settings->client_bandwidth / (double)self->generators;
    nic->capacity_from = NULL;
    UNSET(nic, capacity_bytes_per_second);
    UNSET(nic, used_fraction);
    bool replaced = host->server && settings->nic > 0;
    /* The servers may be using another link than the one that was tested. */
    const char *tested = node ? node->net->interface : NULL;
    bool same_link = tested ? text_equal(tested, nic->interface) : host->nics.count == 1;
    if (node && !replaced && same_link)
        offer_capacity(nic, "measured", node->nic[WAY_TX].rate, node->nic[WAY_RX].rate);
    EACH(second, self->analysis->result->client_net.nodes)
        if (text_equal(second->host, host->host) && text_equal(second->interface, nic->interface))
            offer_capacity(nic, "measured", figure_rate(&second->tx), figure_rate(&second->rx));
    offer_capacity(nic, "link", nic->speed_bytes_per_second, nic->speed_bytes_per_second);
    offer_capacity(nic, "given", given, given);
}

static bool holds_load(const struct judging *self, const struct watch_host *host,
                       const struct watch_nic *nic)
{
    double operations = (double)self->window->concurrency;
    if (!host->server)
        operations /= (double)self->generators;
    return nic->queue_seconds >= LINK_QUEUE_SECONDS &&
           nic->flows >= fmax(LINK_LEAST_FLOWS, LINK_OPERATIONS * operations);
}

/*
 * A store loads all links alike, so a slow one carries what the others do. Only its queue tells it
 * from them. Marks those that it does, and returns whether there are any.
 */
static bool single_out_queues(const struct judging *self)
{
    struct numbers flows = {0};
    EACH(host, self->window->hosts)
        EACH(nic, host->nics)
            numbers_add(&flows, nic->flows);
    stats_sort(flows.items, flows.count);
    bool any = false;
    EACH(host, self->window->hosts) {
        EACH(nic, host->nics) {
            /* The two ends of a lone pair have the same queue. */
            nic->saturated =
                flows.count > 2 && holds_load(self, host, nic) &&
                nic->flows >=
                    LINK_FLOWS_FACTOR * stats_median_without(flows.items, flows.count, nic->flows);
            any |= nic->saturated;
        }
    }
    return any;
}

static void judge_nics(struct judging *self, const struct watch_host *host, bool singled_out)
{
    EACH(nic, host->nics) {
        rate_nic(self, host, nic);
        /* A rate that was given for all links says less than the queue at one of them. */
        bool guessed =
            singled_out && text_equal(nic->capacity_from, "given") && !holds_load(self, host, nic);
        nic->saturated |= nic->used_fraction >= FULL && !guessed;
        if (!nic->saturated)
            continue;
        double rate = fmax(nic->tx_bytes_per_second, nic->rx_bytes_per_second);
        const char *of = nic->capacity_from
                             ? arena_printf("%.0f%% of %s", 100 * nic->used_fraction,
                                            units_bit_rate(nic->capacity_bytes_per_second).text)
                             : "on a link of unknown speed";
        struct finding *finding =
            name_full(self, host, "nic", nic->interface,
                      arena_printf("the link was full: it %s %s, %s",
                                   rate > nic->rx_bytes_per_second ? "sent" : "received",
                                   units_rate(rate).text, of));
        finding->interface = nic->interface;
        if (nic->capacity_from && nic->used_fraction < FULL)
            finding->remedy = "The link is slower than it should be. Measure it with `hwceil net`.";
        if (holds_load(self, host, nic))
            finding_add_evidence(finding,
                                 "%.0f connections stood in its queue, for %s a round trip",
                                 nic->flows, units_duration(nic->queue_seconds).text);
    }
}

static void name_cpu(struct judging *self, struct watch_host *host, const char *how)
{
    host->cpu.saturated = true;
    name_full(self, host, "cpu", "the CPU", how);
}

static const char *describe_cpus(const struct watch_cpu *cpu)
{
    const char *busy = arena_printf("the CPUs were %.0f%% busy", 100 * cpu->busy_fraction);
    if (!cpu->process)
        return busy;
    return arena_printf("%s, and %s used %.2f of the %zu", busy, cpu->process, cpu->process_cpus,
                        (size_t)cpu->cpus);
}

/* By what the server's or the generator's own process did. */
static void judge_own_cpu(struct judging *self, struct watch_host *host)
{
    const struct watch_cpu *cpu = &host->cpu;
    host->cpu.saturated = false;
    if (cpu->throttled_fraction >= THROTTLED)
        name_cpu(self, host,
                 arena_printf("the quota of %.3g CPUs ran out in %.0f%% of its periods",
                              cpu->quota_cpus, 100 * cpu->throttled_fraction));
    else if (cpu->busy_fraction >= BUSY && cpu->process_cpus >= OWN_CPU * (double)cpu->cpus)
        name_cpu(self, host, describe_cpus(cpu));
}

/* Other programs raise these figures too, so they count only when nothing else explains the load.
 */
static void judge_whole_host(struct judging *self, struct watch_host *host)
{
    bool busy = host->cpu.busy_fraction >= BUSY;
    if (host->cpu.cpu_bound && !(busy && host->server)) {
        /* The thread is the generator's, also on a host that is a server too. */
        host->cpu.saturated = true;
        name_full(self, &(struct watch_host){.host = host->host}, "cpu", "the CPU",
                  "a thread of the load had no time to spare");
    } else if (busy) {
        name_cpu(self, host, describe_cpus(&host->cpu));
    }
    if (host->pressure.memory >= SHORT_OF_MEMORY)
        name_full(self, host, "memory", "the memory",
                  arena_printf("tasks waited for memory %.0f%% of the time",
                               100 * host->pressure.memory));
}

/* How the network shows that it is in the way, where no one link does; or NULL. */
static const char *network_trouble(const struct judging *self)
{
    EACH(host, self->window->hosts) {
        EACH(nic, host->nics)
            if (holds_load(self, host, nic))
                return arena_printf("connections of %s waited %s in a queue", host->host,
                                    units_duration(nic->queue_seconds).text);
        if (host->retransmitted_fraction >= LOSSY)
            return arena_printf("%s sent %.1f%% of its segments again", host->host,
                                100 * host->retransmitted_fraction);
    }
    return NULL;
}

/* A sentence on what the verdict could not look at. It begins with a space, or is empty. */
static const char *blind_spots(const struct watch_window *window)
{
    bool unseen = false, unrated = false;
    EACH(host, window->hosts) {
        unseen |= host->error != NULL;
        EACH(drive, host->drives)
            unseen |= drive->error != NULL;
        EACH(nic, host->nics)
            unrated |= !nic->capacity_from && !nic->saturated;
    }
    return arena_printf("%s%s", unseen ? " Some parts could not be watched." : "",
                        unrated ? " The speed of some links is unknown: give --nic, or give "
                                  "`hwceil report` a hardware result too."
                                : "");
}

static void give_reason(struct judging *self, const char *limit, const char *reason,
                        const char *remedy)
{
    struct watch_window *window = self->window;
    window->limit = limit;
    window->summary =
        arena_printf("Nothing was full. The likely reason is %s.%s", reason, blind_spots(window));
    analysis_finding(self->analysis, FINDING_UNSATURATED, NULL, NULL,
                     "under %s, nothing was full; the likely reason is %s", window->label, reason)
        ->remedy = remedy;
}

static void look_further(struct judging *self)
{
    const struct watch_window *window = self->window;
    const char *network = network_trouble(self);
    if (!window->peaked && window->concurrency < LEAST_OPERATIONS_A_SERVER * self->servers) {
        give_reason(self, "concurrency",
                    arena_printf("too little concurrency: %zu at once for %zu server%s",
                                 (size_t)window->concurrency, self->servers,
                                 self->servers == 1 ? "" : "s"),
                    "Raise --concurrent, or let `hwceil s3 speedtest` find the peak.");
        return;
    }
    if (network) {
        give_reason(self, "network", arena_printf("the network: %s", network),
                    "Measure the links and the fabric with `hwceil net`.");
        return;
    }
    EACH(host, window->hosts)
        judge_whole_host(self, host);
    if (!self->full.count)
        give_reason(self, "latency",
                    arena_printf("latency in the software: an operation took %s",
                                 units_duration(window->latency_seconds).text),
                    window->peaked ? "Try larger objects, and look at any proxy, KMS or identity "
                                     "service on the way."
                                   : "More at once may hide it: try `hwceil s3 speedtest`.");
}

static void summarise_full(const struct judging *self)
{
    AUTO_TEXT struct text line = {0};
    text_add(&line, self->server_full ? "Full: " : "Nothing was seen full on the servers. Full: ");
    for (size_t i = 0; i < self->full.count && i < MOST_NAMED; i++)
        text_printf(&line, "%s%s", i ? ", " : "", self->full.items[i]);
    if (self->full.count > MOST_NAMED)
        text_printf(&line, " and %zu more", self->full.count - MOST_NAMED);
    self->window->summary = arena_printf("%s.%s", line.data, blind_spots(self->window));
}

/* Returns whether the host has figures. */
static bool report_unwatched(const struct analysis *analysis, const struct watch_host *host)
{
    if (host->error && host->server) /* the load reports a generator that it lost */
        analysis_finding(analysis, FINDING_UNWATCHED, host->host, NULL, "not watched: %s",
                         host->error);
    EACH(drive, host->drives)
        if (drive->error)
            analysis_finding(analysis, FINDING_UNWATCHED, host->host, drive->path,
                             "not watched: %s", drive->error);
    return !host->error;
}

void watch_judge(const struct analysis *analysis, struct watch_window *window, size_t set_size)
{
    struct judging self = {analysis, window, .measured = matching_index(&analysis->fleet)};
    window->limit = NULL;
    window->label = window->label ? window->label : "the load";
    watch_compare_traffic(analysis, window, set_size);
    bool any_seen = false;
    EACH(host, window->hosts) {
        self.servers += host->server;
        self.generators += !host->server;
        any_seen |= report_unwatched(analysis, host) && host->server;
    }
    bool singled_out = single_out_queues(&self);
    EACH(host, window->hosts)
        judge_drives(&self, host);
    for (int servers = 1; servers >= 0; servers--) { /* the servers' parts come first */
        EACH(host, window->hosts) {
            if (host->server != servers)
                continue;
            judge_nics(&self, host, singled_out);
            judge_own_cpu(&self, host);
        }
    }
    if (!self.full.count && any_seen)
        look_further(&self);
    if (self.full.count)
        summarise_full(&self);
    else if (!any_seen)
        window->summary = "No server could be watched.";
    map_free(&self.measured);
}
