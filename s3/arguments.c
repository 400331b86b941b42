/* From what the user typed to the options that agents get. */
#include <math.h>
#include <string.h>

#include "core/clock.h"
#include "core/file.h"
#include "core/limits.h"
#include "s3/client/config.h"
#include "s3/client/credentials.h"
#include "s3/client/dataset.h"
#include "s3/s3.h"

#define WORKLOADS "put, get, delete, list, stat, retention, mixed, speedtest or cleanup"
#define ONLY(workload) (1U << (workload))
#define TIMED (ONLY(S3_CLEANUP) - 1)
#define SIMPLE (ONLY(S3_SPEEDTEST) - 1)
#define MIB (1 << 20)

/* The workloads that an option applies to, and its default there. Sizes and counts are warp's. */
static const struct scope {
    const char *key, *flag;
    unsigned workloads;
    int fallback; /* 0 for none */
} scopes[] = {
    {"obj_size", "obj.size", ONLY(S3_PUT) | ONLY(S3_GET) | ONLY(S3_MIXED), 10 * MIB},
    {"obj_size", "obj.size", ONLY(S3_DELETE) | ONLY(S3_RETENTION), 1024},
    {"obj_size", "obj.size", ONLY(S3_LIST) | ONLY(S3_STAT), 1000},
    {"obj_size", "obj.size", ONLY(S3_SPEEDTEST), 64 * MIB},
    {"objects", "objects", ONLY(S3_GET) | ONLY(S3_MIXED), 2500},
    {"objects", "objects", ONLY(S3_LIST) | ONLY(S3_STAT), 10000},
    {"objects", "objects", ONLY(S3_DELETE) | ONLY(S3_RETENTION), 25000},
    {"concurrent", "concurrent", SIMPLE, 20},
    {"concurrent", "concurrent", ONLY(S3_SPEEDTEST), 8},
    {"max_concurrent", "max-concurrent", ONLY(S3_SPEEDTEST), 512},
    {"batch", "batch", ONLY(S3_DELETE), 100},
    {"max_keys", "max-keys", ONLY(S3_LIST), 100},
    {"get_distrib", "get-distrib", ONLY(S3_MIXED), 45},
    {"stat_distrib", "stat-distrib", ONLY(S3_MIXED), 30},
    {"put_distrib", "put-distrib", ONLY(S3_MIXED), 15},
    {"delete_distrib", "delete-distrib", ONLY(S3_MIXED), 10},
    {"range", "range", ONLY(S3_GET), 0},
    {"range_size", "range-size", ONLY(S3_GET), 0},
    {"benchdata", "benchdata", TIMED, 0},
    {"warmup", "warmup", TIMED & ~ONLY(S3_DELETE), 0},
    {"run", "run", ONLY(S3_CLEANUP), 0},
};

static bool applies(const char *key, unsigned workload)
{
    for (const struct scope *scope = scopes; scope < scopes + COUNT_OF(scopes); scope++)
        if (text_equal(scope->key, key) && scope->workloads & ONLY(workload))
            return true;
    return false;
}

static void apply_scopes(json_t *options, unsigned workload, struct strlist *notices)
{
    /* Where the user gave one end of the speed test's range, the other makes room for it. */
    uint64_t start = doc_uint(options, "concurrent", 0);
    uint64_t most = doc_uint(options, "max_concurrent", 0);
    if (workload == S3_SPEEDTEST && !most && start > 512)
        doc_set_uint(options, "max_concurrent", S3_MOST_CONCURRENT);
    if (workload == S3_SPEEDTEST && !start && most && most < 8)
        doc_set_uint(options, "concurrent", most);

    for (const struct scope *scope = scopes; scope < scopes + COUNT_OF(scopes); scope++) {
        bool given = doc_get(options, scope->key);
        if (given && !applies(scope->key, workload)) {
            AUTO_FREE char *line =
                xasprintf("--%s has no effect on s3 %s", scope->flag, s3_workload_names[workload]);
            strlist_add(notices, line);
            json_object_del(options, scope->key);
        } else if (!given && scope->fallback && scope->workloads & ONLY(workload)) {
            doc_set_int(options, scope->key, scope->fallback);
        }
    }
    if (!doc_get(options, "duration"))
        doc_set_real(options, "duration", doc_bool(options, "autoterm") ? 300 : 10);
    if (!doc_get(options, "warmup") && applies("warmup", workload))
        doc_set_real(options, "warmup", fmin(2, doc_real(options, "duration", 0) / 5));
}

static int take_words(json_t *options, const struct strlist *words, struct error *err)
{
    if (!words->count)
        return error_set(err, EINVAL, "s3 needs a workload: " WORKLOADS);
    if (s3_workload_find(words->items[0]) == S3_WORKLOADS)
        return error_set(err, EINVAL, "s3 has no workload '%.40s'; give " WORKLOADS,
                         words->items[0]);
    doc_set_str(options, "workload", words->items[0]);
    if (words->count == 1)
        return 0;
    /* A stray word is not quoted: it may be a key whose flag was forgotten. */
    const char *alias = words->items[1], *bucket = strchr(alias, '/');
    if (words->count > 2 || strcspn(alias, ":@.") < strcspn(alias, "/") ||
        doc_get(options, "alias") || doc_get(options, "endpoint"))
        return error_set(err, EINVAL,
                         "stray arguments after the workload; servers go in --endpoint, and a "
                         "range has three dots, as in 'node{1...4}:9000', or the shell expands it");
    doc_set_format(options, "alias", "%.*s", (int)strcspn(alias, "/"), alias);
    if (bucket && *++bucket) {
        const char *folder = bucket + strcspn(bucket, "/");
        doc_set_format(options, "bucket", "%.*s", (int)(folder - bucket), bucket);
        if (!folder[strspn(folder, "/")])
            return 0;
        if (doc_get(options, "prefix"))
            return error_set(err, EINVAL, "give a folder after the bucket or --prefix, not both");
        doc_set_str(options, "prefix", folder);
    }
    return 0;
}

/* Only the certificates travel: the file may hold a private key too. */
static int read_certificates(json_t *options, struct error *err)
{
    static const char begin[] = "-----BEGIN CERTIFICATE-----", end[] = "-----END CERTIFICATE-----";
    const char *path = doc_str(options, "ca_file", NULL);
    if (!path || !strstr(doc_str(options, "endpoint", ""), "https://"))
        return 0;
    AUTO_TEXT struct text file = {0}, pem = {0};
    if (file_read_text(path, LIMIT_LIST_FILE_BYTES, &file, err) < 0) {
        error_prefix(err, "--ca-file takes a PEM file");
        return -EINVAL;
    }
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
    doc_set_str(options, "ca_text", text_string(&pem));
    return 0;
}

static int name_log(json_t *options, struct error *err)
{
    const char *name = doc_str(options, "benchdata", NULL);
    if (!name)
        return 0;
    if (!text_ends(name, ".csv.zst"))
        doc_set_format(options, "benchdata", "%s.csv.zst", name);
    return file_check_writable(doc_str(options, "benchdata", ""), err);
}

static int refuse_contradictions(const json_t *options, const struct s3_config *config,
                                 struct error *err)
{
    if (doc_bool(options, "disable_multipart") && config->most_bytes > config->part_bytes)
        return error_set(err, EINVAL, "--disable-multipart contradicts %s",
                         doc_get(options, "part_size") ? "--part.size" : "objects above 5 GiB");
    if (doc_bool(options, "disable_sha256_payload") && config->sign_payload)
        return error_set(err, EINVAL, "--disable-sha256-payload contradicts --sign-payload");
    const char *run = doc_str(options, "run", NULL);
    if (run && (strlen(run) != S3_RUN_DIGITS || !s3_run_is_ours(run)))
        return error_set(err, EINVAL,
                         "--run: '%.40s' is not a run's id; s3 cleanup --dry-run lists them", run);
    return 0;
}

int s3_complete_options(json_t *options, const struct strlist *words, struct strlist *notices,
                        struct error *err)
{
    if (take_words(options, words, err) < 0)
        return -EINVAL;
    const char *workload = doc_str(options, "workload", "");
    if (doc_bool(options, "full") && !doc_get(options, "benchdata"))
        doc_set_format(options, "benchdata", "hwceil-%s-%lld", workload, (long long)time(NULL));
    apply_scopes(options, s3_workload_find(workload), notices);
    if (s3_credentials_find(options, err) < 0 || read_certificates(options, err) < 0 ||
        name_log(options, err) < 0)
        return -EINVAL;
    AUTO_S3_CONFIG struct s3_config config = {0};
    int rc = s3_config_read(&config, options, err);
    return rc < 0 ? rc : refuse_contradictions(options, &config, err);
}
