/*
 * fio --output-format=json. Jobs that ran at the same time form a phase. A phase on one drive
 * measures that drive alone; a phase on several is a JBOD window.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/units.h"
#include "report/import/source.h"

enum order { GROUP_BY_GROUP, DIRECTION_BY_DIRECTION, ALL_AT_ONCE };

struct reader {
    struct source *source;
    const char *prompt_host;
    json_t *phases;     /* host: the tallies of its current phase */
    bool drives_hidden; /* group_reporting has folded several drives into one job */
    enum order order;
};

struct job {
    const json_t *json;
    json_t *options; /* the global ones, and its own over them */
    const char *name;
    long version;
};

static const char *option(const struct job *job, const char *name)
{
    return doc_str(job->options, name, NULL);
}

static bool is_on(const struct job *job, const char *name)
{
    return option(job, name) && !text_equal(option(job, name), "0");
}

static json_t *options_of(const json_t *root, const json_t *job)
{
    json_t *options = json_object(), *global = doc_get(root, "global options");
    json_object_update(options, global);
    DOC_EACH(client, global)
        if (text_equal(doc_str(client, "hostname", NULL), doc_str(job, "hostname", NULL)))
            json_object_update(options, client);
    json_object_update(options, doc_get(job, "job options"));
    return options;
}

/* Before `io_kbytes` came, late in 2.x, `io_bytes` was in KiB. */
static double bytes_of(const struct job *job, const char *direction)
{
    const json_t *side = doc_get(job->json, direction);
    bool kibibytes = job->version < 3 && !doc_get(side, "io_kbytes");
    return doc_real(side, "io_bytes", 0) * (kibibytes ? 1024 : 1);
}

static long major_version(const json_t *root)
{
    const char *version = doc_str(root, "fio version", "");
    return strtol(version + strcspn(version, "0123456789"), NULL, 10);
}

/* NULL for a job that both read and wrote. Verifying what was written does not count. */
static const char *direction_of(const struct job *job)
{
    const char *mode = option(job, "rw") ? option(job, "rw") : option(job, "readwrite");
    mode = mode && text_starts(mode, "rand") ? mode + 4 : mode;
    bool read = bytes_of(job, "read") > 0, wrote = bytes_of(job, "write") > 0;
    if (mode && text_starts(mode, "write"))
        return "write";
    return read && wrote ? NULL : wrote ? "write" : "read";
}

static int check_job(struct source *source, const struct job *job)
{
    static const char *const not_drives[] = {"null", "net",  "cpuio", "rdma", "http",
                                             "mmap", "file", "dir",   "exec", "falloc"};
    static const char *const brakes[] = {"rate", "rate_iops", "thinktime"};
    const char *engine = doc_str(job->options, "ioengine", "");
    for (size_t i = 0; i < COUNT_OF(not_drives); i++)
        if (text_starts(engine, not_drives[i]))
            return source_refuse(source,
                                 "fio's job '%.80s' used the engine %.40s, which does not measure "
                                 "a drive; measure again with --ioengine=libaio --direct=1",
                                 job->name, engine);
    if (json_object_size(job->options) && !is_on(job, "direct") &&
        !text_equal(option(job, "buffered"), "0"))
        return source_refuse(source,
                             "fio's job '%.80s' was buffered, so its rate is the page cache's and "
                             "not the drive's; measure again with --direct=1",
                             job->name);
    for (size_t i = 0; i < COUNT_OF(brakes); i++)
        if (is_on(job, brakes[i]))
            return source_refuse(source,
                                 "fio's job '%.80s' was held back by --%s, so it does not show "
                                 "what the drive can do; measure again without it",
                                 job->name, brakes[i]);
    if (bytes_of(job, "trim") > 0 || !direction_of(job))
        return source_refuse(source,
                             "fio's job '%.80s' did not only read or only write; measure again "
                             "with --rw=write, then with --rw=read",
                             job->name);
    return 0;
}

/* Adds each drive in fio's colon-separated list once. "" is one that the file does not name. */
static void add_drives(const char *list, bool folders, struct strlist *drives)
{
    AUTO_TEXT struct text name = {0};
    for (const char *at = list; drives->count < 2; at++) {
        if (*at && *at != ':') {
            at += at[0] == '\\' && at[1] == ':';
            text_add_bytes(&name, at, 1);
            continue;
        }
        text_add(&name, folders ? "/file" : "");
        AUTO_FREE char *drive = name.length ? pasted_drive_of(name.data) : NULL;
        if (!strlist_has(drives, drive ? drive : ""))
            strlist_add(drives, drive ? drive : "");
        name.length = 0;
        if (!*at)
            return;
    }
}

/* Stops at two, which is enough to tell one drive from several. */
static void drives_of(const struct job *job, struct strlist *drives)
{
    const char *file = option(job, "filename"), *folder = option(job, "directory");
    if (folder && *folder && !(file && *file == '/'))
        add_drives(folder, true, drives);
    else
        add_drives(file ? file : "", false, drives);
}

static json_t *settings_of(const struct job *job)
{
    json_t *settings = json_object();
    const char *size = option(job, "bs") ? option(job, "bs") : option(job, "blocksize");
    struct error ignored;
    double number;
    doc_set_str(settings, "engine", option(job, "ioengine"));
    if (size && units_parse_size(size, &number, &ignored) == 0)
        doc_set_whole(settings, "block_size", number);
    if (option(job, "iodepth") && units_parse_count(option(job, "iodepth"), &number, &ignored) == 0)
        doc_set_whole(settings, "depth", number);
    const char *mode = option(job, "rw") ? option(job, "rw") : option(job, "readwrite");
    if (mode)
        doc_set_str(settings, "pattern", text_starts(mode, "rand") ? "random" : "sequential");
    return settings;
}

/* As in fio's own group totals: all the bytes, over the longest job's time. */
static void tally(json_t *sum, const struct job *job, const char *direction)
{
    double seconds = doc_real(doc_get(job->json, direction), "runtime", 0) / 1000;
    doc_set_real(sum, "bytes", doc_real(sum, "bytes", 0) + bytes_of(job, direction));
    doc_set_real(sum, "seconds", fmax(doc_real(sum, "seconds", 0), seconds));
    int64_t error = doc_int(job->json, "error", 0);
    if (error)
        doc_set_format(sum, "error", "job '%.80s': %s", job->name, strerror((int)error));
    else if (doc_int(job->json, "total_err", 0))
        doc_set_format(sum, "error", "job '%.80s' went on after I/O errors", job->name);
}

static void add_figure(struct reader *reader, const json_t *phase, const char *path,
                       const json_t *sum, bool together)
{
    const char *why = doc_str(sum, "error", NULL);
    figures_add(reader->source, &(struct imported_rate){
                                    .host = doc_str(phase, "host", reader->prompt_host),
                                    .path = path && *path ? path : NULL,
                                    .direction = doc_str(phase, "direction", NULL),
                                    .together = together,
                                    .total = !path,
                                    .maybe_cached = doc_bool(phase, "maybe_cached"),
                                    .rate = why ? figures_failure(why)
                                                : figures_rate(doc_real(sum, "bytes", 0),
                                                               doc_real(sum, "seconds", 0)),
                                    .settings = json_incref(doc_get(phase, "settings")),
                                });
}

static void finish_phase(struct reader *reader, json_t *phase)
{
    json_t *drives = doc_get(phase, "drives"), *sum;
    bool spread = doc_bool(phase, "spread"), together = spread || json_object_size(drives) > 1;
    const char *path;
    if (!spread)
        json_object_foreach(drives, path, sum)
            add_figure(reader, phase, path, sum, together);
    if (together)
        add_figure(reader, phase, NULL, doc_get(phase, "total"), true);
    json_object_clear(phase);
}

static bool starts_phase(const struct reader *reader, const json_t *phase, const struct job *job)
{
    if (doc_int(phase, "group", 0) == doc_int(job->json, "groupid", 0) ||
        reader->order == ALL_AT_ONCE)
        return false;
    return reader->order == GROUP_BY_GROUP ||
           !text_equal(doc_str(phase, "direction", NULL), direction_of(job));
}

/*
 * fio starts a group for `stonewall`, which waits, and for `new_group`, which does not. It records
 * neither, but what ran in turn fits into the time that the whole run took.
 */
static enum order order_of(const json_t *jobs)
{
    json_auto_t *groups = json_object();
    double elapsed = 0, longest_read = 0, longest_write = 0, in_turn = 0;
    DOC_EACH(job, jobs) {
        double read = doc_real(doc_get(job, "read"), "runtime", 0) / 1000;
        double write = doc_real(doc_get(job, "write"), "runtime", 0) / 1000;
        AUTO_FREE char *group = xasprintf("%.0f", doc_real(job, "groupid", 0));
        double before = doc_real(groups, group, 0), longest = fmax(before, fmax(read, write));
        doc_set_real(groups, group, longest);
        in_turn += longest - before;
        longest_read = fmax(longest_read, read);
        longest_write = fmax(longest_write, write);
        elapsed = fmax(elapsed, doc_real(job, "elapsed", INFINITY));
    }
    if (in_turn <= elapsed)
        return GROUP_BY_GROUP;
    return longest_read + longest_write <= elapsed ? DIRECTION_BY_DIRECTION : ALL_AT_ONCE;
}

static int read_job(struct reader *reader, const struct job *job)
{
    int rc = check_job(reader->source, job);
    if (rc < 0)
        return rc;
    const char *direction = direction_of(job);
    json_t *phase = doc_object(reader->phases, doc_str(job->json, "hostname", ""));
    if (starts_phase(reader, phase, job))
        finish_phase(reader, phase);
    if (!text_equal(doc_str(phase, "direction", direction), direction))
        return source_refuse(reader->source,
                             "fio read and wrote at the same time, so neither rate is a drive's "
                             "limit; put --stonewall between the jobs");
    doc_set_str(phase, "host", doc_str(job->json, "hostname", NULL));
    doc_set_str(phase, "direction", direction);
    doc_set_int(phase, "group", doc_int(job->json, "groupid", 0));
    doc_set_bool(phase, "maybe_cached", !json_object_size(job->options));
    doc_set(phase, "settings", settings_of(job));

    AUTO_STRLIST struct strlist drives = {0};
    drives_of(job, &drives);
    if (drives.count != 1 || reader->drives_hidden)
        doc_set_bool(phase, "spread", true);
    else
        tally(doc_object(doc_object(phase, "drives"), drives.items[0]), job, direction);
    tally(doc_object(phase, "total"), job, direction);
    return 0;
}

/*
 * With group_reporting, which is not recorded, a group shows the options of only one of its jobs.
 * The sign is that more devices were busy than the jobs name. A stacked device has totals of its
 * members, `aggr_*`.
 */
static bool hides_drives(const json_t *root)
{
    json_auto_t *named = json_object();
    DOC_EACH(json, doc_get(root, "jobs")) {
        json_auto_t *options = options_of(root, json);
        AUTO_STRLIST struct strlist drives = {0};
        drives_of(&(struct job){.json = json, .options = options}, &drives);
        for (size_t i = 0; i < drives.count; i++)
            doc_set_bool(named, drives.items[i], true);
    }
    size_t layers[2] = {0, 0}; /* a volume on an array is one drive, not two */
    DOC_EACH(device, doc_get(root, "disk_util"))
        layers[text_starts(doc_str(device, "name", ""), "md")] +=
            doc_get(device, "aggr_util") != NULL;
    size_t stacked = layers[0] > layers[1] ? layers[0] : layers[1];
    size_t devices = stacked ? stacked : json_array_size(doc_get(root, "disk_util"));
    return json_object_size(named) && devices > json_object_size(named);
}

int fio_import(struct source *source, const json_t *root, const struct text *preamble)
{
    if (!doc_get(root, "fio version"))
        return -ENOMSG;
    source->tool = "fio";
    AUTO_COMMAND struct pasted_command command = {0};
    AUTO_TEXT struct text line = {0};
    const char *cursor = preamble->data;
    while (pasted_next_line(&cursor, preamble->data + preamble->length, &line))
        pasted_command(line.data, "fio", &command);

    json_auto_t *phases = json_object();
    const json_t *jobs = doc_get(root, doc_get(root, "jobs") ? "jobs" : "client_stats");
    struct reader reader = {source, command.host, phases, hides_drives(root), order_of(jobs)};
    DOC_EACH(json, jobs) {
        json_auto_t *options = options_of(root, json);
        struct job job = {json, options, doc_str(json, "jobname", NULL), major_version(root)};
        if (!job.name || text_equal(job.name, "All clients"))
            continue;
        int rc = read_job(&reader, &job);
        if (rc < 0)
            return rc;
    }
    if (!json_object_size(phases))
        return source_refuse(source, "fio ran no job, so there is no figure");
    const char *host;
    json_t *phase;
    json_object_foreach(phases, host, phase)
        finish_phase(&reader, phase);
    return 0;
}
