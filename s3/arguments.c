/* From what the user typed to the options that agents get. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "core/file.h"
#include "core/limits.h"
#include "s3/client/credentials.h"
#include "s3/client/dataset.h"
#include "s3/s3.h"

#define WORKLOADS "put, get, delete, list, stat, retention, mixed, speedtest or cleanup"
#define MIB (1 << 20)

/* Sizes and counts are warp's. A workload takes only those of these options that it has here. */
static const struct defaults {
    double size;
    uint64_t concurrent, max_concurrent, objects, batch, max_keys;
    double get_distrib, stat_distrib, put_distrib, delete_distrib;
} workload_defaults[S3_WORKLOADS] = {
    [S3_PUT] = {.size = 10 * MIB, .concurrent = 20},
    [S3_GET] = {.size = 10 * MIB, .concurrent = 20, .objects = 2500},
    [S3_STAT] = {.size = 1000, .concurrent = 20, .objects = 10000},
    [S3_LIST] = {.size = 1000, .concurrent = 20, .objects = 10000, .max_keys = 100},
    [S3_DELETE] = {.size = 1024, .concurrent = 20, .objects = 25000, .batch = 100},
    [S3_RETENTION] = {.size = 1024, .concurrent = 20, .objects = 25000},
    [S3_MIXED] = {.size = 10 * MIB,
                  .concurrent = 20,
                  .objects = 2500,
                  .get_distrib = 45,
                  .stat_distrib = 30,
                  .put_distrib = 15,
                  .delete_distrib = 10},
    [S3_SPEEDTEST] = {.size = 64 * MIB, .concurrent = 8, .max_concurrent = 512},
};

/* True, with a notice, for an option that was given to a workload that does not take it. */
static bool is_idle(const struct s3_options *options, const char *flag, bool given, bool taken,
                    struct texts *notices)
{
    if (given && !taken)
        PUSH(*notices, arena_printf("--%s has no effect on s3 %s", flag, options->workload));
    return given && !taken;
}

#define TAKE_IF(taken, field, flag)                                  \
    if (is_idle(options, flag, HAS(options, field), taken, notices)) \
    UNSET(options, field)

#define TAKE_OR_DEFAULT(field, flag)        \
    TAKE_IF(usual->field > 0, field, flag); \
    if (!HAS(options, field))               \
    options->field = usual->field

static void apply_defaults(struct options *all, unsigned workload, struct texts *notices)
{
    struct s3_options *options = &all->s3;
    const struct defaults *usual = &workload_defaults[workload];
    /* Where the user gave one end of the speed test's range, the other makes room for it. */
    if (workload == S3_SPEEDTEST) {
        uint64_t start = options->concurrent, most = options->max_concurrent;
        if (!most && start > usual->max_concurrent)
            options->max_concurrent = S3_MOST_CONCURRENT;
        if (!start && most < usual->concurrent)
            options->concurrent = most;
    }
    bool loads = workload != S3_CLEANUP;
    if (is_idle(options, "obj.size", options->obj_size.count, loads, notices))
        options->obj_size.count = options->has.obj_size = false;
    if (loads && !options->obj_size.count)
        numbers_add(&options->obj_size, usual->size);
    TAKE_OR_DEFAULT(objects, "objects");
    TAKE_OR_DEFAULT(concurrent, "concurrent");
    TAKE_OR_DEFAULT(max_concurrent, "max-concurrent");
    TAKE_OR_DEFAULT(batch, "batch");
    TAKE_OR_DEFAULT(max_keys, "max-keys");
    TAKE_OR_DEFAULT(get_distrib, "get-distrib");
    TAKE_OR_DEFAULT(stat_distrib, "stat-distrib");
    TAKE_OR_DEFAULT(put_distrib, "put-distrib");
    TAKE_OR_DEFAULT(delete_distrib, "delete-distrib");
    TAKE_IF(workload == S3_GET, range, "range");
    TAKE_IF(workload == S3_GET, range_size, "range-size");
    if (is_idle(options, "benchdata", options->benchdata, loads, notices))
        options->benchdata = NULL;
    bool warms_up = loads && workload != S3_DELETE; /* which would use up its objects */
    TAKE_IF(warms_up, warmup, "warmup");
    if (is_idle(options, "run", options->run, !loads, notices))
        options->run = NULL;

    if (!HAS(&all->run, duration))
        all->run.duration = options->autoterm ? 300 : 10;
    if (warms_up && !HAS(options, warmup))
        options->warmup = fmin(2, all->run.duration / 5);
}

static int take_words(struct s3_options *options, const struct strlist *words, struct error *err)
{
    if (!words->count)
        return error_set(err, EINVAL, "s3 needs a workload: " WORKLOADS);
    if (s3_workload_find(words->items[0]) == S3_WORKLOADS)
        return error_set(err, EINVAL, "s3 has no workload '%.40s'; give " WORKLOADS,
                         words->items[0]);
    options->workload = arena_text(words->items[0]);
    if (words->count == 1)
        return 0;
    /* A stray word is not quoted: it may be a key whose flag was forgotten. */
    const char *alias = words->items[1], *bucket = strchr(alias, '/');
    const char *name = arena_printf("%.*s", (int)strcspn(alias, "/"), alias);
    if (words->count > 2 || strcspn(alias, ":@.") < strcspn(alias, "/") || options->alias ||
        (options->endpoint && !s3_alias_exists(name)))
        return error_set(err, EINVAL,
                         "stray arguments after the workload; servers go in --endpoint, and a "
                         "range has three dots, as in 'node{1...4}:9000', or the shell expands it");
    options->alias = name;
    if (bucket && *++bucket) {
        const char *folder = bucket + strcspn(bucket, "/");
        options->bucket = arena_printf("%.*s", (int)(folder - bucket), bucket);
        if (!folder[strspn(folder, "/")])
            return 0;
        if (options->prefix)
            return error_set(err, EINVAL, "give a folder after the bucket or --prefix, not both");
        options->prefix = arena_text(folder);
    }
    return 0;
}

/* Only the certificates travel: the file may hold a private key too. */
static int read_certificates(struct s3_options *options, struct error *err)
{
    static const char begin[] = "-----BEGIN CERTIFICATE-----", end[] = "-----END CERTIFICATE-----";
    const char *path = options->ca_file;
    if (!path || !strstr(options->endpoint, "https://"))
        return 0;
    AUTO_TEXT struct text file = {0}, pem = {0};
    if (file_read_text(path, LIMIT_LIST_FILE_BYTES, &file, err) < 0)
        return error_set(err, EINVAL, "--ca-file takes a PEM file: %s", err->text);
    const char *from = text_string(&file), *to = NULL;
    for (; (from = strstr(from, begin)) && (to = strstr(from, end)); from = to) {
        AUTO_FREE char *block = xstrndup(from, (size_t)(to - from) + strlen(end));
        AUTO_STRLIST struct strlist lines = {0};
        strlist_split(&lines, block, "\n");
        for (size_t i = 0; i < lines.count; i++) {
            const char *line = text_trim(lines.items[i]);
            text_printf(&pem, "%s%s", line, *line ? "\n" : "");
        }
    }
    if (!pem.length)
        return error_set(err, EINVAL, "--ca-file: %s holds no whole PEM certificate", path);
    options->ca_text = arena_text(text_string(&pem));
    return 0;
}

static int name_log(struct s3_options *options, struct error *err)
{
    const char *name = options->benchdata;
    if (!name)
        return 0;
    if (!text_ends(name, ".csv.zst"))
        options->benchdata = arena_printf("%s.csv.zst", name);
    return file_check_writable(options->benchdata, err);
}

static int refuse_contradictions(const struct s3_config *config, struct error *err)
{
    const struct s3_options *options = &config->options;
    if (options->disable_multipart && config->most_bytes > config->part_bytes)
        return error_set(err, EINVAL, "--disable-multipart contradicts %s",
                         options->part_size ? "--part.size" : "objects above 5 GiB");
    if (options->disable_sha256_payload && options->sign_payload)
        return error_set(err, EINVAL, "--disable-sha256-payload contradicts --sign-payload");
    const char *run = options->run;
    if (run && (strlen(run) != S3_RUN_DIGITS || !s3_run_is_ours(run)))
        return error_set(err, EINVAL,
                         "--run: '%.40s' is not a run's id; s3 cleanup --dry-run lists them", run);
    return 0;
}

int s3_complete_options(struct options *all, const struct strlist *words, struct texts *notices,
                        struct error *err)
{
    struct s3_options *options = &all->s3;
    if (take_words(options, words, err) < 0)
        return -EINVAL;
    if (options->full && !options->benchdata)
        options->benchdata =
            arena_printf("hwceil-%s-%lld", options->workload, (long long)time(NULL));
    apply_defaults(all, s3_workload_find(options->workload), notices);
    struct s3_config config;
    if (s3_credentials_find(options, err) < 0 || read_certificates(options, err) < 0 ||
        name_log(options, err) < 0 || s3_config_read(&config, all, err) < 0)
        return -EINVAL;
    return refuse_contradictions(&config, err);
}
