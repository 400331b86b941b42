#include "s3/load/oplog.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "core/clock.h"
#include "core/file.h"
#include "core/random.h"

#define HEADER                                                                     \
    "idx\tthread\top\tclient_id\tn_objects\tbytes\tendpoint\tfile\terror\tstart\t" \
    "first_byte\tend\tduration_ns\n"

/* The text has no control characters, so only a quotation mark calls for quoting. */
static void add_field(struct text *out, const char *text)
{
    bool quoted = strchr(text, '"') || *text == ' ';
    text_add(out, quoted ? "\"" : "");
    for (const char *mark; (mark = strchr(text, '"')); text = mark + 1) {
        text_add_bytes(out, text, (size_t)(mark - text));
        text_add(out, "\"\"");
    }
    text_add(out, text);
    text_add(out, quoted ? "\"\t" : "\t");
}

static void add_time(struct text *out, uint64_t ns)
{
    text_printf(out, "%.19s.%09" PRIu64 "Z\t", clock_format_date((time_t)(ns / NS_PER_SECOND)).text,
                ns % NS_PER_SECOND);
}

void s3_oplog_format(struct text *lines, const struct s3_outcome *outcome,
                     const struct s3_dataset *dataset, const char *generator, uint64_t shift_ns)
{
    struct s3_object object = outcome->object;
    bool one = outcome->op != S3_LIST && outcome->objects == 1;
    text_printf(lines, "%zu\t%s\t", outcome->slot, s3_op_names[outcome->op]);
    add_field(lines, generator);
    text_printf(lines, "%" PRIu64 "\t%" PRIu64 "\t%s\t", outcome->objects, outcome->bytes,
                dataset->config->endpoints[outcome->endpoint].url);
    struct s3_key key =
        one ? s3_dataset_key(dataset, object) : s3_dataset_lane_folder(dataset, object.lane);
    add_field(lines, key.text);
    add_field(lines, outcome->failure);
    add_time(lines, outcome->start_ns + shift_ns);
    if (outcome->first_byte_ns)
        add_time(lines, outcome->first_byte_ns + shift_ns);
    else
        text_add(lines, "\t");
    add_time(lines, outcome->end_ns + shift_ns);
    text_printf(lines, "%" PRIu64 "\n", outcome->end_ns - outcome->start_ns);
}

struct s3_oplog {
    const char *path, *temporary;
    int fd;
    int failure; /* a negative errno */
    ZSTD_CCtx *compressor;
    uint64_t index;
};

static void compress(struct s3_oplog *log, const char *text, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = {.src = text, .size = strlen(text)};
    for (bool done = false; !done && !log->failure;) {
        char piece[32768];
        ZSTD_outBuffer out = {.dst = piece, .size = sizeof piece};
        size_t left = ZSTD_compressStream2(log->compressor, &out, &in, directive);
        log->failure = ZSTD_isError(left) ? -ENOMEM : file_write_all(log->fd, piece, out.pos);
        done = directive == ZSTD_e_end ? left == 0 : in.pos == in.size;
    }
}

struct s3_oplog *s3_oplog_open(const char *path)
{
    char token[9];
    random_token(token, sizeof token);
    struct s3_oplog *log = ARENA_NEW(struct s3_oplog);
    AUTO_FREE char *linked = realpath(path, NULL);
    log->path = arena_text(linked ? linked : path);
    log->temporary = arena_printf("%s.%s.part", log->path, token);
    log->compressor = ZSTD_createCCtx();
    log->fd = open(log->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (log->fd < 0 || !log->compressor)
        log->failure = log->fd < 0 ? -errno : -ENOMEM;
    compress(log, HEADER, ZSTD_e_continue);
    return log;
}

void s3_oplog_write(struct s3_oplog *log, const char *lines)
{
    AUTO_TEXT struct text numbered = {0};
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        text_printf(&numbered, "%" PRIu64 "\t", log->index++);
        text_add_bytes(&numbered, lines, (size_t)(end - lines) + 1);
    }
    compress(log, text_string(&numbered), ZSTD_e_continue);
}

int s3_oplog_close(struct s3_oplog *log, struct error *err)
{
    compress(log, "", ZSTD_e_end);
    int rc = log->failure;
    /* A run that logged nothing leaves an earlier log as it is. */
    if (rc == 0 && log->index && (fsync(log->fd) < 0 || rename(log->temporary, log->path) < 0))
        rc = -errno;
    if (rc < 0)
        error_format(err, -rc, "cannot write %s", log->path);
    if (log->fd >= 0) {
        close(log->fd);
        if (rc < 0 || !log->index)
            unlink(log->temporary);
    }
    ZSTD_freeCCtx(log->compressor);
    return rc;
}
