#include "result/result.h"

#include "core/clock.h"
#include "core/limits.h"
#include "result/finding.h"

const char *const io_keys[] = {"write", "read"};
const char *const operation_keys[] = {"put", "get"};
const char *const operation_names[] = {"PUT", "GET"};
const char *const way_keys[] = {"tx", "rx"};
const char *const network_names[] = {"data", "client"};
const char *const severity_names[] = {"info", "warn", "fail", NULL};
const char *const verdict_names[] = {NULL, "pass", "warn", "fail", "incomplete", NULL};

/* A file written by hand may give only bytes and seconds. */
static int complete_figure(void *record, struct error *err)
{
    struct figure *figure = record;
    if (HAS(figure, bytes_per_second) || figure->error || !HAS(figure, bytes) ||
        figure->seconds <= 0)
        return 0;
    SET(figure, bytes_per_second, figure->bytes / figure->seconds);
    if (figure->bytes_per_second > LIMIT_BYTES_PER_SECOND)
        return error_set(err, EINVAL, " comes to %.6g bytes a second; the limit is %.6g",
                         figure->bytes_per_second, LIMIT_BYTES_PER_SECOND);
    return 0;
}

#define RECORDS "result/result.def"
#include "result/record_define.h"

const char *hwceil_version(void)
{
    return HWCEIL_VERSION;
}

struct result *result_new(const char *command)
{
    struct result *result = ARENA_NEW(struct result);
    result->format = RESULT_FORMAT;
    result->version = hwceil_version();
    result->command = command;
    result->started = arena_text(clock_format_date(time(NULL)).text);
    return result;
}

struct options result_options(const struct result *result)
{
    struct options options = {0};
    struct error ignored; /* no option is strict, so this fails only when there are none */
    options_from_json(result->options, &options, &ignored);
    return options;
}

void result_adopt_options(struct result *result, const json_t *options)
{
    result->options = arena_json(result->options ? json_copy(result->options) : json_object());
    json_object_update(result->options, (json_t *)options);
    json_object_del(result->options, "compare");
}

bool result_unfinished(const struct result *result)
{
    return result->incomplete || HAS(result, interrupted);
}

struct figure figure_of(double bytes, double seconds)
{
    struct figure figure = {0};
    SET(&figure, bytes, bytes);
    SET(&figure, seconds, seconds);
    SET(&figure, bytes_per_second, seconds > 0 ? bytes / seconds : 0);
    return figure;
}

double figure_rate(const struct figure *figure)
{
    if (!figure || figure->error || figure->unwritten || figure->loopback)
        return 0;
    if (figure->sustained_bytes_per_second > 0)
        return figure->sustained_bytes_per_second;
    return figure->bytes_per_second;
}

double figure_mean(const struct figure *figure)
{
    return figure && !figure->error ? figure->bytes_per_second : 0;
}

bool figure_failed(const struct figure *figure)
{
    return figure->error && !text_equal(figure->error, FIGURE_INTERRUPTED);
}

static bool names_this_host(const char *host)
{
    return text_equal(host, "localhost") || text_equal(host, "::1") || text_starts(host, "127.");
}

const char *net_option_for(const struct net_options *options, enum network network)
{
    return network == NETWORK_CLIENT ? options->client_net : options->data_net;
}

const struct result *result_on_network(const struct result *result, enum network network)
{
    struct result *view = record_copy(result_type(), result);
    view->net = result->networks[network];
    view->findings = (struct finding_list){0};
    EACH(finding, result->findings)
        if (finding_network(finding) == network)
            PUSH(view->findings, finding);
    return view;
}

bool net_link_is_loopback(const struct net_link *link)
{
    if (!link->from || !link->to || text_equal(link->from, link->to))
        return true;
    /* A record that says either way knows better than the names do. */
    if (HAS(&link->rate, loopback))
        return link->rate.loopback;
    return names_this_host(link->from) || names_this_host(link->to);
}

const struct texts *pool_paths(const struct pool *pool, size_t host)
{
    /* We write the hosts in one order in both lists, which spares the search. */
    const struct host_paths_list *own = &pool->paths_by_host;
    for (size_t i = 0; i < own->count; i++) {
        const struct host_paths *entry = own->items[(host + i) % own->count];
        if (text_equal(entry->host, pool->hosts.items[host]))
            return &entry->paths;
    }
    return &pool->paths;
}
