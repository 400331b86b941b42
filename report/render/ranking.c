#include "report/render/ranking.h"

#include <math.h>
#include <string.h>

#include "core/map.h"
#include "core/stats.h"
#include "result/peers.h"

double shown_rate(const struct figure *figure)
{
    if (figure->error)
        return 0;
    return HAS(figure, sustained_bytes_per_second) ? figure->sustained_bytes_per_second
                                                   : figure->bytes_per_second;
}

static double margin_of(struct interval interval)
{
    double half = fmax(interval.high - interval.rate, interval.rate - interval.low);
    return interval.rate > 0 ? half / interval.rate : 0;
}

/* `figures` has one for each of the ranking's ways. */
static struct ranked *add_part(struct ranking *ranking, const char *host, const char *name,
                               const struct figure *figures, const char *model)
{
    static const struct figure none;
    struct ranked *part = APPEND(ranking->parts);
    part->host = phrase_or(host, "");
    part->name = phrase_or(name, "");
    part->model = phrase_or(model, "");
    for (int way = 0; way < 2; way++) {
        part->figures[way] = ranking->ways[way] ? &figures[way] : &none;
        part->rate[way] = shown_rate(part->figures[way]);
        part->peers[way] = part->figures[way]->peers;
        part->margin = fmax(part->margin, margin_of(figure_interval(part->figures[way])));
    }
    return part;
}

static void add_repeats(struct ranked *part, const struct io_figures_list *repeats)
{
    if (!repeats->count)
        return;
    part->margin = 0;
    for (enum io io = 0; io < IO_COUNT; io++) {
        struct interval all = interval_of_repeats(part->figures[io], repeats, io);
        if (all.rate > 0)
            part->rate[io] = all.rate;
        part->margin = fmax(part->margin, margin_of(all));
    }
}

double ranking_share(const struct ranked *part, int way)
{
    const struct peer_view *peers = &part->peers[way];
    if (part->rate[way] <= 0)
        return 0;
    return peers->median > 0 ? peers->rate / peers->median : 1;
}

struct spread ranking_spread(const struct ranking *ranking, int way)
{
    AUTO_FREE double *rates = xcalloc(ranking->parts.count + 1, sizeof *rates);
    struct spread spread = {0};
    EACH(part, ranking->parts)
        if (part->rate[way] > 0)
            rates[spread.count++] = part->rate[way];
    spread.median = stats_median(rates, spread.count);
    spread.least = rates[0];
    spread.most = rates[spread.count ? spread.count - 1 : 0];
    return spread;
}

/* The analysis has compared most parts. The rest, such as links, are only put in order here. */
static struct ranking ranked(struct ranking ranking)
{
    struct peers rest = {0};
    EACH(part, ranking.parts)
        for (int way = 0; way < 2; way++)
            if (part->rate[way] > 0 && part->peers[way].rate <= 0)
                peers_add(&rest, xasprintf("%d %s", way, part->model), part->rate[way],
                          &part->peers[way]);
    peers_compare(&rest);
    EACH(part, ranking.parts) {
        part->standing = INFINITY;
        for (int way = 0; way < 2; way++)
            if (part->rate[way] > 0 || figure_present(part->figures[way]) || !ranking.ways[1 - way])
                part->standing = fmin(part->standing, ranking_share(part, way));
    }
    return ranking;
}

struct ranking ranking_of_drives(const struct result *result)
{
    struct ranking ranking = {.noun = "drive", .ways = {"Write", "Read"}};
    EACH(drive, result->drive) {
        struct ranked *part =
            add_part(&ranking, drive->host, drive->path, drive->io, drive->identity.model);
        add_repeats(part, &drive->repeats);
        part->drive = drive;
        part->depths = &drive->depths;
        part->imported = drive->method.imported;
    }
    return ranked(ranking);
}

struct ranking ranking_of_jbod_nodes(struct jbod_node_list nodes)
{
    struct ranking ranking = {.noun = "node", .ways = {"Write", "Read"}};
    EACH(node, nodes) {
        struct ranked *part = add_part(&ranking, node->host, NULL, node->io, NULL);
        add_repeats(part, &node->repeats);
        part->node = node;
        part->depths = &node->depths;
        part->imported = node->method.imported;
    }
    return ranked(ranking);
}

struct ranking ranking_of_jbod_drives(const struct result *result)
{
    struct ranking ranking = {.noun = "drive", .ways = {"Write", "Read"}};
    EACH(node, result->jbod) {
        EACH(drive, node->drives) {
            struct ranked *part =
                add_part(&ranking, node->host, drive->path, drive->io, drive->identity.model);
            part->depths = &drive->depths;
            add_repeats(part, &drive->repeats);
            part->alone = &drive->alone;
            part->imported = drive->imported;
        }
    }
    return ranked(ranking);
}

struct ranking ranking_of_nics(struct net_node_list nodes)
{
    struct ranking ranking = {.noun = "node", .ways = {"Send", "Receive"}};
    EACH(node, nodes) {
        struct ranked *part =
            add_part(&ranking, node->host, NULL, node->way, node->loopback ? "loopback" : NULL);
        part->nic = node;
        part->imported = node->imported;
    }
    return ranked(ranking);
}

struct ranking ranking_of_links(const struct result *result)
{
    struct ranking ranking = {.noun = "link", .ways = {"Rate"}};
    AUTO_MAP struct map best = {0};
    EACH(link, result->net.links) {
        const struct net_link *earlier = map_get(&best, link->from, link->to);
        if (!earlier || shown_rate(&link->rate) > shown_rate(&earlier->rate))
            map_put(&best, link->from, link->to, link);
    }
    EACH(link, result->net.links) {
        if (map_get(&best, link->from, link->to) != link)
            continue;
        struct ranked *part = add_part(&ranking, link->from, link->to, &link->rate,
                                       link->rate.loopback ? "loopback" : NULL);
        part->link = link;
        part->imported = link->rate.imported;
    }
    return ranked(ranking);
}

bool ranking_on_one_host(const struct ranking *ranking)
{
    EACH(part, ranking->parts)
        if (strcmp(part->host, ranking->parts.items[0]->host) != 0)
            return false;
    return true;
}

static int by_standing(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;
    return (left->standing > right->standing) - (left->standing < right->standing);
}

void ranking_sort_worst_first(struct ranking *ranking)
{
    list_sort(&ranking->parts, by_standing);
}
