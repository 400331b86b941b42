#include "netperf/record.h"

#include <math.h>

#include "core/units.h"

const char net_remedy_mtu[] = "Give the interfaces one MTU, and every switch port and uplink "
                              "between them at least as much. `ping -M do -s SIZE` shows it.";
const char net_remedy_stalled[] =
    "Look for a link that went down, a firewall change or a stopped process in the logs of the "
    "hosts and the switches, then run again.";

double net_window_seconds(const json_t *options)
{
    return doc_real(options, "duration", 10);
}

double net_ramp_seconds(const json_t *options)
{
    return fmin(fmax(net_window_seconds(options) / 4, 0.2), 1.5);
}

unsigned net_streams(const json_t *options, unsigned threads)
{
    return (unsigned)doc_uint(options, "streams", threads < 2 ? 2 : threads);
}

void net_plan_fill(json_t *plan, const json_t *options, uint32_t round)
{
    doc_set_uint(plan, "round", round);
    doc_set_real(plan, "seconds", net_window_seconds(options));
    doc_set_real(plan, "ramp_seconds", net_ramp_seconds(options));
    doc_set_uint(plan, "budget_bytes", doc_uint(options, "net_budget", 0));
    doc_set_bool(plan, "copy", doc_bool(options, "copy"));
    doc_set_str(plan, "congestion", doc_str(options, "congestion", NULL));
}

json_t *net_plan_leg(json_t *plan, size_t peer, bool sending, unsigned streams)
{
    json_t *leg = json_pack("{sI sb sI}", "peer", (json_int_t)peer, "sending", sending, "streams",
                            (json_int_t)streams);
    json_array_append_new(doc_array(plan, "legs"), leg);
    return leg;
}

static void copy_count(json_t *to, const json_t *from, const char *key)
{
    if (doc_int(from, key, -1) >= 0)
        doc_set_int(to, key, doc_int(from, key, 0));
}

static json_t *checked_series(const json_t *series)
{
    json_t *rates = json_array();
    DOC_EACH(rate, doc_get(series, "bytes_per_second"))
        if (json_is_integer(rate) && json_integer_value(rate) >= 0 && rate_index < 120)
            json_array_append(rates, rate);
    return json_pack("{sf so}", "interval_seconds", doc_real(series, "interval_seconds", 0),
                     "bytes_per_second", rates);
}

static size_t count_receiving(const json_t *reply)
{
    size_t count = 0;
    DOC_EACH(leg, doc_get(reply, "legs"))
        count += doc_get(leg, "bytes") != NULL;
    return count;
}

json_t *net_record_link(struct net_end sender, struct net_end receiver, unsigned streams)
{
    const json_t *sent = json_array_get(doc_get(sender.reply, "legs"), sender.leg);
    const json_t *got = json_array_get(doc_get(receiver.reply, "legs"), receiver.leg);
    json_t *link = json_object();
    doc_set_str(link, "from", sender.host);
    doc_set_str(link, "to", receiver.host);
    double seconds = fmax(0, doc_real(got, "seconds", 0));
    json_object_update_new(link, doc_rate((double)doc_uint(got, "bytes", 0), seconds));
    doc_set_uint(link, "streams", streams);
    copy_count(link, sent, "rtt_ns");
    copy_count(link, sent, "retransmits");
    copy_count(link, sent, "segments");
    /* Time and CPU are kept for a host as a whole, so they are a link's only if it ran alone. */
    if (count_receiving(receiver.reply) == 1 && doc_get(receiver.reply, "series"))
        doc_set(link, "series", checked_series(doc_get(receiver.reply, "series")));
    if (count_receiving(receiver.reply) + (sender.reply == receiver.reply) ==
            json_array_size(doc_get(receiver.reply, "legs")) &&
        count_receiving(receiver.reply) == 1)
        doc_set_real(
            link, "cpu_seconds",
            doc_real(receiver.reply, "cpu_seconds", 0) +
                (sender.reply == receiver.reply ? 0 : doc_real(sender.reply, "cpu_seconds", 0)));
    if (doc_bool(sender.reply, "copy"))
        doc_set_bool(link, "copy", true);
    if (doc_bool(sender.reply, "cpu_bound") || doc_bool(receiver.reply, "cpu_bound"))
        doc_set_str(link, "cpu_bound_host",
                    doc_bool(sender.reply, "cpu_bound") ? sender.host : receiver.host);
    /* A sender that could not dial knows why. Of anything later, the receiver is the judge. */
    const char *error = doc_str(got, "error", NULL);
    if (!doc_uint(got, "streams", 0))
        error = doc_str(sent, "error", error);
    if (error || seconds <= 0)
        doc_set_format(link, "error", "%.300s", error ? error : "the receiver gave no result");
    return link;
}

json_t *net_record_rate(const json_t *link)
{
    static const char *const keys[] = {"bytes",       "seconds", "bytes_per_second",
                                       "cpu_seconds", "series",  "cpu_bound_host"};
    json_t *rate = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        doc_set(rate, keys[i], json_deep_copy(doc_get(link, keys[i])));
    return rate;
}

json_t *net_record_node(struct job *job, const char *host, const json_t *traffic)
{
    json_t *node = json_object();
    json_array_append_new(doc_array(doc_object(job->doc, "net"), "nodes"), node);
    const char *used = doc_str(traffic, "interface", NULL);
    const char *meant = doc_str(traffic, "address_interface", NULL);
    doc_set_str(node, "host", host);
    doc_set_str(node, "interface", used);
    doc_set_str(node, "address", doc_str(traffic, "address", NULL));
    DOC_EACH(member, doc_get(traffic, "members")) {
        json_t *copy = json_object();
        doc_set_str(copy, "interface", doc_str(member, "interface", "?"));
        copy_count(copy, member, "tx_bytes");
        copy_count(copy, member, "rx_bytes");
        json_array_append_new(doc_array(node, "members"), copy);
    }
    if (!used || !meant)
        return node;
    /* It is normal where addresses sit on a dummy interface, so it warns only against a wish. */
    json_t *finding = doc_add_finding(
        job->doc, doc_get(job->options_json, "data_net") ? SEVERITY_WARN : SEVERITY_INFO,
        "other-interface", host, NULL, "%.60s is on %.15s, but %.15s carried the test's bytes",
        doc_str(traffic, "address", "the address"), meant, used);
    doc_set_str(finding, "interface", used);
    doc_set_str(finding, "remedy",
                "If that is not meant, check `ip route get PEER`, and set arp_ignore=1 and "
                "arp_announce=2 where two interfaces share a subnet.");
    return node;
}

void net_record_cpu_bound(struct job *job, const char *host, const json_t *rate)
{
    DOC_EACH(earlier, doc_get(job->doc, "findings"))
        if (text_equal(doc_str(earlier, "code", NULL), "cpu-bound") &&
            text_equal(doc_str(earlier, "host", NULL), host) && doc_get(earlier, "peer") == NULL &&
            text_starts(doc_str(earlier, "message", ""), "a network thread"))
            return;
    json_t *finding = doc_add_finding(
        job->doc, SEVERITY_WARN, "cpu-bound", host, NULL,
        "a network thread ran out of CPU at %s, so the network may be faster than that",
        units_rate(doc_real(rate, "bytes_per_second", 0)).text);
    doc_set_str(finding, "remedy",
                "Use more --streams and no --copy, stop other work on the host, and check that "
                "the NIC's interrupts are spread over several CPUs.");
}

json_t *net_record_fault(struct job *job, const char *code, const char *host, const char *peer,
                         const char *remedy, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);
    json_t *finding = doc_add_finding(job->doc, SEVERITY_FAIL, code, host, NULL, "%s", message);
    doc_set_str(finding, "peer", peer);
    doc_set_str(finding, "remedy", remedy);
    return finding;
}

char *net_remedy_for(int errnum, unsigned port)
{
    switch (errnum) {
    case ECONNREFUSED:
        return xasprintf("Nothing listens there, or a firewall rejects it: open TCP port %u, or "
                         "choose another port.",
                         port);
    case ETIMEDOUT:
        return xasprintf("A firewall or a switch drops it, or the address is wrong: open TCP port "
                         "%u, and check the VLAN and the address.",
                         port);
    case EMFILE:
        return xstrdup("Raise the limit with `ulimit -n`.");
    case ENOMSG:
    case EPROTO:
    case EREMCHG:
        return xasprintf("Check that port %u leads to that host's hwceil, with no NAT or proxy on "
                         "the way, and that the process is not stopped.",
                         port);
    default:
        return xstrdup("Check the link, the routes and the firewall between them, and that this is "
                       "the network to test.");
    }
}
