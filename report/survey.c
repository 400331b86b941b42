#include "report/survey.h"

#include <stdlib.h>
#include <string.h>

double survey_rate(const json_t *rate)
{
    if (doc_get(rate, "error") || doc_bool(rate, "unwritten") || doc_bool(rate, "loopback"))
        return 0;
    double sustained = doc_real(rate, "sustained_bytes_per_second", 0);
    return sustained > 0 ? sustained : doc_real(rate, "bytes_per_second", 0);
}

bool survey_moved_nothing(const json_t *rate)
{
    return !doc_get(rate, "error") && doc_real(rate, "bytes_per_second", -1) == 0 &&
           doc_real(rate, "seconds", 1) > 0;
}

bool survey_node_stores(const struct survey_node *node)
{
    return node->drive_count || node->jbod;
}

static int by_host(const void *a, const void *b)
{
    return strverscmp(((const struct survey_node *)a)->host, ((const struct survey_node *)b)->host);
}

struct survey_node *survey_find(const struct survey *survey, const char *host)
{
    struct survey_node key = {.host = host};
    return host ? bsearch(&key, survey->nodes, survey->node_count, sizeof key, by_host) : NULL;
}

static bool names_this_host(const char *host)
{
    return text_equal(host, "localhost") || text_equal(host, "::1") || text_starts(host, "127.");
}

bool survey_is_loopback(const json_t *link)
{
    const char *from = doc_str(link, "from", NULL), *to = doc_str(link, "to", NULL);
    if (!from || !to || text_equal(from, to))
        return true;
    /* A record that says either way knows better than the names do. */
    if (doc_get(link, "loopback"))
        return doc_bool(link, "loopback");
    return names_this_host(from) || names_this_host(to);
}

static const json_t *pools_of(const json_t *doc)
{
    return doc_get(doc_get(doc, "topology"), "pools");
}

static void note_host(json_t *seen, json_t *name)
{
    if (json_is_string(name))
        json_object_set(seen, json_string_value(name), name);
}

static void make_nodes(struct survey *survey)
{
    const json_t *doc = survey->doc, *net = doc_get(doc, "net");
    const json_t *sections[] = {doc_get(doc, "drive"), doc_get(doc, "jbod"), doc_get(net, "nodes")};
    json_auto_t *seen = json_object();
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        DOC_EACH(record, sections[i])
            note_host(seen, doc_get(record, "host"));
    DOC_EACH(pool, pools_of(doc))
        DOC_EACH(host, doc_get(pool, "hosts"))
            note_host(seen, host);
    DOC_EACH(link, doc_get(net, "links")) {
        note_host(seen, doc_get(link, "from"));
        note_host(seen, doc_get(link, "to"));
    }
    survey->nodes = xcalloc(json_object_size(seen) + 1, sizeof *survey->nodes);
    const char *key;
    json_t *name;
    json_object_foreach(seen, key, name)
        survey->nodes[survey->node_count++] =
            (struct survey_node){.host = json_string_value(name), .pool = SIZE_MAX};
    qsort(survey->nodes, survey->node_count, sizeof *survey->nodes, by_host);
}

/* `index` maps host, then path, to the drive's place while the lists grow. */
static struct survey_drive *drive_at(json_t *index, struct survey_node *node, const char *path)
{
    json_t *places = doc_object(index, node->host);
    size_t place = doc_uint(places, path, node->drive_count);
    if (place == node->drive_count) {
        if ((place & (place - 1)) == 0) /* room doubles at each power of two */
            node->drives = xreallocarray(node->drives, place * 2 + 1, sizeof *node->drives);
        node->drives[node->drive_count++] =
            (struct survey_drive){.path = path, .pool = node->pool, .sharers = 1};
        doc_set_uint(places, path, place);
    }
    return &node->drives[place];
}

static void read_pools(struct survey *survey, json_t *index)
{
    DOC_EACH(pool, pools_of(survey->doc)) {
        DOC_EACH(host, doc_get(pool, "hosts")) {
            struct survey_node *node = survey_find(survey, json_string_value(host));
            if (!node)
                continue;
            if (node->pool == SIZE_MAX)
                node->pool = pool_index;
            const json_t *own = doc_get(doc_get(pool, "paths_by_host"), node->host);
            DOC_EACH(path, own ? own : doc_get(pool, "paths"))
                if (json_is_string(path))
                    drive_at(index, node, json_string_value(path))->pool = pool_index;
        }
    }
    /* Hosts that no pool names join the only pool, or else make one more. */
    size_t named = json_array_size(pools_of(survey->doc));
    size_t spare = named > 1 ? named : 0;
    survey->pool_count = spare + 1;
    SURVEY_EACH_NODE(node, survey)
        if (node->pool == SIZE_MAX)
            node->pool = spare;
}

static void take_identity(struct survey_drive *drive, const json_t *record)
{
    drive->model = drive->model ? drive->model : doc_str(record, "model", NULL);
    /* Two partitions are two devices but one disk. */
    drive->device = doc_str(record, "disk", drive->device);
    drive->device = drive->device ? drive->device : doc_str(record, "device", NULL);
    if (drive->capacity_bytes <= 0)
        drive->capacity_bytes = doc_real(record, "capacity_bytes", 0);
    if (drive->free_bytes <= 0)
        drive->free_bytes = doc_real(record, "free_bytes", 0);
}

/* Of two figures for one thing, the better stands: the worse one was not confirmed. */
static bool take_rate(struct survey_drive *drive, const json_t **slot, const json_t *rate)
{
    if (doc_get(rate, "error"))
        drive->error = doc_str(rate, "error", "it did not finish");
    else if (survey_moved_nothing(rate))
        drive->error = "no bytes were moved";
    if (survey_rate(rate) <= survey_rate(*slot))
        return false;
    *slot = rate;
    return true;
}

static void read_single(struct survey_drive *drive, const json_t *record)
{
    take_identity(drive, record);
    for (size_t io = 0; io < IO_COUNT; io++) {
        struct drive_figures *figures = &drive->io[io];
        if (take_rate(drive, &figures->single, doc_get(record, io_keys[io])) && !figures->jbod)
            figures->test = record;
    }
}

static void read_window(json_t *index, struct survey_node *node, const json_t *window)
{
    node->jbod = window;
    DOC_EACH(record, doc_get(window, "drives")) {
        struct survey_drive *drive = drive_at(index, node, doc_str(record, "path", ""));
        drive->in_window = record;
        take_identity(drive, record);
        for (size_t io = 0; io < IO_COUNT; io++) {
            struct drive_figures *figures = &drive->io[io];
            if (take_rate(drive, &figures->jbod, doc_get(record, io_keys[io])))
                figures->test = window;
            take_rate(drive, &figures->alone, doc_get(doc_get(record, "alone"), io_keys[io]));
        }
    }
}

static void read_inventory(struct survey *survey, const json_t *index)
{
    DOC_EACH(record, doc_get(survey->doc, "inventory")) {
        struct survey_node *node = survey_find(survey, doc_str(record, "host", NULL));
        if (!node)
            continue;
        node->inventory = record;
        DOC_EACH(drive, doc_get(record, "drives")) {
            size_t place =
                doc_uint(doc_get(index, node->host), doc_str(drive, "path", ""), SIZE_MAX);
            if (place < node->drive_count)
                take_identity(&node->drives[place], drive);
        }
    }
}

/* Paths with no block device, or on volumes that overlap, are known to share from the run. */
static void read_shared_findings(struct survey *survey, const json_t *index)
{
    DOC_EACH(finding, doc_get(survey->doc, "findings")) {
        struct survey_node *node = survey_find(survey, doc_str(finding, "host", NULL));
        if (!node || !text_equal(doc_str(finding, "code", NULL), "shared-device"))
            continue;
        const json_t *places = doc_get(index, node->host);
        size_t place = doc_uint(places, doc_str(finding, "path", ""), SIZE_MAX);
        size_t first = doc_uint(places, doc_str(finding, "other_path", ""), SIZE_MAX);
        if (place >= node->drive_count || first >= node->drive_count)
            continue;
        if (!node->drives[first].device)
            node->drives[first].device = node->drives[first].path;
        node->drives[place].device = node->drives[first].device;
    }
}

static void count_sharers(struct survey_node *node)
{
    json_auto_t *paths_on = json_object();
    SURVEY_EACH_DRIVE(drive, node)
        if (drive->device && *drive->device)
            doc_set_uint(paths_on, drive->device, doc_uint(paths_on, drive->device, 0) + 1);
    SURVEY_EACH_DRIVE(drive, node)
        if (drive->device)
            drive->sharers = doc_uint(paths_on, drive->device, 1);
}

static int by_path(const void *a, const void *b)
{
    return strverscmp(((const struct survey_drive *)a)->path,
                      ((const struct survey_drive *)b)->path);
}

static void read_drives(struct survey *survey)
{
    json_auto_t *index = json_object();
    struct survey_node *node;
    read_pools(survey, index);
    DOC_EACH(window, doc_get(survey->doc, "jbod"))
        if ((node = survey_find(survey, doc_str(window, "host", NULL))))
            read_window(index, node, window);
    DOC_EACH(record, doc_get(survey->doc, "drive"))
        if ((node = survey_find(survey, doc_str(record, "host", NULL))))
            read_single(drive_at(index, node, doc_str(record, "path", "")), record);
    read_inventory(survey, index);
    read_shared_findings(survey, index);
    SURVEY_EACH_NODE(each, survey) {
        if (each->drive_count)
            qsort(each->drives, each->drive_count, sizeof *each->drives, by_path);
        count_sharers(each);
    }
}

static int by_pair_then_fastest(const void *a, const void *b)
{
    const struct survey_link *x = a, *y = b;
    if (x->from != y->from)
        return x->from < y->from ? -1 : 1;
    if (x->to != y->to)
        return x->to < y->to ? -1 : 1;
    return (x->rate < y->rate) - (x->rate > y->rate);
}

static void read_net(struct survey *survey)
{
    const json_t *net = doc_get(survey->doc, "net");
    DOC_EACH(record, doc_get(net, "nodes")) {
        struct survey_node *node = survey_find(survey, doc_str(record, "host", NULL));
        if (node && !doc_bool(record, "loopback"))
            node->net = record;
    }
    struct survey_link *links = xcalloc(json_array_size(doc_get(net, "links")) + 1, sizeof *links);
    size_t count = 0;
    DOC_EACH(link, doc_get(net, "links"))
        if (!survey_is_loopback(link) && !doc_bool(link, "duplex") && survey_rate(link) > 0)
            links[count++] = (struct survey_link){survey_find(survey, doc_str(link, "from", NULL)),
                                                  survey_find(survey, doc_str(link, "to", NULL)),
                                                  survey_rate(link), link};
    qsort(links, count, sizeof *links, by_pair_then_fastest);
    survey->links = links;
    for (size_t i = 0; i < count; i++) {
        const struct survey_link *kept = survey->link_count ? &links[survey->link_count - 1] : NULL;
        if (!kept || kept->from != links[i].from || kept->to != links[i].to)
            links[survey->link_count++] = links[i];
    }
}

void survey_read(const json_t *doc, struct survey *survey)
{
    *survey = (struct survey){.doc = doc};
    make_nodes(survey);
    read_drives(survey);
    read_net(survey);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->node_count; i++)
        free(survey->nodes[i].drives);
    free(survey->nodes);
    free(survey->links);
    *survey = (struct survey){0};
}
