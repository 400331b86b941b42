/*
 * fio --output-format=json. Jobs that ran at the same time form a phase. A phase on one drive
 * measures that drive alone; a phase on several is a JBOD window.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/units.h"
#include "report/import/source.h"

/* A job that is due as another ends can start a moment early. Less than this is no overlap. */
#define LEAST_OVERLAP_SHARE 0.1

enum order { GROUP_BY_GROUP, DIRECTION_BY_DIRECTION, ALL_AT_ONCE };

/* What the jobs of a phase did to one drive, or to all. */
struct tally {
    const char *path, *error;
    double bytes, bytes_margin;
    double start, end; /* in seconds; `end` is 0 until a job is in it */
};

/* The jobs that one host has begun since it last waited for all to end. */
struct phase {
    struct imported_rate shared; /* what all of its figures have in common */
    int64_t group;
    bool spread;         /* a job used several drives, so only the total is known */
    const char *problem; /* why one of its jobs gives no figure, which spoils the others' too */
    struct tally total;
    struct LIST_OF(struct tally) drives;
    struct map drive_by_path;
};

struct reader {
    struct source *source;
    const char *prompt_host;
    struct LIST_OF(struct phase) phases;
    struct map phase_by_host;
    bool drives_hidden; /* group_reporting has folded several drives into one job */
    enum order order;
};

struct job {
    const json_t *json;
    json_t *options; /* the global ones, and its own over them */
    const char *name;
    long version;
    int64_t group;
    double start; /* seconds, by a clock that all the jobs of its group share */
};

struct job_list LIST_OF(struct job);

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

static const char *mode_of(const struct job *job)
{
    return doc_str(job->options, "rw", doc_str(job->options, "readwrite", ""));
}

static bool knows_options(const struct job *job)
{
    return json_object_size(job->options) && !doc_bool(job->json, FIO_OPTIONS_UNKNOWN);
}

/* With unified_rw_reporting, all of a job's I/O stands under "mixed". */
static bool is_unified(const struct job *job)
{
    return doc_get(job->json, "mixed") && !doc_get(job->json, "read") &&
           !doc_get(job->json, "write");
}

/* IO_UNKNOWN for a job that both read and wrote. Verifying what was written does not count. */
static enum io direction_of(const struct job *job)
{
    const char *mode = mode_of(job);
    if (text_starts(mode, "write") || text_starts(mode, "randwrite"))
        return is_unified(job) && is_on(job, "verify") ? IO_UNKNOWN : IO_WRITE;
    if (is_unified(job)) {
        bool reads = text_starts(mode, "read") || text_starts(mode, "randread");
        bool by_default = !*mode && knows_options(job);
        return (reads && !text_starts(mode, "readwrite")) || by_default ? IO_READ : IO_UNKNOWN;
    }
    if (bytes_of(job, "write") <= 0)
        return IO_READ;
    return bytes_of(job, "read") > 0 ? IO_UNKNOWN : IO_WRITE;
}

/* The key of the job's figures. */
static const char *side_of(const struct job *job)
{
    if (is_unified(job))
        return "mixed";
    return direction_of(job) == IO_WRITE ? "write" : "read";
}

static double seconds_of(const struct job *job)
{
    return doc_real(doc_get(job->json, side_of(job)), "runtime", 0) / 1000;
}

/* A mistake in the command, which says nothing about the drive. */
static bool never_started(const struct job *job)
{
    int64_t error = doc_int(job->json, "error", 0);
    return (error == EACCES || error == EPERM || error == ENOENT) &&
           bytes_of(job, side_of(job)) <= 0;
}

static int check_job(struct source *source, const struct job *job)
{
    static const char *const not_drives[] = {"null", "net",  "cpuio", "rdma", "http",
                                             "mmap", "file", "dir",   "exec", "falloc"};
    static const char *const brakes[] = {"rate", "rate_iops", "thinktime"};
    const char *engine = doc_str(job->options, "ioengine", "");
    if (never_started(job))
        return source_refuse(source, "fio's job '%.80s' failed, so there is no figure: %s",
                             job->name, strerror((int)doc_int(job->json, "error", 0)));
    for (size_t i = 0; i < COUNT_OF(not_drives); i++)
        if (text_starts(engine, not_drives[i]))
            return source_refuse(source,
                                 "fio's job '%.80s' used the engine %.40s, which does not measure "
                                 "a drive; measure again with --ioengine=libaio --direct=1",
                                 job->name, engine);
    if (knows_options(job) && !is_on(job, "direct") && !text_equal(option(job, "buffered"), "0"))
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
    if (bytes_of(job, "trim") > 0 || direction_of(job) == IO_UNKNOWN)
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

/* Old versions record no options. Their count of operations is rounded, hence the power of two. */
static double block_size_by_rates(const struct job *job)
{
    double operations = doc_real(doc_get(job->json, side_of(job)), "iops", 0) * seconds_of(job);
    double bytes = bytes_of(job, side_of(job));
    return operations >= 1 && bytes >= operations ? exp2(round(log2(bytes / operations))) : 0;
}

static struct drive_method method_of(const struct job *job)
{
    struct drive_method method = {.engine = arena_text(option(job, "ioengine"))};
    const char *size = doc_str(job->options, "bs", option(job, "blocksize"));
    struct error ignored;
    double number;
    if (size && units_parse_size(size, &number, &ignored) == 0)
        SET(&method, block_size, number);
    else
        method.block_size = block_size_by_rates(job);
    if (option(job, "iodepth") && units_parse_count(option(job, "iodepth"), &number, &ignored) == 0)
        SET(&method, depth, (uint64_t)number);
    if (*mode_of(job))
        method.pattern = text_starts(mode_of(job), "rand") ? "random" : "sequential";
    return method;
}

/* All the bytes, over the time from the first start to the last end. */
static void tally(struct tally *sum, const struct job *job)
{
    sum->bytes += bytes_of(job, side_of(job));
    sum->bytes_margin += doc_real(doc_get(job->json, side_of(job)), FIO_BYTES_MARGIN, 0);
    sum->start = sum->end > 0 ? fmin(sum->start, job->start) : job->start;
    sum->end = fmax(sum->end, job->start + seconds_of(job));
    int64_t error = doc_int(job->json, "error", 0);
    if (error)
        sum->error = arena_printf("job '%.80s': %s", job->name, strerror((int)error));
    else if (doc_int(job->json, "total_err", 0))
        sum->error = arena_printf("job '%.80s' went on after I/O errors", job->name);
}

static void add_figure(struct source *source, struct imported_rate figure, const struct tally *sum)
{
    figure.total = !sum->path;
    figure.path = sum->path && *sum->path ? sum->path : NULL;
    double seconds = sum->end - sum->start;
    figure.rate = sum->error ? figures_failure(sum->error) : figures_rate(sum->bytes, seconds);
    if (!figure.rate.error && sum->bytes_margin > 0)
        figure.rate =
            figures_rounded((struct printed){sum->bytes / seconds, sum->bytes_margin / seconds});
    if (!figure.rate.error)
        figure.rate.seconds = seconds;
    figures_add(source, &figure);
}

static void finish_phase(struct source *source, struct phase *phase)
{
    phase->shared.together = phase->spread || phase->drives.count > 1;
    if (phase->problem) {
        error_format(source->err, 0, "%s", phase->problem);
        source_leave_out(source, phase->shared.host, NULL);
    } else {
        if (!phase->spread)
            EACH(sum, phase->drives)
                add_figure(source, phase->shared, sum);
        if (phase->shared.together)
            add_figure(source, phase->shared, &phase->total);
    }
    map_free(&phase->drive_by_path);
    *phase = (struct phase){.shared.io = IO_UNKNOWN};
}

/* The phase that the job belongs to. The one before it is finished if the job waited for it. */
static struct phase *phase_of(struct reader *reader, const struct job *job)
{
    const char *host = doc_str(job->json, "hostname", NULL);
    struct phase *phase = map_get(&reader->phase_by_host, host, NULL);
    if (!phase) {
        phase = APPEND(reader->phases);
        phase->shared.io = IO_UNKNOWN;
        map_put(&reader->phase_by_host, host, NULL, phase);
    }
    bool turned = reader->order == DIRECTION_BY_DIRECTION && phase->shared.io != direction_of(job);
    bool waited = job->group != phase->group && (turned || reader->order == GROUP_BY_GROUP);
    double overlap = phase->total.end - job->start;
    double shorter = fmin(seconds_of(job), phase->total.end - phase->total.start);
    if (waited || (job->start > phase->total.start && overlap < LEAST_OVERLAP_SHARE * shorter))
        finish_phase(reader->source, phase);
    phase->group = job->group;
    return phase;
}

/*
 * fio starts a group for `stonewall`, which waits, and for `new_group`, which does not. It records
 * neither, but what ran in turn fits into the time that the whole run took.
 */
static enum order order_of(const struct job_list *jobs)
{
    json_auto_t *groups = json_object();
    double elapsed = 0, longest_read = 0, longest_write = 0, in_turn = 0;
    EACH(job, *jobs) {
        double write = direction_of(job) == IO_WRITE ? seconds_of(job) : 0;
        double read = seconds_of(job) - write;
        AUTO_FREE char *group = xasprintf("%.0f", (double)job->group);
        double before = doc_real(groups, group, 0), longest = fmax(before, fmax(read, write));
        doc_set_real(groups, group, longest);
        in_turn += longest - before;
        longest_read = fmax(longest_read, read);
        longest_write = fmax(longest_write, write);
        elapsed = fmax(elapsed, doc_real(job->json, "elapsed", INFINITY));
    }
    if (in_turn <= elapsed)
        return GROUP_BY_GROUP;
    return longest_read + longest_write <= elapsed ? DIRECTION_BY_DIRECTION : ALL_AT_ONCE;
}

static void read_job(struct reader *reader, const struct job *job)
{
    struct phase *phase = phase_of(reader, job);
    if (!phase->problem && check_job(reader->source, job) < 0)
        phase->problem = arena_text(reader->source->err->text);
    if (!phase->problem && phase->shared.io != IO_UNKNOWN && phase->shared.io != direction_of(job))
        phase->problem = "fio read and wrote at the same time, so neither rate is a drive's "
                         "limit; put --stonewall between the jobs";
    phase->shared = (struct imported_rate){
        .host = doc_str(job->json, "hostname", reader->prompt_host),
        .io = direction_of(job),
        .maybe_cached = !knows_options(job),
        .method = method_of(job),
    };
    tally(&phase->total, job);

    AUTO_STRLIST struct strlist drives = {0};
    drives_of(job, &drives);
    if (drives.count != 1 || reader->drives_hidden) {
        phase->spread = true;
        return;
    }
    struct tally *sum = map_get(&phase->drive_by_path, drives.items[0], NULL);
    if (!sum) {
        sum = APPEND(phase->drives);
        sum->path = arena_text(drives.items[0]);
        map_put(&phase->drive_by_path, sum->path, NULL, sum);
    }
    tally(sum, job);
}

/*
 * With group_reporting, which is not recorded, a group shows the options of only one of its jobs.
 * The sign is that more devices were busy than the jobs name. A stacked device has totals of its
 * members, `aggr_*`.
 */
static bool hides_drives(const json_t *root)
{
    AUTO_MAP struct map named = {0};
    DOC_EACH(json, doc_get(root, "jobs")) {
        json_auto_t *options = options_of(root, json);
        AUTO_STRLIST struct strlist drives = {0};
        drives_of(&(struct job){.json = json, .options = options}, &drives);
        for (size_t i = 0; i < drives.count; i++)
            map_add(&named, drives.items[i], NULL);
    }
    size_t layers[2] = {0, 0}; /* a volume on an array is one drive, not two */
    DOC_EACH(device, doc_get(root, "disk_util"))
        layers[text_starts(doc_str(device, "name", ""), "md")] +=
            doc_get(device, "aggr_util") != NULL;
    size_t stacked = layers[0] > layers[1] ? layers[0] : layers[1];
    size_t devices = stacked ? stacked : json_array_size(doc_get(root, "disk_util"));
    return map_count(&named) && devices > map_count(&named);
}

/* Seconds from an option such as 40, 2m or 10-20, a range that fio picks from; 0 without it. */
static double delay_of(const struct job *job, const char *name)
{
    const char *text = doc_str(job->options, name, "");
    AUTO_FREE char *least = xstrndup(text, strcspn(text, "-,:"));
    struct error ignored;
    double seconds = 0;
    return units_parse_duration(least, &seconds, &ignored) == 0 ? seconds : 0;
}

static int by_group_and_start(const void *a, const void *b)
{
    const struct job *x = a, *y = b;
    if (x->group != y->group)
        return x->group < y->group ? -1 : 1;
    return (x->start > y->start) - (x->start < y->start);
}

/* The jobs in the order in which they began. */
static struct job_list jobs_of(const json_t *root)
{
    struct job_list jobs = {0};
    AUTO_MAP struct map by_name = {0};
    DOC_EACH(json, doc_get(root, doc_get(root, "jobs") ? "jobs" : "client_stats")) {
        const char *name = doc_str(json, "jobname", NULL);
        if (!name || text_equal(name, "All clients"))
            continue;
        struct job *job = APPEND(jobs);
        *job = (struct job){json, options_of(root, json), name, major_version(root),
                            .group = doc_int(json, "groupid", 0)};
        job->start = delay_of(job, "startdelay");
        const struct job *awaited = map_get(&by_name, option(job, "wait_for"), NULL);
        if (awaited && awaited->group == job->group)
            job->start = fmax(job->start, awaited->start + seconds_of(awaited));
        if (*name)
            map_put(&by_name, name, NULL, job);
    }
    list_sort(&jobs, by_group_and_start);
    return jobs;
}

void fio_read_run(struct source *source, const json_t *root, const char *host)
{
    source->tool = "fio";
    struct job_list jobs = jobs_of(root);
    struct reader reader = {.source = source,
                            .prompt_host = host,
                            .drives_hidden = hides_drives(root),
                            .order = order_of(&jobs)};
    EACH(job, jobs) {
        read_job(&reader, job);
        json_decref(job->options);
    }
    EACH(phase, reader.phases)
        finish_phase(source, phase);
    map_free(&reader.phase_by_host);
    if (!jobs.count)
        source_skip(source, "fio ran no job, so there is no figure");
}

int fio_import(struct source *source, const json_t *root, const struct text *preamble)
{
    if (!doc_get(root, "fio version"))
        return -ENOMSG;
    AUTO_COMMAND struct pasted_command command = {0};
    AUTO_TEXT struct text line = {0};
    const char *cursor = preamble->data;
    while (pasted_next_line(&cursor, preamble->data + preamble->length, &line))
        pasted_command(line.data, "fio", &command);
    fio_read_run(source, root, command.host);
    return 0;
}
