#include "suite/baseline/qualification.h"

#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "report/load.h"
#include "report/report.h"
#include "result/file.h"
#include "result/interval.h"
#include "result/merge.h"
#include "suite/baseline/alike.h"
#include "suite/baseline/summary.h"
#include "suite/retest/retest.h"

#define COPY_NAME "reference.json"

static const char *id_of(const struct drive_identity *identity)
{
    return identity->wwn ? identity->wwn : identity->serial;
}

/* A qualification that could not read a number, in a container say, tells nothing against it. */
static bool is_another(const struct drive_identity *then, const struct drive_identity *now)
{
    if (then->wwn && now->wwn)
        return !text_equal(then->wwn, now->wwn);
    return then->serial && !text_equal(then->serial, now->serial);
}

/* ssh may know as root@node1 the machine that calls itself node1.example.com. */
static const char *short_name(const char *host)
{
    const char *name = strchr(host, '@') ? strrchr(host, '@') + 1 : host;
    bool address = strspn(name, "0123456789.") == strlen(name) || strchr(name, ':');
    return address ? name : arena_printf("%.*s", (int)strcspn(name, "."), name);
}

/* A name that two things have finds neither: virtual disks often share a serial number. */
static void put_if_alone(struct map *map, const char *name, const void *thing)
{
    if (name)
        map_put(map, NULL, name, map_add(map, "\n", name) ? thing : NULL);
}

static const struct jbod_node *find_window(const struct qualification *self, const char *host)
{
    const struct jbod_node *window = map_get(&self->windows, host, NULL);
    return window ? window : map_get(&self->windows, NULL, short_name(host));
}

static const struct loaded_drive *find_by_id(const struct qualification *self,
                                             const struct drive_identity *identity)
{
    return id_of(identity) ? map_get(&self->drives, NULL, id_of(identity)) : NULL;
}

/* In a merged result, the run that a window came from. */
static const struct result *source_of(struct result_list sources, const struct jbod_node *window)
{
    bool known = window->run && window->run <= sources.count;
    return sources.items[known ? window->run - 1 : sources.count - 1];
}

static void index_window(struct qualification *self, struct result_list sources,
                         const struct jbod_node *window)
{
    struct drive_options options = result_options(source_of(sources, window)).drive;
    EACH(drive, window->drives) {
        struct loaded_drive *loaded = ARENA_NEW(struct loaded_drive);
        bool raw = !figure_present(&drive->write) ||
                   (options.destroy_data && text_starts(drive->path, "/dev/"));
        *loaded = (struct loaded_drive){window, drive, raw};
        map_put(&self->drives, window->host, drive->path, loaded);
        put_if_alone(&self->drives, id_of(&drive->identity), loaded);
        if (!self->load && figure_rate(&drive->read) > 0)
            self->load = source_of(sources, window);
    }
    map_put(&self->windows, window->host, NULL, window);
    put_if_alone(&self->windows, short_name(window->host), window);
}

int qualification_take(struct qualification *self, struct result *run, struct error *err)
{
    if (run->redacted)
        return error_set(err, EINVAL,
                         "it is redacted, so its hosts and drives are not the real ones; give the "
                         "file that was saved without --redact");
    struct result_list sources = result_sources(run);
    EACH(window, run->jbod)
        if (!window->method.imported)
            index_window(self, sources, window);
    if (!self->load)
        return error_set(err, EINVAL,
                         "it has no figures of hwceil's JBOD window; give the result of qualify, "
                         "retest or jbod");
    EACH(link, run->net.links)
        if (figure_rate(&link->rate) > 0 && !link->rate.duplex && !link->rate.imported)
            map_put(&self->links, link->from, link->to, link);
    EACH(finding, run->findings) {
        const char *part = finding->path ? finding->path : finding->peer;
        bool doubt = finding->severity == SEVERITY_FAIL || finding_is(finding, FINDING_UNSTEADY);
        doubt &= finding_network(finding) == NETWORK_DATA; /* the links above are that one's */
        /* The gravest come first. */
        if (doubt && (part || finding_is_of_network(finding)) &&
            !map_get(&self->doubts, finding->host, part))
            map_put(&self->doubts, finding->host, part, finding);
    }
    const char *newest = sources.items[sources.count - 1]->started;
    self->started = newest ? newest : "undated";
    self->run = run;
    self->applies = true;
    return 0;
}

static const char *copy_path(const struct store *store)
{
    return arena_printf("%s/" COPY_NAME, store->folder);
}

int qualification_open(struct qualification *self, const struct store *store, const char *given,
                       struct error *err)
{
    self->file = given ? given : copy_path(store);
    if (!given && access(self->file, F_OK) < 0)
        return 0;
    struct result *run = NULL;
    int rc = load_file(self->file, &(struct import_options){.only_file = true}, &run, err);
    if (rc < 0) {
        error_prefix(err, "%s", given ? "--reference" : "give --reference again, or remove this");
        return rc;
    }
    rc = report_analyse(run, &(struct options){0}, err);
    rc = rc < 0 ? rc : qualification_take(self, run, err);
    if (rc < 0) {
        error_prefix(err, "--reference %s", self->file);
        return rc;
    }
    EACH(stored, store->history.runs)
        if (stored->outcome.accepted && text_equal(stored->outcome.qualification, self->started))
            self->applies = false;
    return 0;
}

static const char *value_in(const struct strlist *arguments, const char *name)
{
    const char *start = arena_printf("--%s=", name);
    for (size_t i = 0; i < arguments->count; i++)
        if (text_starts(arguments->items[i], start))
            return arguments->items[i] + strlen(start);
    return NULL;
}

int qualification_shape_load(const struct qualification *self, const struct opt_group *groups,
                             struct options *options, struct error *err)
{
    /* Not how long or how much: those are the baseline's budgets. */
    static const char *const shaping[] = {
        "block-size", "depth",   "engine", "pattern",    "threads",  "verify", "poll",
        "read-only",  "streams", "copy",   "congestion", "data-net", "port"};
    if (!self->run)
        return 0;
    AUTO_STRLIST struct strlist then = {0}, now = {0}, taken = {0}, words = {0};
    json_auto_t *all = options_to_json(options);
    int rc = retest_load_arguments(self->load, groups, &then, err);
    rc = rc < 0 ? rc : retest_load_arguments(&(struct result){.options = all}, groups, &now, err);
    for (size_t i = 0; i < COUNT_OF(shaping); i++) {
        const char *saved = value_in(&then, shaping[i]), *given = value_in(&now, shaping[i]);
        if (saved && (!given || text_equal(given, opt_find(groups, shaping[i])->fallback)))
            strlist_add(&taken, arena_printf("--%s=%s", shaping[i], saved));
    }
    if (rc == 0 && taken.count)
        rc = opt_parse(groups, taken.items, all, &words, err);
    if (rc == 0)
        return options_from_json(all, options, err);
    error_prefix(err, "--reference %s", self->file);
    return rc;
}

void qualification_expect_drives(const struct qualification *self, const struct job *job,
                                 struct history *history)
{
    /* Its records, as if they were of this job's hosts, so that they get the same ids. */
    struct result ours = {0};
    for (size_t i = 0; self->applies && i < job->targets->count; i++) {
        const char *host = arena_text(job->targets->hosts[i].name);
        const struct jbod_node *window = find_window(self, host);
        if (!window)
            continue;
        struct jbod_node *renamed = APPEND(ours.jbod);
        renamed->host = host;
        EACH(drive, window->drives)
            if (strlist_has(&job->targets->hosts[i].paths, drive->path))
                PUSH(renamed->drives, drive);
        EACH(machine, self->run->inventory)
            if (text_equal(machine->host, window->host))
                *APPEND(ours.inventory) =
                    (struct inventory_host){.host = host, .drives = machine->drives};
    }
    struct job then = *job;
    then.result = &ours;
    struct run_summary summary = summary_of(&then);
    history_expect_drives(history, &summary.drives);
}

int qualification_check(const struct qualification *self, const struct job *job, struct error *err)
{
    if (!job->options->baseline.reference)
        return 0;
    for (size_t i = 0; i < job->targets->count; i++)
        if (find_window(self, job->targets->hosts[i].name))
            return 0;
    EACH(item, job->result->plan.items)
        if (find_by_id(self, &item->identity))
            return 0;
    return error_set(err, EINVAL,
                     "--reference %s is of other machines, such as %s: it has none of these hosts' "
                     "names, and none of these drives' serial numbers",
                     self->file, self->run->jbod.items[0]->host);
}

static struct expectation unless_doubted(struct expectation expected, const struct figure *then,
                                         const struct finding *doubt)
{
    if (!doubt || expected.bytes_per_second <= 0)
        return expected;
    expected.bytes_per_second *= figure_interval(then).low / figure_rate(then);
    expected.doubt = arena_printf("it had the finding %s then", doubt->code);
    expected.failed = doubt->severity == SEVERITY_FAIL;
    return expected;
}

static struct expectation expect_of_drive(const struct qualification *self,
                                          const struct loaded_drive *now, enum io io)
{
    const struct jbod_node *window = find_window(self, now->window->host);
    const struct loaded_drive *then = find_by_id(self, &now->drive->identity);
    if (!then && window)
        then = map_get(&self->drives, window->host, now->drive->path);
    if (!then)
        return (struct expectation){.doubt = "it was not measured then"};
    if (is_another(&then->drive->identity, &now->drive->identity))
        return (struct expectation){.doubt = "another drive was at this path then"};
    return unless_doubted(alike_drive(then, now, io), &then->drive->io[io],
                          map_get(&self->doubts, then->window->host, then->drive->path));
}

static const char *address_of(const struct result *run, const char *host)
{
    EACH(node, run->net.nodes)
        if (text_equal(node->host, host))
            return node->address;
    return NULL;
}

static struct expectation expect_of_link(const struct qualification *self, const struct job *job,
                                         const struct net_link *now)
{
    const struct net_link *then = map_get(&self->links, now->from, now->to);
    if (!then || !text_equal(address_of(self->run, now->to), address_of(job->result, now->to)))
        return (struct expectation){.doubt = "it was not measured then, or on another network"};
    const char *const parts[][2] = {
        {now->from, NULL}, {now->to, NULL}, {now->from, now->to}, {now->to, now->from}};
    const struct finding *doubt = NULL;
    for (size_t i = 0; i < COUNT_OF(parts) && !doubt; i++)
        doubt = map_get(&self->doubts, parts[i][0], parts[i][1]);
    return unless_doubted(alike_link(then, now, (double)job->options->net.net_budget), &then->rate,
                          doubt);
}

static void report_doubt(struct job *job, const struct tracked_rate *figure,
                         struct expectation expected)
{
    bool link = figure->metric == METRIC_LINK;
    struct finding *finding = finding_add(
        &job->result->findings, FINDING_NOT_COMPARED, summary_host_name(job->targets, figure->host),
        link ? NULL : figure->place, "%s: %s",
        expected.bytes_per_second > 0 ? "--reference gives only a lower bound"
                                      : "is not held to --reference",
        expected.doubt);
    finding->peer = link ? figure->place : NULL;
    if (expected.failed) {
        finding->severity = SEVERITY_WARN;
        finding->remedy = "Mend it, run hwceil retest, and give that result as --reference.";
    }
}

void qualification_apply(const struct qualification *self, struct job *job,
                         const struct run_summary *summary, struct history *history)
{
    if (!self->applies)
        return;
    AUTO_MAP struct map drives = {0}, links = {0};
    EACH(window, job->result->jbod) {
        EACH(drive, window->drives) {
            struct loaded_drive *loaded = ARENA_NEW(struct loaded_drive);
            *loaded = (struct loaded_drive){window, drive, !figure_present(&drive->write)};
            map_put(&drives, summary_host(job->targets, window->host), drive->path, loaded);
        }
    }
    EACH(link, job->result->net.links)
        map_put(&links, link->from, link->to, link);

    size_t figures = 0, held = 0;
    for (struct tracked_rate figure = {0}; history_next_figure(summary, &figure); figures++) {
        struct expectation expected =
            figure.metric == METRIC_LINK
                ? expect_of_link(self, job, map_get(&links, figure.host, figure.place))
                : expect_of_drive(self, map_get(&drives, figure.host, figure.place),
                                  figure.metric == METRIC_WRITE ? IO_WRITE : IO_READ);
        history_track(history, &figure)->qualified = expected.bytes_per_second;
        held += expected.bytes_per_second > 0;
        if (expected.doubt)
            report_doubt(job, &figure, expected);
    }
    job->result->baseline.qualification = self->started;
    if (figures && !held)
        finding_add(&job->result->findings, FINDING_NOT_COMPARED, NULL, NULL,
                    "no figure of this run could be held to --reference")
            ->severity = SEVERITY_WARN;
}

int qualification_keep(const struct qualification *self, const struct store *store,
                       struct error *err)
{
    AUTO_TEXT struct text text = {0};
    result_dump(self->run, false, &text);
    return file_write_atomic(copy_path(store), text.data, text.length, 0644, err);
}

void qualification_free(struct qualification *self)
{
    map_free(&self->windows);
    map_free(&self->drives);
    map_free(&self->links);
    map_free(&self->doubts);
}
