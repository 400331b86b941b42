#include "netperf/results.h"

#include <math.h>

#include "core/limits.h"
#include "core/units.h"
#include "result/interval.h"
#include "result/series.h"

static const struct net_leg_outcome *leg_of(struct net_end end)
{
    static const struct net_leg_outcome none;
    return end.leg < end.outcome->legs.count ? end.outcome->legs.items[end.leg] : &none;
}

/* Time and CPU are kept for a host as a whole, so they are a link's only if it ran alone. */
static void take_host_figures(struct figure *rate, const struct net_outcome *sender,
                              const struct net_outcome *receiver)
{
    size_t receiving = 0;
    EACH(leg, receiver->legs)
        receiving += HAS(leg, bytes);
    if (receiving != 1)
        return;
    const struct numbers *bins = &receiver->series.bytes_per_second;
    rate->series.interval_seconds = receiver->series.interval_seconds;
    for (size_t i = 0; i < bins->count && i < SERIES_BINS; i++)
        numbers_add(&rate->series.bytes_per_second, bins->items[i]);
    if (sender == receiver && receiver->legs.count == 2)
        SET(rate, cpu_seconds, receiver->cpu_seconds);
    else if (sender != receiver && receiver->legs.count == 1)
        SET(rate, cpu_seconds, receiver->cpu_seconds + sender->cpu_seconds);
}

struct net_link *net_link_of(struct net_end sender, struct net_end receiver, uint64_t streams)
{
    const struct net_leg_outcome *sent = leg_of(sender), *got = leg_of(receiver);
    struct net_link *link = ARENA_NEW(struct net_link);
    bool timed = got->seconds > 0 && (double)got->bytes / got->seconds <= LIMIT_BYTES_PER_SECOND;
    *link = (struct net_link){.from = sender.host,
                              .to = receiver.host,
                              .rate = figure_of((double)got->bytes, timed ? got->seconds : 0),
                              .streams = streams,
                              .copy = sender.outcome->copy};
    if (HAS(sent, segments)) {
        SET(link, rtt_ns, (double)sent->rtt_ns);
        SET(link, retransmits, sent->retransmits);
        SET(link, segments, sent->segments);
    }
    take_host_figures(&link->rate, sender.outcome, receiver.outcome);
    if (sender.outcome->cpu_bound || receiver.outcome->cpu_bound)
        link->rate.cpu_bound_host = sender.outcome->cpu_bound ? sender.host : receiver.host;
    link->rate.cpu_bound = link->rate.cpu_bound_host != NULL;
    link->rate.contended = sender.outcome->contended || receiver.outcome->contended;
    figure_set_interval(&link->rate, &receiver.outcome->series);
    /* A sender that could not dial knows why. Of anything later, the receiver is the judge. */
    const char *error = !got->streams && sent->error ? sent->error : got->error;
    if (error || !timed)
        link->rate.error = arena_printf("%.300s", error ? error : "the receiver gave no result");
    return link;
}

void net_figure_add(struct figure *total, const struct figure *part)
{
    const char *bound = part->cpu_bound_host ? part->cpu_bound_host : total->cpu_bound_host;
    bool contended = total->contended || part->contended;
    double seconds = fmax(total->seconds, part->seconds);
    *total = figure_of((total->bytes_per_second + part->bytes_per_second) * seconds, seconds);
    total->cpu_bound_host = bound;
    total->cpu_bound = bound != NULL;
    total->contended = contended;
}

struct net_node *net_add_node(struct job *job, enum network network, const char *host,
                              const struct net_traffic *traffic)
{
    struct net_node *node = APPEND(job->result->net.nodes);
    *node = (struct net_node){.host = host,
                              .interface = traffic->interface,
                              .address = traffic->address,
                              .adapters = traffic->adapters};
    EACH(member, traffic->members) {
        struct net_member *copy = APPEND(node->members);
        copy->interface = member->interface ? member->interface : "?";
        SET(copy, tx_bytes, member->tx_bytes);
        SET(copy, rx_bytes, member->rx_bytes);
    }
    if (!traffic->interface || !traffic->address_interface)
        return node;
    struct finding *finding = net_report(job, FINDING_OTHER_INTERFACE, host, NULL,
                                         "%.60s is on %.15s, but %.15s carried the test's bytes",
                                         traffic->address ? traffic->address : "the address",
                                         traffic->address_interface, traffic->interface);
    finding->interface = traffic->interface;
    /* It is normal where addresses sit on a dummy interface, so it warns only against a wish. */
    if (net_option_for(&job->options->net, network))
        finding->severity = SEVERITY_WARN;
    return node;
}

void net_report_cpu_bound(struct job *job, const struct figure *figure)
{
    if (!figure->cpu_bound_host)
        return;
    EACH(earlier, job->result->findings)
        if (finding_is(earlier, FINDING_CPU_BOUND) && text_equal(earlier->probe, "net") &&
            text_equal(earlier->host, figure->cpu_bound_host))
            return;
    struct finding *finding =
        net_report(job, FINDING_CPU_BOUND, figure->cpu_bound_host, NULL,
                   "a network thread ran out of CPU at %s, so the network may be faster than that",
                   units_rate(figure->bytes_per_second).text);
    finding->probe = "net";
    finding->remedy = "Use more --streams and no --copy, stop other work on the host, and check "
                      "that the NIC's interrupts are spread over several CPUs.";
}

void net_report_flaps(struct job *job, const char *host, const struct net_carrier_list *flaps)
{
    EACH(flap, *flaps) {
        uint64_t times = flap->changes / 2;
        net_report(job, FINDING_FLAPPING, host, NULL,
                   "the link of %.15s went down and came back %ju time%s during the test",
                   flap->interface, (uintmax_t)times, times == 1 ? "" : "s")
            ->interface = flap->interface;
    }
}

struct finding *net_report(struct job *job, enum finding_code code, const char *host,
                           const char *peer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);
    struct finding *finding = finding_add(&job->result->findings, code, host, NULL, "%s", message);
    finding->peer = arena_text(peer);
    /* With no host, nothing else would tell a retest that it is of the network. */
    if (!host)
        finding->probe = "net";
    if (code == FINDING_STALLED)
        finding->remedy = "Look for a link that went down, a firewall change or a stopped process "
                          "in the logs of the hosts and the switches, then run again.";
    return finding;
}

const char *net_remedy_for(uint64_t errnum, unsigned port)
{
    switch (errnum) {
    case ECONNREFUSED:
        return arena_printf("Nothing listens there, or a firewall rejects it: open TCP port %u, or "
                            "choose another port.",
                            port);
    case ETIMEDOUT:
        return arena_printf("A firewall or a switch drops it, or the address is wrong: open TCP "
                            "port %u, and check the VLAN and the address.",
                            port);
    case EMFILE:
        return "Raise the limit with `ulimit -n`.";
    case ENOMSG:
    case EPROTO:
    case EREMCHG:
        return arena_printf("Check that port %u leads to that host's hwceil, with no NAT or proxy "
                            "on the way, and that the process is not stopped.",
                            port);
    default:
        return "Check the link, the routes and the firewall between them, and that this is the "
               "network to test.";
    }
}
