#include <string.h>

#include "core/units.h"
#include "s3/client/config.h"
#include "s3/s3.h"

/* Refused here, before the value can be echoed in a document. */
static json_t *parse_endpoints(const char *text, struct error *err)
{
    if (*text != '@' && strchr(text, '@')) {
        error_format(err, 0, "keys do not belong in the URL; use --access-key and --secret-key");
        return NULL;
    }
    return json_string(text);
}

static json_t *parse_one_size(const char *text, struct error *err)
{
    double bytes = 0;
    if (units_parse_object_size(text, &bytes, err) < 0)
        return NULL;
    if (bytes > (double)S3_MOST_OBJECT_BYTES) {
        error_format(err, 0, "'%s' is too large; S3's limit is 5 TiB", text);
        return NULL;
    }
    return json_integer((json_int_t)bytes);
}

/* A size, or [least, most]. */
static json_t *parse_sizes(const char *text, struct error *err)
{
    if (strchr(text, ':')) {
        error_format(err, 0, "warp's size histograms are not supported; give SIZE or MIN,MAX");
        return NULL;
    }
    const char *mark = *text ? strpbrk(text + 1, ",-") : NULL;
    if (!mark)
        return parse_one_size(text, err);
    AUTO_FREE char *first = xstrndup(text, (size_t)(mark - text));
    json_auto_t *least = parse_one_size(first, err);
    json_auto_t *most = least ? parse_one_size(mark + 1, err) : NULL;
    if (!most)
        return NULL;
    /* "1,5MiB" is more likely a decimal comma than a range from one byte. */
    bool ambiguous = *mark == ',' && strcmp(first, "0") != 0 && strlen(first) <= 3 &&
                     strspn(first, "0123456789") == strlen(first) &&
                     strspn(mark + 1, "0123456789") < strlen(mark + 1);
    if (ambiguous)
        error_format(err, 0, "'%s' could be one size or a range; write %s.%s or %sB,%s", text,
                     first, mark + 1, first, mark + 1);
    else if (json_integer_value(least) > json_integer_value(most))
        error_format(err, 0, "'%s' runs backwards; give MIN,MAX", text);
    else
        return json_pack("[OO]", least, most);
    return NULL;
}

// clang-format off
const struct opt_row s3_connection_options[] = {
    {"endpoint", OPT_TEXT, "the servers, as [https://]HOST:PORT, with commas, {1...4} or @file; "
     "also WARP_HOST or AWS_ENDPOINT_URL", .value = "LIST", .aliases = "host",
     .parse = parse_endpoints},
    {"alias", OPT_TEXT, "take the endpoint and keys from this mc alias", .value = "NAME"},
    {"access-key", OPT_TEXT, "also WARP_ACCESS_KEY or AWS_ACCESS_KEY_ID", .value = "KEY",
     .flags = OPT_SECRET},
    {"secret-key", OPT_TEXT, "better set as WARP_SECRET_KEY or AWS_SECRET_ACCESS_KEY, which other "
     "users cannot see", .value = "KEY", .flags = OPT_SECRET},
    {"session-token", OPT_TEXT, "for temporary keys; also AWS_SESSION_TOKEN", .value = "TOKEN",
     .flags = OPT_SECRET},
    {"region", OPT_TEXT, "the region to sign for (default the one the server names)",
     .value = "NAME", .env_aliases = "WARP_REGION AWS_REGION AWS_DEFAULT_REGION"},
    {"bucket", OPT_TEXT, "made if it is missing; what it holds is left alone", .value = "NAME",
     .fallback = S3_DEFAULT_BUCKET},
    {"prefix", OPT_TEXT, "put the run's own folder under this one", .value = "PATH"},
    {"tls", OPT_FLAG, "use HTTPS for endpoints that name no scheme", .env_aliases = "WARP_TLS"},
    {"ca-file", OPT_TEXT, "trust the certificates in this PEM file, in place of the system's",
     .value = "FILE", .aliases = "cacert ca-cert", .env_aliases = "AWS_CA_BUNDLE"},
    {"ca-text", OPT_TEXT, "the content of --ca-file", .flags = OPT_SECRET | OPT_HIDDEN},
    {"insecure", OPT_FLAG, .help = "do not check the servers' certificates"},
    {"lookup", OPT_CHOICE, "name the bucket in the path or in the host name", .value = "STYLE",
     .choices = "path host", .fallback = "path"},
    {"host-select", OPT_CHOICE, "give endpoints equal numbers of requests, or of requests in "
     "flight", .value = "RULE", .choices = "roundrobin weighed", .fallback = "roundrobin"},
    {"timeout", OPT_DURATION, "fail a request that makes no progress for this long",
     .fallback = "30s", .min = 0.5, .max = 3600},
    {"disable-http-keepalive", OPT_FLAG, .help = "open a connection for every request"},
    {0},
};

const struct opt_row s3_load_options[] = {
    {"duration", OPT_DURATION, "length of each timed window (default 10s; with --autoterm, at "
     "most 5m)", .min = 0.1, .max = 86400},
    {"warmup", OPT_DURATION, "load before each window (default a fifth of it, up to 2s)",
     .max = 3600},
    {"concurrent", OPT_COUNT, "operations in flight on each generator (default 20; speedtest "
     "starts at 8)", .min = 1, .max = S3_MOST_CONCURRENT},
    {"max-concurrent", OPT_COUNT, "speedtest: go no higher than this (default 512)",
     .min = 1, .max = S3_MOST_CONCURRENT},
    {"autoterm", OPT_FLAG, .help = "end the window once the rate has settled"},
    {"autoterm.dur", OPT_DURATION, "for how long it must hold", .fallback = "15s",
     .min = 0.6, .max = 86400},
    {"autoterm.pct", OPT_PERCENT, "and how closely", .fallback = "7.5", .min = 0.1, .max = 100},
    {"max-errors", OPT_COUNT, "stop, with status 3, after more failed operations than this",
     .fallback = "100"},
    {"verify", OPT_FLAG, .help = "compare every byte read; put reads its objects back afterwards"},
    {"clients", OPT_CHOICE, "where the load comes from, for the report (default worked out from "
     "the addresses)", .value = "PLACE", .choices = "external builtin colocated separate"},
    {"benchdata", OPT_TEXT, "log every operation to FILE.csv.zst, in warp's form",
     .value = "FILE"},
    {"keep-data", OPT_FLAG, "leave the objects there, for s3 cleanup", .aliases = "noclear"},
    {"run", OPT_TEXT, "cleanup: remove only this run's objects", .value = "ID"},
    {0},
};

const struct opt_row s3_object_options[] = {
    {"obj.size", OPT_TEXT, "a size, or MIN,MAX; 64M is 64,000,000 (default 10MiB; speedtest "
     "64MiB; about 1KiB where no data moves)", .value = "SIZE", .parse = parse_sizes},
    {"obj.randsize", OPT_FLAG, .help = "random sizes up to --obj.size, even on a log scale"},
    {"objects", OPT_COUNT, "objects that each generator uploads first (default 2500; list and "
     "stat 10000; delete and retention 25000)", .min = 1, .max = 1e9},
    {"part.size", OPT_OBJECT_SIZE, "upload larger objects in parts of this size",
     .min = S3_LEAST_PART_BYTES, .max = S3_MOST_PUT_BYTES},
    {"range", OPT_FLAG, .help = "get: read a random part of each object"},
    {"range-size", OPT_OBJECT_SIZE, "get: read this much, at a random offset", .min = 1,
     .max = S3_MOST_OBJECT_BYTES},
    {"batch", OPT_COUNT, "delete: objects in a request (default 100)", .min = 1, .max = 1000},
    {"max-keys", OPT_COUNT, "list: objects in a page (default 100)", .min = 1, .max = 5000},
    {"get-distrib", OPT_NUMBER, "mixed: the weight of GET (default 45)", .max = 1e6},
    {"stat-distrib", OPT_NUMBER, "mixed: the weight of STAT (default 30)", .max = 1e6},
    {"put-distrib", OPT_NUMBER, "mixed: the weight of PUT (default 15)", .max = 1e6},
    {"delete-distrib", OPT_NUMBER, "mixed: the weight of DELETE (default 10)", .max = 1e6},
    {"sign-payload", OPT_FLAG, .help = "sign the SHA-256 of each upload, which costs CPU"},
    {"md5", OPT_FLAG, .help = "send the MD5 of each upload"},
    {"encrypt", OPT_FLAG, .help = "server-side encryption with a random key of ours (SSE-C)"},
    {"sse-s3-encrypt", OPT_FLAG, .help = "server-side encryption with the server's key (SSE-S3)"},
    {"storage-class", OPT_TEXT, "such as REDUCED_REDUNDANCY", .value = "NAME"},
    {0},
};

#define TAKEN(flag, kind, ...) \
    {flag, kind, "as in warp", .flags = OPT_HIDDEN | OPT_NO_ENV | OPT_LOCAL, __VA_ARGS__}
#define LACKING(flag, others, why) {flag, OPT_FLAG, why, .aliases = (others), .flags = OPT_REFUSED}

const struct opt_row s3_warp_options[] = {
    TAKEN("warp-client", OPT_TEXT),
    TAKEN("disable-multipart", OPT_FLAG),
    TAKEN("disable-sha256-payload", OPT_FLAG),
    TAKEN("no-color", OPT_FLAG, .aliases = "debug analyze.v"),
    TAKEN("full", OPT_FLAG),
    TAKEN("analyze.out", OPT_TEXT, .aliases = "analyze.dur analyze.op analyze.host analyze.skip "
          "analyze.limit analyze.offset"),
    {"signature", OPT_CHOICE, "as in warp", .choices = "S3V4 s3v4 S3v4", .flags = OPT_HIDDEN},
    {"obj.generator", OPT_CHOICE, "as in warp", .choices = "random", .flags = OPT_HIDDEN},
    LACKING("list-existing", "list-flat", "hwceil uses only objects that it made"),
    LACKING("noprefix", NULL, "a run keeps to its own prefix, so that it can delete nothing else"),
    LACKING("versions", NULL, "each object has one version"),
    LACKING("metadata", NULL, "listings use plain ListObjectsV2"),
    LACKING("post", "add-metadata tag", "uploads are plain PUTs, without metadata or tags"),
    LACKING("checksum", NULL, "use --md5 or --sign-payload"),
    LACKING("sts-web-token", NULL, "keys are never fetched; give --session-token with them"),
    LACKING("resolve-host", NULL, "list the addresses in --endpoint"),
    LACKING("ktls", "http2 rdma rdma.window", "requests use HTTP/1.1 over TCP, or --tls"),
    LACKING("sndbuf", "rcvbuf", "buffers are sized automatically"),
    LACKING("rps-limit", NULL, "set the load with --concurrent"),
    LACKING("syncstart", NULL, "the generators in --hosts start together by themselves"),
    LACKING("influxdb", "stdout stress serve web", "use --json, -o FILE or --benchdata FILE"),
    LACKING("serverprof", "pprofdir cpu mem block mutex threads trace autocompletion",
            "it serves warp's own profiling or set-up"),
    {0},
};
// clang-format on
